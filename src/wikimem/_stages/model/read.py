"""Read: from a whole document to the few claims worth keeping. It depends only on the text, the schema and the model.

The model cites sentences by their numbers, so a quote is exact and costs no tokens.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from wikimem._core.provenance import foreign_numbers
from wikimem._core.text.dates import backs_day, spelled
from wikimem._core.text.names import tidy_name
from wikimem._core.text.words import fold
from wikimem._core.values import Evidence, Quote
from wikimem._models import Request, estimate_tokens
from wikimem._models.shapes import TEXT, choice, listing, number_up_to, objects, positions, record, text_at
from wikimem._sources import Statement
from wikimem._sources.outline import citable, outline, said
from wikimem._stages.model.mending import Mender
from wikimem._stages.model.prompting import Prompter, in_batches
from wikimem._stages.protocols import Assertion, Checker, Found, Reading, SourceText

_KINDS = {
    "fact": "state",
    "decision": "state",
    "action": "state",
    "event": "event",
    "proposal": "maybe",
    "question": "maybe",
}
_NATURES = ("decision", "action", "proposal", "question")
_MOST_QUOTES, _SENTENCES_BEFORE = 6, 3
_SUMMARISED_FROM, _SUMMARIES = 8, 3  # sentences that a text needs for a summary, and the parts that get one
# Small models lose their place in more sentences than this.
_PICKED_FROM = 14


class Proposal(NamedTuple):
    """A claim as a model gave it, before any check."""

    cited: list[Statement]
    fields: dict[str, str]  # kind, subject, text, attribute, value and since; or a summary


@dataclass(frozen=True)
class ModelReader:
    """With a `checker` the model words each claim. Without one nothing could vouch for its words, so it only picks
    and labels sentences, which stay as they are."""

    prompter: Prompter
    checker: Checker | None = None
    attribute_in: Callable[[str], tuple[str, str] | None] = lambda _: None  # of a picked sentence, by the schema

    def read(self, source: SourceText) -> Reading:
        prompter, statements = self.prompter, citable(source.document)
        ask = partial(prompter.in_halves, request_for=partial(self._request, source), ask=self._ask)
        proposals = [
            proposal for part in prompter.model.each(ask, self._parts(source, statements)) for proposal in part
        ]
        return _Grounding(source, statements, self).reading(proposals)

    def requests(self, source: SourceText) -> list[Request]:
        parts = self._parts(source, citable(source.document))
        return [replace(self._request(source, part), can_be_split=len(part) > 1) for part in parts]

    @property
    def _prompt(self) -> str:
        return "read" if self.checker else "pick"

    def _parts(self, source: SourceText, statements: list[Statement]) -> list[list[Statement]]:
        new = [statement for statement in statements if statement.quote not in source.known]
        room = self.prompter.room(self._prompt) * 2 // (5 if self.checker else 3)
        return in_batches(new, said, room, len(new) if self.checker else _PICKED_FROM)

    def _request(self, source: SourceText, part: Sequence[Statement]) -> Request:
        numbered = outline((statement, f"[{n}] {said(statement)}") for n, statement in enumerate(part, 1))
        content = f"{heading(source)}\n\n{numbered}"
        if self.checker:
            cites = listing(number_up_to(len(part)), _MOST_QUOTES, 1)
            required = {"from": cites, "kind": choice(_KINDS), "subject": TEXT, "text": TEXT}
            claim = record(required, {"attribute": TEXT, "value": TEXT, "since": TEXT})
            shape, wanted = record({"claims": listing(claim)}, {"summary": TEXT}), 300 + 80 * len(part)
        else:
            # A key for every sentence, since a small model that is free to choose stops after the first few.
            label = {"type": "string", "pattern": f'^(skip|({"|".join(_KINDS)}): [^"\\\\\\n]{{1,50}})$'}
            shape, wanted = record({str(n): label for n in range(1, len(part) + 1)}), 20 + 25 * len(part)
        room = self.prompter.room(self._prompt) - estimate_tokens(content)
        return self.prompter.request(self._prompt, content, max(200, min(wanted, room, 12_000)), shape)

    def _ask(self, part: Sequence[Statement], request: Request) -> list[Proposal]:
        def proposals(reply: Any) -> list[Proposal]:
            found = [
                Proposal(
                    [part[i] for i in positions(item, "from", len(part))],
                    {key: text_at(item, key) for key in item if key != "summary"},
                )
                for item in objects(reply, "claims")
            ]
            summary = text_at(reply, "summary") if self.checker and len(part) >= _SUMMARISED_FROM else ""
            return found + ([Proposal(list(part), {"summary": summary})] if summary else [])

        def picks(reply: Any) -> list[Proposal]:
            labels = (str(reply[str(n)]).partition(":") for n in range(1, len(part) + 1))
            return [
                Proposal([statement], {"kind": kind, "subject": subject})
                for statement, (kind, _, subject) in zip(part, labels, strict=True)
                if kind in _KINDS
            ]

        return self.prompter.model.json(request, proposals if self.checker else picks)


def heading(source: SourceText) -> str:
    document = source.document
    has_roles = any(block.speaker.lower() in ("user", "me") for block in document.blocks)
    about = {
        "Title": document.title[:200] or source.title,
        "Date": source.day,
        "Author": document.author[:200] or (source.me if source.scope and not has_roles else ""),
        "The user is": source.user if has_roles and source.user != "User" else "",
        "Status": document.header.get("status", "")[:80],
    }
    return "\n".join(f"{name}: {value}" for name, value in about.items() if value)


class _Grounding:
    """Keeps of a model's proposals what the source backs. Words that it does not back give way to the quote."""

    def __init__(self, source: SourceText, statements: list[Statement], reader: ModelReader) -> None:
        self.source, self.statements, self.reader = source, statements, reader
        self.places = {id(statement): i for i, statement in enumerate(statements)}
        self.everything = " ".join([heading(source), source.user, *source.document.lines])
        self.dropped: list[tuple[str, str]] = []

    def reading(self, proposals: list[Proposal]) -> Reading:
        summaries = [proposal for proposal in proposals if "summary" in proposal.fields][:_SUMMARIES]
        claims = [proposal for proposal in proposals if "summary" not in proposal.fields]
        self.dropped += [(p.fields.get("text", ""), "it cites nothing") for p in claims if not p.cited]
        claims = [proposal for proposal in claims if proposal.cited]
        worded = self._backed([*claims, *summaries])
        claims = [p._replace(fields=p.fields | {"text": worded.get(i, "")}) for i, p in enumerate(claims)]
        backed = [i in worded for i in range(len(claims))]
        found: dict[tuple[str, str], Found] = {}
        quoted = {s.quote for p, is_backed in zip(claims, backed, strict=False) if is_backed for s in p.cited}
        for proposal, is_backed in zip(claims, backed, strict=False):
            if is_backed or not quoted.issuperset(statement.quote for statement in proposal.cited):
                claim = self._found(proposal, is_backed)
                found.setdefault((claim.evidence.quote, claim.evidence.text), claim)
        summary = [text for i, text in sorted(worded.items()) if i >= len(claims)]
        return Reading(
            list(found.values()), summary=" ".join(summary), dropped=self.dropped, passed_over=self._skipped(claims)
        )

    def _skipped(self, claims: list[Proposal]) -> list[Found]:
        if self.reader.checker or len(self.statements) > _PICKED_FROM:
            return []
        taken = self.source.known.union(proposal.cited[0].quote for proposal in claims)
        rest = {s.quote: s for s in self.statements if s.quote not in taken and s.speaker != "Assistant"}
        return [self._found(Proposal([s], {}), is_backed=False)._replace(wanted=False) for s in rest.values()]

    def _backed(self, proposals: list[Proposal]) -> dict[int, str]:
        """By position, the model's own words where they may stand."""
        if not self.reader.checker:
            return {}
        texts = {i: p.fields.get("text") or p.fields.get("summary", "") for i, p in enumerate(proposals)}
        verbatim = {i: text for i, text in texts.items() if text == proposals[i].cited[0].text}
        reworded = {i: text for i, text in texts.items() if text and i not in verbatim}
        assertions = {i: Assertion(text, self._passage(proposals[i].cited)) for i, text in reworded.items()}
        mended = Mender(self.reader.prompter, self.reader.checker, self.everything).mend(assertions)
        self.dropped += [("", "says nothing") for text in texts.values() if not text]
        self.dropped += [(texts[i], fault.reason) for i, fault in sorted(mended.faults.items())]
        return verbatim | mended.sentences

    def _passage(self, cited: list[Statement]) -> str:
        """The cited sentences, with the few before each, which tell who "she" is."""
        places = {self.places[id(statement)] for statement in cited}
        near = sorted({i - step for i in places for step in range(min(i, _SENTENCES_BEFORE) + 1)})
        return f"{heading(self.source)}\n{outline((self.statements[i], said(self.statements[i])) for i in near)}"

    def _found(self, proposal: Proposal, is_backed: bool) -> Found:
        e = self._with_attribute(self._evidence(proposal, is_backed), proposal, is_backed)
        subject = self._subject(proposal.fields.get("subject", ""), e.speaker)
        topics = [ancestor.text for ancestor in proposal.cited[0].above if ancestor.depth]
        # What someone says under a bullet of an outline is about that bullet, and not about them.
        if topics and subject == e.speaker and not is_backed:
            subject = tidy_name(topics[-1].partition(" (")[0]) or subject
        return Found(subject, e)

    def _evidence(self, proposal: Proposal, is_backed: bool) -> Evidence:
        first, fields = proposal.cited[0], proposal.fields
        kind = fields.get("kind", "")
        cited = sorted(proposal.cited[:_MOST_QUOTES], key=lambda s: self.places[id(s)])
        # Quotes that stand in for a claim are run together, so they must have one speaker.
        cited = [s for s in cited if is_backed or s.speaker == first.speaker]
        others = [s for s in cited if s is not first]
        return Evidence(
            start_line=first.start_line, end_line=first.end_line, quote=first.quote, page=first.setting.page,
            more_quotes=tuple(Quote(s.start_line, s.end_line, s.quote, self._speaker(s)) for s in others),
            quotes_before=cited.index(first), speaker=self._speaker(first), context=self._context(first),
            text=fields["text"] if is_backed else " ".join([said(cited[0]), *(s.text for s in cited[1:])]),
            kind=_KINDS.get(kind, "state"), nature=kind if kind in _NATURES else "",
            date=self._date(first, kind, fields.get("since", "")), reader=self.reader.prompter.model.spec,
        )  # fmt: skip

    def _context(self, statement: Statement) -> str:
        """With the headings above it, which tell a footnote's reader what "this" is."""
        own, title = statement.context, self.source.document.title
        headings = [a.text for a in statement.above if not a.depth and a.text != title and a.text not in own]
        return " › ".join([*headings[-2:], own]) if own else ""

    def _date(self, statement: Statement, kind: str, since: str) -> str:
        """The day that the model gave, if the sentence backs it, or else the sentence's own."""
        day = statement.setting.date or self.source.day
        # An event or a plan that lies ahead is news today. Only a state waits for its day.
        since = since if since < day or _KINDS.get(kind) == "state" and kind != "action" else ""
        return since if day and backs_day(statement.quote, since, day) else statement.setting.date

    def _with_attribute(self, e: Evidence, proposal: Proposal, is_backed: bool) -> Evidence:
        """The model's attribute if the quotes have its value. For a picked sentence, the one that the schema finds."""
        attribute = self.reader.prompter.schema.attribute_name(proposal.fields.get("attribute", ""))[:40]
        value = proposal.fields.get("value", "")
        if is_backed and attribute and value and fold(value) in fold(" ".join(s.text for s in proposal.cited)):
            return e._replace(attribute=attribute.replace(",", ""), value=value)
        if not self.reader.checker and (stated := self.reader.attribute_in(proposal.cited[0].text)):
            return e._replace(attribute=stated[0], value=stated[1], guess="model")
        return e

    def _speaker(self, statement: Statement) -> str:
        return self.source.user if statement.speaker.lower() in ("user", "me") else statement.speaker

    def _subject(self, given: str, speaker: str) -> str:
        name = tidy_name(given)
        if name.lower() in ("user", "me", "i"):
            return speaker or self.source.me
        day = spelled(self.source.day) if self.source.day else ""
        if re.search(r"[^\W\d]", name) and not foreign_numbers(name, f"{self.everything} {day}"):
            return name
        return speaker or self.source.title
