"""A model's verdicts are stored once, and beliefs follow from them with no model."""

import json

import pytest

LISBON, PORTO = "Lena lives in Lisbon.", "Lena unpacked the last box in Porto."


def move(wiki, title="Lena"):
    wiki.note("a", "2026-01-01", f"{LISBON} Lena plays the cello.", "Lena")
    return wiki.note("b", "2026-03-01", PORTO, title)


@pytest.mark.parametrize("title", ["Lena", "Moving day"])
def test_an_implied_change_retires_the_old_claim_from_any_page(wiki, model, title):
    model.will_judge("Lisbon", "Porto")
    move(wiki, title)
    old = wiki.claim("Lisbon")
    assert (old.status, old.valid_to, old.superseded_by) == ("superseded", "2026-03-01", wiki.claim("Porto").id)
    assert wiki.values() == ["Lena plays the cello.", PORTO]
    assert [claim.text for claim in wiki.claims(as_of="2026-02-01") if "Lisbon" in claim.text] == [LISBON]


def test_a_clone_with_no_model_believes_the_same(wiki, model):
    model.will_judge("Lisbon", "Porto")
    move(wiki)
    wiki.configure('model = "builtin"')
    wiki.commit()
    with wiki.clone("copy") as copy:
        copy.consolidate()
        assert copy.values("superseded") == [LISBON] and copy.values() == wiki.values()


def test_the_older_source_is_retired_when_it_comes_second(wiki, model):
    model.will_judge("Porto", "Lisbon")
    wiki.note("b", "2026-03-01", PORTO, "Lena")
    wiki.note("a", "2026-01-01", LISBON, "Lena")
    assert (wiki.values(), wiki.values("superseded")) == ([PORTO], [LISBON])


def test_retracting_the_newer_source_brings_the_old_claim_back(wiki, model):
    model.will_judge("Lisbon", "Porto")
    move(wiki)
    wiki.retract("raw/b.md")
    assert wiki.claim("Lisbon").status == "current"


def test_a_proposal_retires_nothing(wiki, model):
    model.will_read("Porto", kind="proposal")
    model.will_judge("Lisbon", "Porto")
    move(wiki)
    assert wiki.claim("Lisbon").status == "current"


def test_a_dropped_plan_is_retired(wiki, model):
    model.will_read("might", kind="proposal")
    model.will_judge("might", "off")
    wiki.note("a", "2026-01-01", "We might build a sauna.", "House")
    wiki.note("b", "2026-02-01", "The sauna is off.", "House")
    assert wiki.values() == ["The sauna is off."]


@pytest.mark.parametrize("title", ["Lena", "Moving day"])
def test_a_doubt_shows_wherever_the_claim_does(wiki, model, title):
    model.will_judge("Lisbon", "Porto", sure=False)
    move(wiki, title)
    old, newer = wiki.claim("Lisbon"), wiki.claim("Porto").id
    assert (old.status, old.doubted_by) == ("current", [newer])
    assert [newer] in [claim["doubted_by"] for claim in json.loads(wiki.cli("claims", "--json").stdout)["claims"]]
    assert [newer] in [hit.doubted_by for hit in wiki.search("Lisbon")]
    assert "out of date" in next(line for line in wiki.read(old.page).splitlines() if LISBON in line)
    assert (
        "out of date" in wiki.cli("context", "Lisbon").stdout and "out of date" in wiki.cli("search", "Lisbon").stdout
    )
    model.answer, model.cites = "In Lisbon.", "Lisbon"
    assert PORTO in wiki.ask("Where does Lena live?").answer
    assert wiki.review() == []
    wiki.retract("raw/b.md")
    assert wiki.claim("Lisbon").doubted_by == [] and "out of date" not in wiki.read(old.page)


def test_a_dispute_is_one_item_to_review(wiki, model):
    model.will_judge("Lisbon", "Porto", "contradicts")
    wiki.note("a", "2026-01-01", LISBON, "Lena")
    wiki.note("b", "2026-01-01", "Lena lives in Porto.", "Lena")
    assert len(wiki.values("disputed")) == 2 and len(wiki.review()) == 1


def test_read_sees_headings_parents_and_the_date(wiki, model):
    wiki.note("a", "2026-01-01", "## Roof\n\n* Gutters\n  * Kim: replace them in May", "House meeting")
    [shown] = model.asked("read")
    assert all(words in shown for words in ("House meeting", "2026-01-01", "Roof", "Gutters", "Kim"))


def test_a_series_feeds_the_same_topic_pages(wiki, model):
    model.pages = {"roof": ("Roof", "concept"), "boiler": ("Heating", "system")}
    wiki.note("a", "2026-01-01", "The roof leaks. The boiler is old.", "House meeting")
    wiki.note("b", "2026-02-01", "The roof has slates.", "House meeting")
    assert "- Roof (concept" in model.asked("file")[1]
    assert wiki.pages() == ["wiki/concepts/roof.md", "wiki/systems/heating.md"]


def test_a_weak_model_keeps_the_words_of_the_source_and_only_doubts(wiki, weak):
    weak.will_read("Lisbon", "Lena adores Lisbon.")
    weak.suspects = {"Lisbon": 0.99}
    move(wiki)
    assert sorted(claim.text for claim in wiki.claims()) == [LISBON, "Lena plays the cello.", PORTO]
    assert [claim.text for claim in wiki.claims() if claim.doubted_by] == [LISBON]
    assert weak.asked("read") == weak.asked("write") == []


def test_a_sentence_that_a_weak_model_skips_is_kept_if_it_puts_a_claim_in_doubt(wiki, weak):
    weak.skips, weak.suspects = ["Porto", "Hello"], {"Lisbon": 0.99}
    wiki.note("a", "2026-01-01", LISBON, "Lena")
    wiki.note("b", "2026-03-01", f"Hello all! {PORTO}", "Moving day")
    assert sorted(wiki.values()) == [LISBON, PORTO]
    assert list(wiki.claim("Lisbon").doubted_by) == [wiki.claim("Porto").id]
    assert wiki.claim("Porto").page == wiki.claim("Lisbon").page


def test_a_skipped_sentence_that_changes_nothing_leaves_no_claim(wiki, weak):
    weak.skips = ["Porto"]
    move(wiki)
    assert wiki.values() == [LISBON, "Lena plays the cello."] and not wiki.claim("Lisbon").doubted_by


def test_doctor_shows_each_role_and_an_exam_is_sat_once(wiki, weak):
    checks = {check.name: check for check in wiki.doctor()}
    assert {"read", "file", "judge", "check", "write", "answer"} <= set(checks)
    assert "doubt" in checks["judge"].detail
    weak.requests = []
    move(wiki)
    assert weak.asked("judge") == weak.asked("check") == []


def test_builtin_reads_for_a_model_that_fails_its_exams_and_the_report_says_so(wiki, weak):
    weak.intercept = lambda stage, text: {"content": "la la"}
    report = wiki.note("a", "2026-01-01", "Maria Chen leads Project Atlas.")
    assert wiki.values() == ["Maria Chen"] and "exam" in report.notes[0]


def bulk(wiki, model):
    """40 notes. The kiln's keeper changes within the first group, and again in the second."""
    keepers = {3: "Ann tends the kiln.", 9: "Bo tends the furnace.", 36: "Cy tends the kiln."}
    model.will_judge("Ann", "Bo")
    model.will_judge("Bo", "Cy")
    for n in range(40):
        title, text = (
            ("Furnace" if n == 9 else "Kiln", keepers[n]) if n in keepers else (f"Shelf {n}", f"It has {n} pots.")
        )
        wiki.write(f"raw/n{n}.md", f"---\ndate: {1980 + n}-01-01\n---\n# {title}\n\n{text}\n")


def test_a_large_run_judges_in_groups_and_believes_the_same_with_any_number_of_slots(wiki, model):
    wiki.commit()
    beliefs = []
    for slots in (1, 16):
        with wiki.clone(f"slots-{slots}") as own:
            own.configure(f"parallel = {slots}")
            bulk(own, model)
            assert len(own.ingest().commits) == 40
            beliefs.append([(c.id, c.page, c.text, c.status, c.superseded_by) for c in own.claims(all=True)])
            assert own.values("superseded") == ["Ann tends the kiln.", "Bo tends the furnace."]
    assert beliefs[0] == beliefs[1]


def test_sources_of_one_group_agree_on_a_new_page(wiki, model):
    bulk(wiki, model)
    model.verdicts.clear()
    model.intercept = lambda stage, text: model.pages.update(
        {"furnace": ("Kiln", "concept")} if "several" in text else {}
    )
    wiki.ingest()
    assert wiki.claim("Bo").page == wiki.claim("Ann").page and "wiki/concepts/furnace.md" not in wiki.pages()


def test_a_group_that_is_stopped_goes_on_with_no_call_repeated(wiki, model):
    bulk(wiki, model)
    model.intercept = lambda stage, text: 500 if stage == "file" and "It has 20 pots" in text else None
    assert wiki.ingest().stopped and wiki.claims() == []
    model.intercept = lambda stage, text: None
    wiki.ingest()
    assert len(wiki.values()) == 38 and len(model.asked("judge")) == len(set(model.asked("judge")))
