"""`consolidate` with a model."""

import pytest


@pytest.fixture
def two_pages(wiki, model):
    wiki.note("a", "2026-01-01", "Lena lives in Lisbon. Lena plays the cello.", "Lena")
    wiki.note("b", "2026-03-01", "Lena lives in Porto.", "Moving day")


def test_a_contradiction_across_pages_is_found_once(wiki, model, two_pages):
    model.will_judge("Lisbon", "Porto")
    wiki.consolidate()
    assert wiki.values("superseded") == ["Lena lives in Lisbon."]
    wiki.consolidate()
    model.requests, head = [], wiki.git("rev-parse", "HEAD")
    wiki.consolidate()
    assert model.requests == [] and wiki.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(("was_right", "status"), [(True, "superseded"), (False, "current")])
def test_a_doubt_is_settled(wiki, model, was_right, status):
    model.will_judge("Lisbon", "Porto", sure=False)
    wiki.note("a", "2026-01-01", "Lena lives in Lisbon.", "Lena")
    wiki.note("b", "2026-03-01", "Lena likes Porto.", "Lena")
    model.verdicts = []
    if was_right:
        model.will_judge("Lisbon", "Porto")
    wiki.consolidate()
    assert (wiki.claim("Lisbon").status, wiki.claim("Lisbon").doubted_by) == (status, [])


def test_a_pinned_page_keeps_its_claim_against_the_editor(wiki, model, two_pages):
    wiki.edit("wiki/concepts/lena.md", "\ntype:", "\npinned: true\ntype:")
    model.will_judge("Lisbon", "Porto")
    wiki.consolidate()
    assert wiki.claim("Lisbon").status != "superseded" and wiki.review()


def test_duplicate_pages_are_merged(wiki, model, two_pages):
    model.edits = {"Moving day": {"same_page": "Lena"}}
    wiki.consolidate()
    assert {claim.page for claim in wiki.claims()} == {"wiki/concepts/lena.md"} and len(wiki.claims()) == 3


def test_open_questions_and_splits_are_reported(wiki, model, two_pages):
    questions = [{"text": text, "claims": [2]} for text in ("Who teaches Lena the cello?", "Is Zebulon her teacher?")]
    model.edits = {"Lena": {"questions": questions, "split": ["Home", "Music"]}}
    report = wiki.consolidate()
    assert len(report.questions) == 1 and "Who teaches Lena the cello?" in wiki.read("wiki/concepts/lena.md")
    assert any("Home and Music" in str(action) for action in report.needs_person)


def test_a_topic_that_many_pages_mention_gets_a_page(wiki, model):
    for title in ("Kiln", "Wheel", "Glaze"):
        wiki.note(title, "2026-01-01", f"Our {title.lower()} comes from Potclays.", title)
    model.topics = {"Potclays": "organisation"}
    model.will_write("Potclays supplied the kiln and the wheel.", "kiln", "wheel")
    wiki.consolidate()
    [page] = [page for page in wiki.pages() if "potclays" in page]
    assert "supplied the kiln and the wheel" in wiki.read(page)
    wiki.retract("raw/Wheel.md")
    assert page not in wiki.pages() and wiki.errors() == []


def test_the_budget_goes_to_load_bearing_pages_first(wiki, model, two_pages):
    wiki.edit("wiki/concepts/moving-day.md", "\ntype:", "\npinned: true\ntype:")
    wiki.configure("consolidate_tokens = 3000")
    report = wiki.consolidate()
    assert [text.partition("\n")[0] for text in model.asked("edit")] == ["Page: Moving day"]
    assert any("budget" in str(action) for action in report.held)
