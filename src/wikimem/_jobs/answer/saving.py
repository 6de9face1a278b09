"""Filing an answer as a page. It records the claims that it used, and is never evidence itself."""

from wikimem._core.layout import Layout
from wikimem._core.markup import code_span, escape, link
from wikimem._core.results import Answer
from wikimem._core.text.names import slug
from wikimem._core.values import ChangeSet, digest
from wikimem._store.draft import Draft, finish
from wikimem._store.pages.editor import Line


def answer_path(layout: Layout, question: str) -> str:
    return f"{layout.answers}{slug(question, 50)}-{digest(question, size=4)}.md"


def plan_saving(draft: Draft, question: str, answer: Answer) -> ChangeSet:
    path = answer_path(draft.layout, question)
    page_draft = (
        draft.pages.get(path).touch()
        if (draft.vault.root / path).exists()
        else draft.pages.new(question, "answer", path)
    )
    page_draft.state["question"] = question
    used = [found for id in answer.claims if (found := draft.pages.claim(id))]
    # An answer about the past rests on claims that are no longer current, and is not out of date for that.
    page_draft.state["used"] = ",".join(f"{claim.id}:{claim.status}" for _, claim in used)
    said = escape(answer.answer or "") + (f" (as of {answer.as_of})" if answer.as_of else "")
    page_draft.lines["answer"] = [Line(said, tuple(claim.id for _, claim in used))]
    homes = dict.fromkeys(link(home.title, path, home.path) for home, _ in used)
    quotes = (f"{link(c.source, path, c.source)}, line {c.start_line}: {code_span(c.quote)}" for c in answer.evidence)
    page_draft.lines["fed"] = [
        *(Line(f"See {home}", lead="- ") for home in homes),
        *(Line(quote, lead="- ") for quote in quotes),
    ]
    draft.journal.log.append(f"**Saved** {link('an answer', draft.layout.log, path)}.")
    return finish(draft, "answer", f"Save an answer as {path}")
