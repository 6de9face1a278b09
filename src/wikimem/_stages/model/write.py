"""Write: operations on a page's sentences, each of which names its claims and is checked against them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from wikimem._core.text.dates import spelled
from wikimem._core.values import CELL, QUESTION_MARKS, Operation, as_seen
from wikimem._models import Request, estimate_tokens
from wikimem._models.shapes import TEXT, choice, listing, number_up_to, objects, positions, record, text_at
from wikimem._stages.model.judge import described
from wikimem._stages.model.mending import Mender
from wikimem._stages.model.prompting import Prompter, in_batches
from wikimem._stages.protocols import Article, Assertion, Assignment, Checker, KnownClaim, PageSentence

_OPS, _STARTS = ("add", "replace", "move", "remove"), ("paragraph", "bullet")
_MOST_RELATED = 5


@dataclass(frozen=True)
class ModelWriter:
    prompter: Prompter
    checker: Checker

    def write(self, assignment: Assignment) -> Article:
        draft = self.draft(assignment)
        return Article(self._checked(assignment, draft.operations), draft.related, draft.minor)

    def draft(self, assignment: Assignment) -> Article:
        """Unchecked. Where the new claims do not fit one request, each half is worked in by itself."""
        cited = {id for sentence in assignment.sentences for id in sentence.claims}
        new = [id for id in assignment.claims if id not in cited]
        parts = self.prompter.in_halves(new, partial(self._request, assignment), partial(self._ask, assignment))
        operations = [operation for part in parts for operation in part.operations]
        return Article(operations, parts[0].related, tuple(id for part in parts for id in part.minor))

    def _numbered(self, assignment: Assignment, new: Sequence[str]) -> list[str]:
        """The ids of the claims that are shown. Those already on the page are left out where there is no room."""
        cited = [id for id in assignment.claims if any(id in sentence.claims for sentence in assignment.sentences)]
        size = sum(estimate_tokens(described(assignment.claims[id])) for id in cited)
        room, elsewhere = self.prompter.room("write") // 4, assignment.elsewhere
        offered = in_batches(list(elsewhere), lambda id: described(elsewhere[id]), room, len(elsewhere))[:1]
        return [*(cited if size < room else ()), *new, *(id for batch in offered for id in batch)]

    def _request(self, assignment: Assignment, new: Sequence[str]) -> Request:
        ids = self._numbered(assignment, new)
        numbers = {id: n for n, id in enumerate(ids, 1)}
        lines = [
            f"Page: {assignment.title} ({assignment.type.name})",
            f"Usual sections: {', '.join(assignment.type.sections) or 'any'}",
        ]
        lines += [f"Other pages: {'; '.join(assignment.neighbours) or 'none'}", "", "The page so far:"]
        lines += [*_page_so_far(assignment.sentences, numbers)] or ["(empty)"]
        own = [id for id in ids if id in assignment.claims]
        groups = {"Claims on the page:": own[: len(own) - len(new)], "Claims to work in:": new}
        for heading, group in groups.items():
            lines += ["", heading] if group else []
            lines += [f"[{numbers[id]}] {_own_claim(assignment, id)}" for id in group]
        lines += ["", "Claims of other pages:"] if assignment.elsewhere else []
        lines += [f"[{numbers[id]}] {described(claim)}" for id, claim in assignment.elsewhere.items() if id in numbers]
        place = number_up_to(len(assignment.sentences))
        optional = {
            "id": place,
            "section": TEXT,
            "after": place,
            "start": choice(_STARTS),
            "columns": TEXT,
            "text": TEXT,
            "claims": listing(number_up_to(len(ids))),
        }
        more = {"minor": listing(number_up_to(len(own))), "related": listing(TEXT, _MOST_RELATED)}
        shape = record({"operations": listing(record({"op": choice(_OPS)}, optional))}, more)
        return self.prompter.request("write", "\n".join(lines), 400 + 90 * len(new) + 30 * (len(ids) - len(own)), shape)

    def _ask(self, assignment: Assignment, new: Sequence[str], request: Request) -> list[Article]:
        ids = self._numbered(assignment, new)

        def article(reply: Any) -> list[Article]:
            operations = [_operation(item, assignment, ids) for item in objects(reply, "operations")]
            given = reply.get("related")
            related = (
                [title for title in assignment.neighbours if title in given][:_MOST_RELATED]
                if isinstance(given, list)
                else None
            )
            cited = {id for operation in operations for id in operation.claims}
            minor = [ids[i] for i in positions(reply, "minor", len(ids)) if ids[i] in new and ids[i] not in cited]
            return [Article([o for o in operations if _is_valid(o, set(new))], related, tuple(minor))]

        return self.prompter.model.json(request, article)

    def _checked(self, assignment: Assignment, operations: list[Operation]) -> list[Operation]:
        """A sentence that its claims do not back gets one more try. After that they stay on the page as bullets."""
        assertions = {
            i: Assertion(o.text, _passage(assignment, o.claims), _form(o)) for i, o in enumerate(operations) if o.text
        }
        # A page may call a person by one name, whatever a quote calls them. Check says whether it is the right one.
        names = " ".join(f"{claim.wording.text} {spelled(claim.date[:10])}" for claim in assignment.claims.values())
        mended = Mender(self.prompter, self.checker, names).mend(assertions).sentences
        backed = {i: text for i, text in mended.items() if _fits(text, operations[i].columns)}
        kept: list[Operation] = []
        start = ""
        for i, operation in enumerate(operations):
            if i in backed or i not in assertions:
                kept.append(operation._replace(start=operation.start or start, text=backed.get(i, "")))
            start = "" if i in backed else operation.start or start
        return kept


def _own_claim(assignment: Assignment, id: str) -> str:
    claim = assignment.claims[id]
    before = f" (it replaces: {assignment.replaced[id]})" if id in assignment.replaced else ""
    doubt = f" (it may be outdated by: {claim.doubt})" if claim.doubt else ""
    return f"{described(claim._replace(page=''))}{before}{doubt}"


def _page_so_far(sentences: Sequence[PageSentence], numbers: Mapping[str, int]) -> Iterator[str]:
    section: str | None = None
    columns = ""
    for n, sentence in enumerate(sentences, 1):
        if sentence.section != section:
            yield f"## {sentence.section or '(opening)'}"
        if sentence.columns and (sentence.section != section or sentence.columns != columns):
            yield f"Table with the columns: {sentence.columns}"
        section, columns = sentence.section, sentence.columns
        start = "| " if columns else {"bullet": "- ", "paragraph": "¶ "}.get(sentence.start, "")
        yield f"{start}({n}) {sentence.text} {[numbers[id] for id in sentence.claims if id in numbers]}"


def _form(operation: Operation) -> str:
    if operation.columns:
        return f'(The sentence is a row of a table, with "{CELL}" between its cells. Columns: {operation.columns})'
    if operation.text.endswith(QUESTION_MARKS):
        return "(The sentence is a question. The passage must have what it takes for granted, and must not answer it.)"
    return ""


def _fits(text: str, columns: str) -> bool:
    return not columns or text.count(CELL) == columns.count(CELL)


def _passage(assignment: Assignment, claims: Sequence[str]) -> str:
    return "\n".join(
        [f"Page: {assignment.title}", *(_cited(assignment.claim(id), id in assignment.claims) for id in claims)]
    )


def _cited(claim: KnownClaim, is_own: bool) -> str:
    e = claim.wording
    quotes = " ".join(f"{f'{who}: ' if who else ''}“{words}”" for who, words in e.quotes_by_speaker)
    return f"{described(claim._replace(page='') if is_own else claim)}\n  Its source says: {quotes}"


def _operation(item: dict[str, Any], assignment: Assignment, ids: list[str]) -> Operation:
    def hash_at(key: str) -> str:
        return "".join(assignment.sentences[i].hash for i in positions(item, key, len(assignment.sentences))[:1])

    op, start, section = text_at(item, "op"), text_at(item, "start"), text_at(item, "section").strip("# ")[:80]
    claims = tuple(ids[i] for i in positions(item, "claims", len(ids))) if op in ("add", "replace") else ()
    replaced = positions(item, "id", len(assignment.sentences))[:1] if op == "replace" else []
    columns = assignment.sentences[replaced[0]].columns if replaced else text_at(item, "columns").strip("| ")
    text = text_at(item, "text").strip("| " if columns else "")
    keys = tuple(as_seen(claim.wording.key, doubted=bool(claim.doubt)) for claim in map(assignment.claim, claims))
    return Operation(
        op, hash_at("id"), "" if section == "(opening)" else section, hash_at("after"),
        start if start in _STARTS else "",
        text if claims else "", claims, keys, columns,
    )  # fmt: skip


def _is_valid(operation: Operation, new: set[str]) -> bool:
    """A sentence is reworded only for a claim that bears on it, so that a diff shows only what has changed."""
    if operation.op == "add":
        return bool(operation.text)
    if operation.op == "replace":
        return bool(operation.block and operation.text and new.intersection(operation.claims))
    return operation.op in _OPS and bool(operation.block)
