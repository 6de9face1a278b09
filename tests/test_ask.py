"""Answers, and the bundle for the start of a conversation."""

import json

import pytest

from wikimem._models import estimate_tokens


def test_builtin_quotes_the_current_claim_with_its_citation(wiki, atlas):
    answer = json.loads(wiki.cli("ask", "Who leads Atlas?", "--json").stdout)
    assert "Priya Nair" in answer["answer"] and "Maria" not in answer["answer"]
    assert [(e["source"], e["start_line"]) for e in answer["evidence"]] == [("raw/june.md", 6)]


@pytest.mark.parametrize("question", ["Who leads Borealis?", "What colour is the Atlas logo?", "", "???"])
def test_what_the_notes_never_say_is_declined(wiki, atlas, question):
    assert (wiki.ask(question).answer, wiki.ask(question).evidence) == (None, [])


def test_a_time_in_the_question_picks_what_held_then(wiki, atlas):
    answer = wiki.ask("Who led Atlas in April?").answer
    assert "Maria Chen" in answer and "Priya" not in answer


def test_an_answer_leaves_out_what_its_evidence_does_not_back(wiki, atlas, model):
    model.answer, parts = "Priya Nair leads Atlas. She was born in Pune in 1984.", []
    answer = wiki.ask("Who leads Atlas?", on_text=parts.append)
    assert "".join(parts) == answer.answer == "Priya Nair leads Atlas."
    assert answer.unsupported == ["She was born in Pune in 1984."]


def test_what_one_speaker_did_is_not_put_to_the_other(wiki):
    wiki.note(
        "chat",
        "2026-01-01",
        "Ann: I adopted a greyhound called Rex.\n\nBo: Lovely! I had soup.\n\nAnn: Good.",
        title="Chat",
    )
    assert "Rex" in wiki.ask("Which greyhound did Ann adopt?").answer
    assert wiki.ask("Which greyhound did Bo adopt?").answer is None


@pytest.mark.parametrize("tokens", [0, 40, 90, 400])
def test_context_keeps_to_its_budget(wiki, atlas, tokens):
    bundle = wiki.context("Atlas", tokens=tokens)
    assert bundle.tokens <= tokens and (not bundle.text or estimate_tokens(bundle.text) <= tokens)
    assert bool(bundle.text) == (tokens >= 90) or tokens == 40


def test_context_has_pinned_pages_current_facts_and_lessons_dated_and_cited(wiki, atlas):
    wiki.write("wiki/notes/rules.md", "---\npinned: true\n---\nNever deploy on Fridays.\n")
    turns = [
        ("user", "Why does the Atlas export fail at night?"),
        ("assistant", "The root cause was an expired Atlas certificate."),
    ]
    chat = [{"role": role, "content": text, "timestamp": "2026-07-01T10:00:00Z"} for role, text in turns]
    wiki.ingest(wiki.write("raw/chat.json", json.dumps(chat)))
    text = wiki.cli("context", "the Atlas export").stdout
    assert all(words in text for words in ("## Pinned", "Fridays", "Priya Nair (2026-06-09, raw/june.md:6", "expired"))
    assert "Maria Chen" not in text


def test_a_model_is_told_what_held_at_the_time(wiki, atlas, model):
    wiki.ask("Who led Atlas in April?")
    wiki.ask("Who leads Atlas?", as_of="2026-04-01")
    dated, as_of = model.asked("answer")
    assert "Maria Chen leads Project Atlas. (OUTDATED since 2026-06-09)" in dated
    assert "Maria Chen" in as_of and "OUTDATED" not in as_of and "Priya" not in as_of


def test_a_model_sees_the_reply_that_shares_no_word_with_the_question_and_a_terse_answer_stands(wiki, model):
    turns = [
        "Ann: I got two dogs.",
        "Bo: What are their names?",
        "Ann: I can't decide. Rex for one. I like Fido too.",
        "Bo: Nice.",
    ]
    wiki.note("chat", "2026-01-01", "\n\n".join(turns), title="Chat")
    model.answer = "Rex and Fido"
    assert wiki.ask("What are the names of Ann's dogs?").answer == "Rex and Fido"


def test_a_why_question_gets_the_reason_and_a_model_can_be_named_after_the_command(wiki, atlas, model):
    wiki.cli("remember", "Atlas was started because the spreadsheet kept failing.", "--model", "builtin")
    done = wiki.cli("ask", "Why Atlas?", "--model", "builtin")
    assert "kept failing" in done.stdout and "Priya" not in done.stdout and model.requests == []


def test_an_answer_warns_of_a_later_record_that_supersedes_its_source_in_part(wiki):
    head = "# {}\n\nDate: {}\n\n## Status\n\nAccepted\n\n## Decision\n\n"
    wiki.write(
        "raw/0001-rooms.md",
        head.format("1. Rooms", "2026-01-05") + "The pottery class meets in room 12.\n\nCoats hang in the basement.\n",
    )
    wiki.write(
        "raw/0002-annex.md",
        head.format("2. Annex", "2026-05-05")
        + "This record in part supersedes [0001](0001-rooms.md).\n\nPottery class moves from room 12 to the annex.\n",
    )
    wiki.ingest()
    assert "supersedes raw/0001-rooms.md in part" in wiki.ask("Where does the pottery class meet?").answer
    assert "annex" not in wiki.ask("Where does the pottery class meet?", as_of="2026-02-01").answer
    assert "annex" not in wiki.ask("Where do coats hang?").answer


@pytest.mark.parametrize(("said", "source"), [("Fridays", "raw/b.md"), ("Thursday", "raw/a.md"), ("Unknown.", None)])
def test_a_small_models_answer_is_cited_to_the_note_that_has_it(wiki, weak, said, source):
    wiki.note("a", "2026-01-01", "The bus was late. The pottery class is on Thursday.", "Diary")
    wiki.note("b", "2026-02-01", "My pottery class meets on Fridays.", "Diary")
    weak.answer = said
    answer = wiki.ask("When is the pottery class?")
    assert (answer.answer and answer.evidence[0].source) == source and "[1]" not in weak.asked("answer-briefly")[-1]
