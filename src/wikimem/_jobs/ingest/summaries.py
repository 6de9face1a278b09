"""A page's opening and overview, written by a model from current claims and checked sentence by sentence."""

import re
from typing import Any

from wikimem._core.errors import BadReply
from wikimem._core.text.sentences import plain, sentences
from wikimem._core.text.support import supporting
from wikimem._core.text.words import content
from wikimem._core.values import Belief, digest
from wikimem._jobs.ingest.prompts import prompt
from wikimem._models import Model, Request, estimate_tokens
from wikimem._store.draft import Draft, Sheet
from wikimem._store.pages.bullets import is_labelled
from wikimem._store.pages.editor import Line

# Fewer claims are their own summary.
FEWEST_CLAIMS = 3
_LINKED_CLAIMS, _LINKED_PAGES = 3, 8
_OPENING = 'In "opening", say in one or two sentences what matters most: what it is, or what was decided and why.'
_OVERVIEW = (
    ' In "overview", say in up to four more sentences what the sources agree on, where they differ and what is open.'
)
_WEIGHS = re.compile(r"\b(?:whether|should (?:consider|discuss)|need to decide)\b")
# Out of its place, "We decided against this" says something else.
_POINTS_BACK = re.compile(
    r"^(?:Additionally|However|Also)\b|\b(?:this|these)(?: (?:due|because|is|are|will|would)\b|[.,])"
)
_SENTENCES = {"opening": 3, "overview": 5}


def _as_fact(claim: Belief, subject: str) -> str:
    e = claim.wording
    if not is_labelled(e):
        return e.text
    rest = e.text.partition(": ")[2]
    return f"The {e.qualifier + ' ' if e.qualifier else ''}{e.attribute} of {subject} is {rest}."


def _current(draft: Draft, sheet: Sheet) -> list[Belief]:
    """A superseded document speaks for itself on its own page, and for nothing elsewhere."""

    def holds(claim: Belief) -> bool:
        source = draft.source(claim.wording.source)
        return source.record == sheet.book.get("subject") or not draft.succession(source).replaced_by

    return [c for c in draft.beliefs(sheet).claims if c.status == "current" and not c.wording.subject and holds(c)]


def basis(draft: Draft, sheet: Sheet) -> str:
    """Changes when the page's summary should, and is "" for a page that needs none."""
    claims = _current(draft, sheet)
    return digest(*sorted(c.wording.text for c in claims), size=6) if len(claims) >= FEWEST_CLAIMS else ""


def summarise(draft: Draft, sheet: Sheet, model: Model) -> None:
    wanted = basis(draft, sheet)
    if wanted and wanted != sheet.book.get("basis"):
        try:
            sheet.prose = _written(draft, sheet, model)
        except BadReply:
            if not model.is_live:
                return  # the plan has moved since the model was asked: left for the next pass
        sheet.book["basis"], sheet.touched = wanted, True
    sheet.touched |= sheet.book.pop("unsummarised", None) is not None


def _facts(draft: Draft, sheet: Sheet, room: int) -> dict[str, str]:
    """By claim id: as many as fit, with decisions and attributes first, then what other pages say of this one."""
    # What a record weighed before it decided would read as still open.
    own = [
        c
        for c in _current(draft, sheet)
        if not (draft.source(c.wording.source).record and _WEIGHS.search(c.wording.text))
    ]
    own.sort(key=lambda c: c.valid_from, reverse=True)
    own.sort(
        key=lambda c: (c.wording.topic.lower() != "decision", not is_labelled(c.wording), c.wording.kind == "maybe")
    )
    facts = {
        c.id: _as_fact(c, sheet.title)
        for c in own
        if c.wording.attribute != "status" or not draft.source(c.wording.source).record
    }
    quotes, title = {c.wording.quote for c in own}, draft.schema.stems(sheet.title)
    for other in draft.having("mentions", draft.schema.key(sheet.title))[:_LINKED_PAGES]:
        naming = [
            c
            for c in _current(draft, other)
            if is_labelled(c.wording) and title <= content(c.wording.value) and c.wording.quote not in quotes
        ]
        facts |= {c.id: _as_fact(c, other.title) for c in naming[:_LINKED_CLAIMS] if other is not sheet}
    kept = {}
    for id, text in facts.items():
        room -= estimate_tokens(text)
        if room < 0:
            break
        kept[id] = text
    return kept


def _written(draft: Draft, sheet: Sheet, model: Model) -> dict[str, list[Line]]:
    several = len({e.source for claim in _current(draft, sheet) for e in claim.evidence}) > 1
    slots = ["opening", "overview"] if several else ["opening"]
    facts = _facts(draft, sheet, model.config.context_tokens // 5)
    schema = {
        "type": "object",
        "properties": {slot: {"type": "string"} for slot in slots},
        "required": slots,
        "additionalProperties": False,
    }
    listing = "\n".join([f"Page: {sheet.title}", "Facts:", *(f"- {text}" for text in facts.values())])
    request = Request(prompt("summary", task=_OPENING + _OVERVIEW * several), (listing,), 220 * len(slots), schema)

    def checked(reply: Any) -> dict[str, str]:
        return {slot: str(reply[slot]) for slot in slots}

    prose: dict[str, list[Line]] = {"opening": [], "overview": []}
    ids, texts = list(facts), list(facts.values())
    told: set[str] = set()
    for slot, text in model.json(request, checked).items():
        for sentence in sentences(plain(text)):
            rests = tuple(ids[i] for i in supporting(sentence, texts, sheet.title))
            whole = sentence.endswith((".", "。")) and len(content(sentence)) > 1 and not _POINTS_BACK.search(sentence)
            if rests and whole and not told.issuperset(rests) and len(prose[slot]) < _SENTENCES[slot]:
                prose[slot].append(Line(sentence, rests))
                told.update(rests)
    return prose
