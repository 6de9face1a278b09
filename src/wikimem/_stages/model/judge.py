"""Judge: what the claims of a new source do to those that the wiki has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from wikimem._core.errors import TooLong
from wikimem._core.values import Evidence
from wikimem._models import Request, estimate_tokens
from wikimem._models.shapes import FLAG, Shape, choice, listing, number_up_to, objects, positions, record
from wikimem._sources.outline import citable, outline, said
from wikimem._stages.model.prompting import Prompter, in_batches
from wikimem._stages.model.read import heading
from wikimem._stages.protocols import Found, KnownClaim, Ruling, SourceText

_RELATIONS = {"same": "same", "replaces": "ends", "contradicts": "contradicts"}
_TOKENS_A_CLAIM, _MOST_KNOWN = 120, 200
# A closed question takes a small model a second or two, and it is misled by a long note.
_MOST_QUESTIONS, _SHORT_NOTE, _NEIGHBOURS = 12, 500, 1


def worded(subject: str, e: Evidence) -> str:
    """The claim so that it can be understood alone. A sentence that was only picked gets its speaker or subject."""
    about = e.speaker or e.topic or subject
    return e.text if about.casefold() in e.text.casefold() else f"{about}: {e.text}"


def described(claim: KnownClaim) -> str:
    e = claim.wording
    marks = [claim.date[:10], claim.page, e.nature or ("proposal" if e.kind == "maybe" else "")]
    marks.append(f"replaced on {claim.until[:10]}" if claim.until else "")
    record = f"the record {claim.record}" if claim.record else "a record" * bool(claim.standing)
    marks += [f"from {record}" if record else "", f"whose status is {claim.standing}" if claim.standing else ""]
    return f"({', '.join(filter(None, marks))}) {worded(claim.page, e)}"


def verdict_shape(sides: dict[str, Shape]) -> Shape:
    verdict = record({**sides, "verdict": choice(_RELATIONS), "sure": FLAG}, {"announced": FLAG})
    return record({"verdicts": listing(verdict)})


def relations(item: dict[str, Any]) -> list[str]:
    """The relations to store for a verdict of the model's. One that it is unsure of is a doubt."""
    relation = _RELATIONS.get(str(item.get("verdict")))
    if relation and item.get("sure") is True:
        return [relation, "announces"] if relation == "ends" and item.get("announced") is True else [relation]
    return ["doubts"] if relation in ("ends", "contradicts") else []


def _source_text(source: SourceText) -> str:
    return outline((s, said(s)) for s in citable(source.document) if s.quote not in source.known)


@dataclass(frozen=True)
class ModelJudge:
    """One request sets all new claims against all known ones."""

    prompter: Prompter

    @property
    def capacity(self) -> int:
        return min(_MOST_KNOWN, max(12, self.prompter.room("judge") // _TOKENS_A_CLAIM))

    def judge(self, source: SourceText, new: Sequence[Found], known: Sequence[KnownClaim]) -> list[Ruling]:
        room, text = self.prompter.room("judge"), _source_text(source)
        opening = f"{heading(source)}\n{text if estimate_tokens(text) <= room // 4 else ''}".strip()
        claims = [
            (i, f"({f.evidence.nature or f.evidence.kind.replace('state', 'fact')}) {worded(f.subject, f.evidence)}")
            for i, f in enumerate(new)
        ]
        batches = in_batches(claims, lambda claim: claim[1], room // 5, len(new)) if known else []

        def rule(batch: list[tuple[int, str]]) -> list[Ruling]:
            return self.prompter.in_halves(known, partial(self._request, opening, batch), partial(self._ask, batch))

        return [ruling for rulings in self.prompter.model.each(rule, batches) for ruling in rulings]

    def _request(self, opening: str, new: list[tuple[int, str]], known: Sequence[KnownClaim]) -> Request:
        lines = ["New source:", opening, "", "New claims:", *(f"[{n}] {text}" for n, (_, text) in enumerate(new, 1))]
        lines += ["", "Known claims:", *(f"[{n}] {described(claim)}" for n, claim in enumerate(known, 1))]
        shape = verdict_shape({"known": number_up_to(len(known)), "new": number_up_to(len(new))})
        shape["properties"]["verdicts"]["maxItems"] = 2 * len(known)
        return self.prompter.request("judge", "\n".join(lines), 80 + 35 * len(known), shape)

    def _ask(self, new: list[tuple[int, str]], known: Sequence[KnownClaim], request: Request) -> list[Ruling]:
        def rulings(reply: Any) -> list[Ruling]:
            return [
                Ruling(new[i][0], relation, known[k].keys)
                for item in objects(reply, "verdicts")
                for i in positions(item, "new", len(new))
                for k in positions(item, "known", len(known))
                for relation in relations(item)
            ]

        return self.prompter.model.json(request, rulings)


@dataclass(frozen=True)
class DoubtingJudge:
    """One closed question a known claim, read from its probability. That is enough to doubt a claim.

    It is enough to retire one only where the schema agrees: both claims give a one-valued attribute of one subject,
    and the probability is `certain`.
    """

    prompter: Prompter
    threshold: float = 0.5
    certain: float = 1.0
    capacity: int = _MOST_QUESTIONS

    def probability(self, note: str, statement: str) -> float:
        """That the note outdates the statement. The note comes first, so that the server reads it once."""
        content = f"New note:\n{note}\n\nOlder statement: {statement}\nAccording to the new note, has this changed?"
        try:
            return self.prompter.model.probability_of_yes(self.prompter.request("judge-one", content, 2))
        except TooLong:
            return 0.0

    def judge(self, source: SourceText, new: Sequence[Found], known: Sequence[KnownClaim]) -> list[Ruling]:
        text = _source_text(source)
        note = text if estimate_tokens(text) <= _SHORT_NOTE else ""
        rulings = self.prompter.model.each(partial(self._rule, source.day, note, new), known)
        return [ruling for ruling in rulings if ruling]

    def _rule(self, day: str, note: str, new: Sequence[Found], claim: KnownClaim) -> Ruling | None:
        rival = next((i for i, found in enumerate(new) if self._share_an_attribute(found, claim)), None)
        at = claim.closest if rival is None else rival
        e, old = new[at].evidence, claim.wording
        if e.text.casefold() == old.text.casefold() or (
            rival is not None and e.value.casefold() == old.value.casefold()
        ):
            return Ruling(at, "same", claim.keys) if e.kind != "event" else None
        if claim.until and rival is None and claim.until[:10] <= day:
            return None
        if day and claim.date[:10] > day:
            odds = self.probability(worded(claim.page, old), worded(new[at].subject, e))
        else:
            near = new[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
            odds = self.probability(
                note or "\n".join(worded(f.subject, f.evidence) for f in near), worded(claim.page, old)
            )
        if odds < self.threshold:
            return None
        return Ruling(at, "ends" if rival is not None and odds >= self.certain else "doubts", claim.keys)

    def _share_an_attribute(self, found: Found, claim: KnownClaim) -> bool:
        schema, e, old = self.prompter.schema, found.evidence, claim.wording
        attribute = schema.attribute(e.attribute)
        if not attribute or not attribute.one or attribute.name != old.attribute or "maybe" in (e.kind, old.kind):
            return False
        return schema.core(e.topic or found.subject) == schema.core(old.subject or claim.page)
