"""The lines that code generates for a page: what a source is, which records discuss a thing, and where to read on."""

import re
from collections.abc import Iterable, Set

from wikimem._core.markup import escape, escape_inline, link
from wikimem._core.values import Belief, Source
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.pages.bullets import is_deciding
from wikimem._store.pages.editor import Line

_AROUND_A_DECISION = re.compile(r"(?i)context|status|consequence|background|motivation|introduction|option|problem")
_LISTED, _LEAD_LENGTH, _MOST_PARTS = 12, 260, 400
_STATES = {
    "waiting": " It is waiting to be compiled.",
    "copy": " It is a copy of another source, and adds no evidence.",
    "derived": " It was written by wikimem, and adds no evidence.",
    "retracted": " **It is retracted.**",
}


def page_of_document(draft: Draft, source: Source) -> tuple[str, str]:
    """The title and path of a record's own page, or else of the source's page."""
    home = (
        next((h for h in draft.pages.directory.exact(source.record) if not h.parked), None) if source.record else None
    )
    return (home.title, home.path) if home else (source.title, source.page or source.path)


def _lead_claims(claims: Iterable[Belief]) -> list[Belief]:
    """What a record decided, or else the first thing that a source says."""
    current = [c for c in claims if c.status == "current" and not c.wording.text.endswith(":")]
    current.sort(key=lambda c: c.wording.start_line)
    deciding = [c for c in current if is_deciding(c.wording) or c.wording.nature == "decision"]
    chosen = [c for c in deciding if re.search(r"\b(?:chosen|chose|decided (?:to|on))\b", c.wording.text)]
    lead = chosen[:1] or deciding[:1] or current[:1]
    for claim in deciding[1:3] if not chosen else ():
        if sum(len(c.wording.text) for c in (*lead, claim)) > _LEAD_LENGTH:
            break
        lead.append(claim)
    return lead


def _in_a_row(claims: Iterable[Belief]) -> str:
    return escape(" ".join(c.wording.text + ("" if c.wording.text.endswith(".") else ".") for c in claims))


def record_lines(draft: Draft, page: PageDraft) -> list[Line]:
    """For a thing that builtin found in several records: what each of them decided, in date order."""
    sources = {e.source: draft.sources.get(e.source) for e in page.evidence.values() if not e.reader}
    quotes = {e.quote for e in page.evidence.values()}
    records = sorted((s for s in sources.values() if s.record), key=lambda s: (s.date, s.id))
    return [_record_line(draft, page, record, quotes) for record in records[-_LISTED:]]


def _record_line(draft: Draft, page: PageDraft, record: Source, quotes: set[str]) -> Line:
    """Leaves out the `quotes`, which the page has already."""
    title, path = page_of_document(draft, record)
    lead = [c for c in _lead_claims(_decision_claims(draft, record, path)) if c.wording.quote not in quotes]
    standing = "superseded" if draft.sources.succession(record).replaced_by else record.standing.lower()
    when = f"{record.date[:10]}, " if record.dated == "stated" else ""
    line = f"{link(title, page.path, path)} ({when}{escape_inline(standing)})"
    return Line(f"{line}: {_in_a_row(lead)}" if lead else line, tuple(c.id for c in lead), "- ")


def _decision_claims(draft: Draft, record: Source, path: str) -> list[Belief]:
    """The claims that say what a record decided, from its page at `path`."""
    pages = (own for own in draft.pages.having("cites", record.id) if own.path == path)
    every = [c for own in pages for c in draft.pages.beliefs(own).claims]
    if deciding := [c for c in every if is_deciding(c.wording)]:
        return deciding
    # Subheadings hide the heading above them. What stands between the context and the consequences is the decision.
    return [c for c in every if c.wording.topic and not _AROUND_A_DECISION.search(c.wording.topic)]


def about_record(page: PageDraft, record: Source) -> list[Line]:
    when = f" of {record.date[:10]}" if record.dated == "stated" else ""
    return [Line(f"From the {link(f'record{when}', page.path, record.path)}.")]


def about_source(draft: Draft, page: PageDraft, source: Source) -> list[Line]:
    dated = f"dated {source.date[:10]}" if source.dated == "stated" else f"undated, recorded {source.recorded[:10]}"
    trust = source.trust or draft.schema.trust_of(source.path)
    by = f", by {escape_inline(source.author)}" if source.author else ""
    return [
        Line(f"{link(source.path, page.path, source.path)}{by}, {dated}, {trust} trust.{_STATES.get(source.state, '')}")
    ]


def fed_by_source(draft: Draft, page: PageDraft, source: Source, *, has_summary: bool) -> list[Line]:
    """The pages that it fed. Without a summary, each comes with the main thing that it says there."""
    lines = []
    fed = [other for other in draft.pages.having("cites", source.id) if other is not page]
    for other in fed[:_LISTED]:
        claims = [c for c in draft.pages.beliefs(other).claims if any(e.source == source.id for e in c.evidence)]
        lead = [] if has_summary else _lead_claims(c for c in claims if c.wording.source == source.id)[:1]
        name = link(other.title, page.path, other.path)
        lines += (
            [Line(f"{name}: {_in_a_row(lead)}" if lead else name, tuple(c.id for c in lead), "- ")] if claims else []
        )
    return lines + ([Line(f"and {len(fed) - _LISTED} more pages", lead="- ")] if len(fed) > _LISTED else [])


def part_lines(draft: Draft, page: PageDraft) -> list[Line]:
    parts = [part for part in draft.pages.parts_of(page) if part.evidence]
    names = (link(part.title.removeprefix(f"{page.title}: "), page.path, part.path) for part in parts[:_MOST_PARTS])
    more = (
        [Line(f"and {len(parts) - _MOST_PARTS} more, which the index lists", lead="- ")]
        if len(parts) > _MOST_PARTS
        else []
    )
    return [*(Line(name, lead="- ") for name in names), *more]


def links_to(draft: Draft, page: PageDraft, titles: Iterable[str], linked: Set[str] = frozenset()) -> list[str]:
    """To those of the pages that exist, and whose paths are not `linked` already."""
    homes = (home for title in titles if title for home in draft.pages.directory.exact(title)[:1])
    return list(
        dict.fromkeys(
            link(h.title, page.path, h.path) for h in homes if not h.parked and h.path not in {page.path, *linked}
        )
    )
