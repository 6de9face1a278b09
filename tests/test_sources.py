"""Copies, revisions, superseded documents and retraction."""

import pytest

TANK = (
    "# Tank\n\nThe tank holds 50 L. The tank is made of steel.\n\nIt was painted in 2020. A ladder leads to the top.\n"
)


def quotes_stand(wiki):
    evidence = [e for claim in wiki.claims(all=True) for e in claim.evidence]
    lines = [wiki.read(e.source).splitlines()[e.start_line - 1 : e.end_line] for e in evidence]
    return evidence and all(e.quote in " ".join(" ".join(own).split()) for e, own in zip(evidence, lines, strict=True))


def test_the_same_file_and_a_copy_cost_nothing_and_add_no_confidence(wiki, model):
    file = wiki.write("../tank.md", TANK)
    wiki.ingest(file)
    claims, head, calls = wiki.claims(), wiki.git("rev-parse", "HEAD"), len(model.requests)
    assert wiki.ingest(file).sources[0].status == "unchanged" and wiki.git("rev-parse", "HEAD") == head
    assert wiki.ingest(wiki.write("../copy.md", TANK)).sources[0].status == "copy"
    assert wiki.ingest(wiki.write("raw/copy.md", TANK)).sources[0].status == "copy"
    assert (wiki.claims(), len(model.requests), wiki.ingest().sources) == (claims, calls, [])


def test_a_copied_sentence_is_not_independent(wiki):
    sentence = "The budget of Atlas is 5 euros because the board would not agree to any more than that."
    wiki.note("a", "2026-12-01", sentence)
    wiki.note("b", "2026-12-01", f"Forwarded.\n\n{sentence}")
    assert (len(wiki.claim("5 euros").evidence), wiki.claim("5 euros").confidence) == (2, 0.7)


def test_a_wiki_page_in_raw_is_no_evidence(wiki, atlas):
    claims = wiki.claims(all=True)
    assert wiki.ingest(wiki.write("raw/page.md", wiki.read(atlas))).sources[0].status == "skipped"
    assert wiki.claims(all=True) == claims and wiki.status().waiting == []


def test_equal_file_names_are_kept_and_cited_apart(wiki):
    wiki.ingest(
        [wiki.write(f"../{season}/log.md", f"The pond had frogs in {season}.\n") for season in ("spring", "autumn")]
    )
    assert len({claim.evidence[0].source for claim in wiki.claims()}) == 2 and quotes_stand(wiki)


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("front", ["", "---\ndate: 2026-01-01\n---\n"])
def test_a_revision_retires_what_changed_or_went_and_keeps_the_other_ids(wiki, committed, front):
    wiki.ingest(wiki.write("raw/tank.md", front + TANK))
    ids = {words: wiki.claim(words).id for words in ("50 L", "steel", "painted", "ladder")}
    revised = "# Tank\n\nThe lid is red.\n\nThe tank holds 500 L. The tank is made of steel.\n\nIt was painted green in 2020.\n"
    wiki.write("raw/tank.md", front + revised)
    if committed:
        wiki.commit()
    assert wiki.ingest().sources[0].status == "revised"
    assert wiki.values("superseded") == ["A ladder leads to the top.", "The tank holds 50 L."]
    assert {words: wiki.claim(words).id for words in ids} == ids and "green" in wiki.claim("painted").text
    assert wiki.claim("50 L").superseded_by == wiki.claim("500 L").id and quotes_stand(wiki)
    assert "500 L" in wiki.ask("How much does the tank hold?").answer


def test_a_revision_wins_whatever_the_dates_and_can_be_taken_back(wiki):
    for date, port in (("2026-05-01", 80), ("2026-01-01", 90), ("2026-01-01", 80)):
        wiki.note("a", date, f"Atlas listens on port {port}.")
        assert [claim.value for claim in wiki.claims()] == [str(port)]


def test_a_fact_that_another_source_backs_outlives_its_removal(wiki):
    wiki.note("a", "2026-01-01", "The budget is 5 euros. Atlas uses Redis.")
    wiki.note("b", "2026-02-01", "The budget is 5 euros.")
    wiki.note("a", "2026-01-01", "Atlas uses Redis.")
    assert wiki.values() == ["5 euros", "Redis"]


def test_an_outside_file_that_changed_is_kept_beside_the_old_one(wiki):
    for litres in ("50 L", "500 L", "700 L"):
        wiki.ingest(wiki.write("../tank.md", TANK.replace("50 L", litres)))
    assert wiki.read("raw/tank.md") == TANK and "700 L" in wiki.read("raw/tank.v3.md")
    assert len(wiki.values("superseded")) == 2 and quotes_stand(wiki) and wiki.status().waiting == []


def test_a_renamed_source_is_followed(wiki, atlas):
    (wiki.root / "raw/june.md").rename(wiki.root / "raw/summer.md")
    assert wiki.ingest().sources[0].status == "moved"
    assert wiki.claim("Priya").evidence[0].source == "raw/summer.md" and wiki.git("status", "--porcelain") == ""


@pytest.mark.parametrize("order", [1, -1])
def test_a_superseded_record_is_linked_both_ways_and_answers_prefer_its_successor(wiki, order):
    records = [
        ("0001-queue", "2026-01-01", "Superseded by [2](0002-broker.md)", "Jobs go through the Rabbit queue broker."),
        ("0002-broker", "2026-01-01", "Accepted", "Jobs go through Kafka."),
    ]
    for name, date, status, decision in records[::order]:
        wiki.note(name, date, f"## Status\n\n{status}\n\n## Decision\n\n{decision}", title=name[5:].title())
    assert "superseded_by: [decision-2-broker.md]" in wiki.read("wiki/decisions/decision-1-queue.md")
    assert "supersedes: [decision-1-queue.md]" in wiki.read("wiki/decisions/decision-2-broker.md")
    assert wiki.search("jobs queue broker")[0].evidence[0].source == "raw/0002-broker.md"
    assert "Rabbit" not in wiki.ask("Where do jobs go?").answer
    wiki.retract("0002-broker.md")
    assert "superseded_by" not in wiki.read("wiki/decisions/decision-1-queue.md")


def test_pep_headers_become_links(wiki):
    for number, extra in ((1, "Superseded-By: 3\n"), (2, ""), (3, "Replaces: 2\n")):
        head = f"PEP: {number}\nTitle: Eggs\nStatus: Final\nCreated: 12-Mar-2001\n{extra}"
        wiki.write(
            f"raw/pep-{number:04}.rst",
            f"{head}\nAbstract\n========\n\nEggs need ``{number}`` minutes::\n\n    boil()\n",
        )
    wiki.ingest()
    assert "supersedes: [pep-1-eggs.md, pep-2-eggs.md]" in wiki.read("wiki/decisions/pep-3-eggs.md")
    assert {claim.valid_from for claim in wiki.claims()} == {"2001-03-12"} and quotes_stand(wiki)


def test_retract_takes_only_its_claims_and_brings_back_what_they_superseded(wiki, atlas, model):
    wiki.retract("raw/june.md")
    assert wiki.values() == ["240,000 euros", "Maria Chen"] and model.requests == []
    assert not any("Priya" in file.read_text(encoding="utf-8") for file in wiki.root.glob("wiki/**/*.md"))
    assert (wiki.root / "raw/june.md").exists() and wiki.search("Priya") == []
    wiki.ingest(recompile=True)
    wiki.ingest("raw/june.md")
    assert wiki.values() == ["Maria Chen leads Project Atlas.", "The budget is 240,000 euros."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings_line_ends_and_hard_wraps_give_the_same_claims(wiki, encoding):
    text = "Date: 3 March 2026\r\n\r\nThe budget of Café Nord\r\nis €5,000.\r\n"
    wiki.ingest(wiki.write("../NOTE.TXT", text.encode(encoding)))
    [claim] = wiki.claims()
    assert (claim.subject, claim.value, claim.valid_from) == ("Café Nord", "€5,000", "2026-03-03")
    assert (claim.evidence[0].start_line, claim.evidence[0].end_line) == (3, 4)


def test_one_bad_file_names_its_cause_and_does_not_stop_the_others(wiki):
    wiki.write("../in/binary.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    wiki.write("../in/dated.md", "Date: 03/04/2026\n\nThe oven is hot.\n")
    wiki.write("../in/good.md", "The kiln is blue.\n")
    result = wiki.cli("ingest", wiki.root.parent / "in", "absent.md")
    assert result.returncode == 1 and wiki.values() == ["The kiln is blue."]
    assert all(words in result.stderr for words in ("binary file", "dated.md:1", "date_order", "absent.md"))
    wiki.configure('date_order = "dmy"')
    wiki.ingest(wiki.root.parent / "in/dated.md")
    assert wiki.claim("oven").valid_from == "2026-04-03"


def test_defer_only_queues_and_keeps_date_and_trust(wiki, model):
    wiki.ingest(wiki.write("../a.md", "The kiln is blue.\n"), defer=True, date="2026-12-01", trust="high")
    assert (wiki.claims(), model.requests, wiki.status().waiting) == ([], [], ["raw/a.md"])
    wiki.ingest()
    assert [(claim.valid_from, claim.confidence) for claim in wiki.claims()] == [("2026-12-01", 0.9)]
