"""Reading what a person did to a page's claims. The checksums show it, so no history is needed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from wikimem._core.markup import visible
from wikimem._core.schema import Schema
from wikimem._core.text.dates import find_dates
from wikimem._core.text.words import is_negated, squeeze
from wikimem._core.values import PERSON, Evidence, digest
from wikimem._store.pages.bullets import is_labelled
from wikimem._store.pages.footnotes import label_of
from wikimem._store.pages.page import BULLET, Block, Page

_REMARK = re.compile(
    r" \((?:(?:since|noted) (?P<since>\d{4}-\d\d-\d\d)|\d{4}-\d\d-\d\d"
    r"|rejected|proposed|according to|from a superseded)"
    r"(?:[^()]|\([^()]*\))*\)(?:, (?:superseded by|corrected to|changed or removed) .*)?"
)
_LABEL = re.compile(
    r"(?:\*\*|__)(?P<attribute>[^*()]+?)(?: \((?P<qualifier>[^*]+)\))?(?::(?:\*\*|__)|\*\*:) *(?P<value>.+)"
)


@dataclass(frozen=True, slots=True)
class HandEdits:
    evidence: tuple[Evidence, ...]  # with the edits applied
    deleted: tuple[Evidence, ...] = ()
    corrections: tuple[tuple[int, Evidence], ...] = ()  # each with its line
    struck: tuple[Evidence, ...] = ()


def has_edits(page: Page) -> bool:
    return any(e.claim not in page.bullets or page.bullets[e.claim].edited for e in page.evidence)


def read_edits(page: Page, schema: Schema, now: str, person: Callable[[], str] = str) -> HandEdits:
    if not has_edits(page):
        return HandEdits(page.evidence)
    claims: dict[str, list[Evidence]] = {}
    for e in page.evidence:
        claims.setdefault(e.claim, []).append(e)
    kept: list[Evidence] = []
    deleted: list[Evidence] = []
    struck: list[Evidence] = []
    corrections: list[tuple[int, Evidence]] = []
    for claim, evidence in claims.items():
        block = page.bullets.get(claim) or _retyped(page, evidence[0], {line for line, _ in corrections})
        if block is None or not visible(block.body):
            deleted += evidence
        elif not block.edited:
            kept += evidence
        elif block.body.startswith("~~") and not _in_history(page, block):
            struck += evidence
            kept += [e._replace(rejected=now) for e in evidence]
        else:
            correction = _correction(block, evidence, schema, now, person())
            corrections.append((block.line, correction))
            kept += [*evidence, correction]
    return HandEdits(tuple(kept), tuple(deleted), tuple(corrections), tuple(struck))


def _in_history(page: Page, block: Block) -> bool:
    above = [b.name for b in page.blocks if b.level == 2 and b.line < block.line]
    return above[-1:] == ["History"]


def _retyped(page: Page, e: Evidence, taken: set[int]) -> Block | None:
    """The bullet that a person typed over a claim's whole line, anchor and all."""
    start = f"**{label_of(e.attribute, e.qualifier)}**"
    for block in page.blocks if is_labelled(e) else ():
        if (
            block.kind == "other"
            and BULLET.match(block.text)
            and block.text[2:].startswith(start)
            and block.line not in taken
        ):
            return block._replace(body=block.text[2:], edited=True)
    return None


def _correction(block: Block, evidence: list[Evidence], schema: Schema, now: str, person: str) -> Evidence:
    old = min(evidence, key=lambda e: e.date)
    typed = squeeze(re.sub("|".join(re.escape(f"[^{e.source}]") for e in evidence), "", block.body))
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
    key = digest(PERSON, block.name or old.claim, text)
    # A remark that points at other claims or at a period is wikimem's, and would go stale in a person's wording.
    keep_as_typed = not remark or remark["since"] or not re.search(r"~~|against|\d to \d", typed)
    return Evidence(
        key=key, claim=key, source=PERSON, quote=text, text=text, typed=typed if keep_as_typed else "", by=person,
        date=since.first_day() if since and redated else old.date, dated="stated" if redated else old.dated,
        recorded=now, subject=old.subject, topic=old.topic, attribute=attribute, qualifier=qualifier, value=value,
        kind="state" if attribute else old.kind, negated=not attribute and is_negated(text),
        replaces=tuple(e.key for e in evidence),
    )  # fmt: skip
