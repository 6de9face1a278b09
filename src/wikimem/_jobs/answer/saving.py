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
    sheet = (
        draft.sheet(path).touch() if (draft.vault.root / path).exists() else draft.new_sheet(question, "answer", path)
    )
    sheet.book["question"] = question
    used = [found for id in answer.claims if (found := draft.claim(id))]
    # An answer about the past rests on claims that are no longer current, and is not out of date for that.
    sheet.book["used"] = ",".join(f"{claim.id}:{claim.status}" for _, claim in used)
    lines = [
        Line(
            escape(answer.answer or "") + (f" (as of {answer.as_of})" if answer.as_of else ""),
            tuple(c.id for _, c in used),
        )
    ]
    lines += [
        Line(f"- Claim {link(claim.id, path, home.path, claim.id)} on {link(home.title, path, home.path)}")
        for home, claim in used
    ]
    lines += [
        Line(f"- {link(c.source, path, c.source)}, line {c.start_line}: {code_span(c.quote)}") for c in answer.evidence
    ]
    sheet.prose["answer"] = lines
    draft.log.append(f"**Saved** {link('an answer', draft.layout.log, path)}.")
    return finish(draft, "answer", f"Save an answer as {path}")
