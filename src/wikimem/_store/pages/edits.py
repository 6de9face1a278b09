"""Reading what a person did to a page's claims. The hashes in its record show it, so no history is needed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from wikimem._core.markup import visible
from wikimem._core.provenance import foreign_names, foreign_numbers
from wikimem._core.schema import Schema
from wikimem._core.text.dates import find_dates
from wikimem._core.text.words import is_negated, squeeze
from wikimem._core.values import PERSON, Evidence, digest, is_labelled, label_of
from wikimem._store.pages.page import BULLET, CITING, Block, Page

_REMARK = re.compile(
    r" \((?:(?:since|noted|from) (?P<since>\d{4}-\d\d-\d\d)|\d{4}-\d\d-\d\d"
    r"|rejected|proposed|according to|from a superseded|may be out of date)"
    r"(?:[^()]|\([^()]*\))*\)(?:, (?:superseded by|corrected to|changed or removed|since its document) .*)?"
)
_LABEL = re.compile(
    r"(?:\*\*|__)(?P<attribute>[^*()]+?)(?: \((?P<qualifier>[^*]+)\))?(?::(?:\*\*|__)|\*\*:) *(?P<value>.+)"
)


@dataclass(slots=True)
class HandEdits:
    evidence: dict[str, Evidence]  # with the edits applied
    deleted: list[Evidence] = field(default_factory=list)
    struck: list[Evidence] = field(default_factory=list)
    corrections: list[tuple[Block, Evidence]] = field(default_factory=list)  # each with the block that it was typed in


def has_edits(page: Page) -> bool:
    missing = page.expected - page.shown.keys()
    return any(b.edited and b.kind in CITING for b in page.blocks) or any(e.claim in missing for e in page.evidence)


def read_edits(page: Page, schema: Schema, now: str, person: Callable[[], str] = str) -> HandEdits:
    edits = HandEdits({e.key: e for e in page.evidence})
    if not has_edits(page):
        return edits
    claims = _by_claim(page)
    edited = [block for block in page.blocks if block.edited and block.kind in CITING]
    _read_missing_claims(page, claims, edited, edits)
    for block, cited in _with_cited_evidence(edited, claims):
        if _is_struck(page, block):
            _strike(edits, cited, now)
        else:
            fixed = correction(block.body, _contradicted(block, cited), schema, now, person())
            edits.corrections.append((block, edits.evidence.setdefault(fixed.key, fixed)))
    return edits


def _by_claim(page: Page) -> dict[str, list[Evidence]]:
    claims: dict[str, list[Evidence]] = {}
    for e in page.evidence:
        claims.setdefault(e.claim, []).append(e)
    return claims


def _read_missing_claims(page: Page, claims: dict[str, list[Evidence]], edited: list[Block], edits: HandEdits) -> None:
    """A claim that the page no longer shows is deleted, unless a person typed over it: that bullet joins `edited`."""
    for id in (id for id in claims if id in page.expected):
        if id not in page.shown and (block := _retyped(page, claims[id][0], edited)):
            edited.append(block._replace(kind="claim", claims=(id,)))
        elif id not in page.shown or not visible(page.shown[id].body):
            edits.deleted += [edits.evidence.pop(e.key) for e in claims[id]]


def _with_cited_evidence(
    blocks: list[Block], claims: dict[str, list[Evidence]]
) -> Iterator[tuple[Block, list[list[Evidence]]]]:
    """The blocks that still have text and cite a claim, each with the evidence of each of its claims."""
    for block in blocks:
        if visible(block.body) and (cited := [claims[id] for id in block.own_claims if id in claims]):
            yield block, cited


def _strike(edits: HandEdits, cited: list[list[Evidence]], now: str) -> None:
    struck = [e for evidence in cited for e in evidence]
    edits.struck += struck
    edits.evidence |= {e.key: e._replace(rejected=now) for e in struck}


def _is_struck(page: Page, block: Block) -> bool:
    above = [b.name for b in page.blocks if b.level == 2 and b.line < block.line]
    is_whole = block.kind == "claim" or block.body.rstrip(" .").endswith("~~")
    return block.body.startswith("~~") and is_whole and above[-1:] != ["History"]


def _retyped(page: Page, e: Evidence, taken: list[Block]) -> Block | None:
    """The bullet that a person typed over a claim's whole line, mark and all."""
    start, lines = f"**{label_of(e.attribute, e.qualifier)}**", {block.line for block in taken}
    for block in page.blocks if is_labelled(e) else ():
        marker = BULLET.match(block.text) if block.kind == "other" and block.line not in lines else None
        if marker and block.text.startswith(start, marker.end()):
            body = block.text[marker.end() :].rstrip()
            return block._replace(lead=marker[0], body=body, extra=block.text[marker.end() + len(body) :], edited=True)
    return None


def _contradicted(block: Block, cited: list[list[Evidence]]) -> list[Evidence]:
    """Of the claims under a reworded sentence, those whose figures or names it lacks; if it lacks none, all."""
    for lacks in (foreign_numbers, foreign_names):
        if lost := [evidence for evidence in cited if lacks(f"So {evidence[0].value or evidence[0].text}", block.body)]:
            return [e for evidence in lost for e in evidence]
    return [e for evidence in cited for e in evidence]


def correction(markdown: str, evidence: list[Evidence], schema: Schema, now: str, person: str) -> Evidence:
    """What a person typed in place of the evidence."""
    old, typed = min(evidence, key=lambda e: e.date), squeeze(markdown)
    shown = visible(typed).replace("~~", "")
    remark = _REMARK.search(shown)
    text = squeeze(_REMARK.sub("", shown))
    attribute = qualifier = value = ""
    if label := _LABEL.match(text):
        attribute, qualifier = schema.attribute_name(label["attribute"]), label["qualifier"] or ""
        said = _LABEL.match(shown[: remark.start()]) if remark else label
        value = re.split(r", because\b", (said or label)["value"])[0].strip("*_ ")
        text = f"{label_of(attribute, qualifier)} {label['value']}"
    since = next(find_dates(remark["since"] or ""), None) if remark else None
    redated = since is not None and since.first_day() != old.date[:10]
    key = digest(PERSON, old.claim, text)
    # A remark that points at other claims or at a period is wikimem's, and would go stale in a person's wording.
    keep_as_typed = not remark or remark["since"] or not re.search(r"~~|against|\d to \d|out of date", typed)
    return Evidence(
        key=key, claim=key, source=PERSON, quote=text, text=text, typed=typed if keep_as_typed else "", by=person,
        date=since.first_day() if since and redated else old.date, dated="stated" if redated else old.dated,
        recorded=now, subject=old.subject, topic=old.topic, attribute=attribute, qualifier=qualifier, value=value,
        kind="state" if attribute else old.kind, negated=not attribute and is_negated(text),
        replaces=tuple(e.key for e in evidence),
    )  # fmt: skip
