"""The generated lines of a page: the model's prose, kept only while its claims hold, and what code writes."""

import re
from collections.abc import Iterable

from wikimem._core.markup import escape_inline, guard_start, link, visible
from wikimem._core.rules import is_proposal
from wikimem._core.values import Belief, Source
from wikimem._store.draft.draft import Draft
from wikimem._store.draft.sheet import Sheet
from wikimem._store.pages.bullets import is_deciding, is_labelled
from wikimem._store.pages.editor import Line

_ELSEWHERE = "↗"
_AROUND_A_DECISION = re.compile(r"(?i)context|status|consequence|background|motivation|introduction|option|problem")
_LISTED, _LEAD_LENGTH = 12, 260


def model_lines(draft: Draft, sheet: Sheet, slot: str) -> list[Line]:
    """Each sentence with fresh links and citations. One whose claim is no longer current is left out."""
    stored = [b for b in sheet.page.blocks if b.kind == "generated" and b.name == slot]
    if slot in sheet.prose and not any(block.edited for block in stored):
        sentences = sheet.prose[slot]
    else:
        sentences = [Line(visible(b.body).rstrip(_ELSEWHERE + " "), b.rests) for b in stored if not b.edited]
    own = {claim.id: (sheet, claim) for claim in draft.beliefs(sheet).claims}
    lines = []
    for sentence in sentences:
        found = [own.get(id) or draft.claim(id) for id in sentence.rests]
        claims = [pair for pair in found if pair and pair[1].status == "current"]
        if claims and len(claims) == len(found):
            marks = dict.fromkeys(f"[^{claim.wording.source}]" for home, claim in claims if home is sheet)
            away = {
                home.path: f" {link(_ELSEWHERE, sheet.path, home.path, claim.id)}"
                for home, claim in claims
                if home is not sheet
            }
            text = guard_start(draft.directory.linked(sheet.path, sentence.body))
            lines.append(Line("".join([text, *marks, *away.values()]), sentence.rests))
    return lines


def page_of_document(draft: Draft, source: Source) -> tuple[str, str]:
    """The title and path of a record's own page, or else of the source's page."""
    home = next((h for h in draft.directory.exact(source.record) if not h.parked), None) if source.record else None
    return (home.title, home.path) if home else (source.title, source.page or source.path)


def lead_claims(sheet: Sheet, claims: Iterable[Belief]) -> list[Belief]:
    """What a record decided, or else the first thing that a source says."""
    place = {key: n for n, key in enumerate(sheet.evidence)}
    current = [c for c in claims if c.status == "current" and not c.wording.text.endswith(":")]
    current.sort(key=lambda c: (c.wording.start_line, place[c.wording.key]))
    deciding = [c for c in current if is_deciding(c.wording)]
    chosen = [c for c in deciding if re.search(r"\b(?:chosen|chose|decided (?:to|on))\b", c.wording.text)]
    lead = chosen[:1] or deciding[:1] or current[:1]
    for claim in deciding[1:3] if not chosen else ():
        if sum(len(c.wording.text) for c in (*lead, claim)) > _LEAD_LENGTH:
            break
        lead.append(claim)
    return lead


def _decision(draft: Draft, page: str, sheet: Sheet) -> Line | None:
    every = draft.beliefs(sheet).claims
    # Subheadings hide the heading above them. What stands between the context and the consequences is the decision.
    between = [c for c in every if c.wording.topic and not _AROUND_A_DECISION.search(c.wording.topic)]
    lead = lead_claims(sheet, [c for c in every if is_deciding(c.wording)] or between)
    text = " ".join(c.wording.text + ("" if c.wording.text.endswith(".") else ".") for c in lead)
    return Line(draft.directory.linked(page, text), tuple(c.id for c in lead)) if lead else None


def record_lines(draft: Draft, sheet: Sheet) -> list[Line]:
    """For a thing that records discuss: what each of them decided, in date order."""
    sources = {e.source: draft.source(e.source) for e in sheet.evidence.values()}
    lines = []
    for record in sorted((s for s in sources.values() if s.record), key=lambda s: (s.date, s.id))[-_LISTED:]:
        title, path = page_of_document(draft, record)
        own = next((other for other in draft.having("cites", record.id) if other.path == path), None)
        decided = _decision(draft, sheet.path, own) if own else None
        standing = "superseded" if draft.succession(record).replaced_by else record.standing.lower()
        when = f"{record.date[:10]}, " if record.dated == "stated" else ""
        line = f"- {link(title, sheet.path, path)} ({when}{escape_inline(standing)})"
        lines.append(Line(f"{line}: {decided.body}", decided.rests) if decided else Line(line))
    return lines


def about_subject(draft: Draft, sheet: Sheet, record: Source | None, *, has_opening: bool) -> list[Line]:
    claims = [claim for claim in draft.beliefs(sheet).claims if claim.status == "current"]
    if record:
        decided = _decision(draft, sheet.path, sheet)
        verb = "Proposed" if is_proposal(record, draft.schema) else "Decided"
        when = f" ({record.date[:10]})" if record.dated == "stated" else ""
        return [Line(f"**{verb}{when}:** {decided.body}[^{record.id}]", decided.rests)] if decided else []
    single = [a.name for a in draft.schema.attributes if a.one]
    facts = [c for c in claims if c.attribute in single and is_labelled(c.wording) and not c.wording.qualifier]
    facts = sorted(facts, key=lambda claim: single.index(claim.attribute))[:4]
    if has_opening or len(facts) < 2:
        return []
    first, *others = (claim.wording for claim in facts)
    said = [
        f"The {first.attribute} of {sheet.title} is {first.value}",
        *(f"the {e.attribute} is {e.value}" for e in others),
    ]
    text = f"{', '.join(said[:-1])} and {said[-1]}."
    return [Line(draft.directory.linked(sheet.path, text), tuple(claim.id for claim in facts))]


def about_source(draft: Draft, sheet: Sheet, source: Source) -> tuple[list[Line], list[Line]]:
    """What a source is, and the claims that it fed."""
    dated = f"dated {source.date[:10]}" if source.dated == "stated" else f"undated, recorded {source.recorded[:10]}"
    trust = source.trust or draft.schema.trust_of(source.path)
    by = f", by {escape_inline(source.author)}" if source.author else ""
    state = {
        "waiting": " It is waiting to be compiled.",
        "copy": " It is a copy of another source, and adds no evidence.",
        "derived": " It was written by wikimem, and adds no evidence.",
        "retracted": " **It is retracted.**",
    }.get(source.state, "")
    about = [Line(f"{link(source.path, sheet.path, source.path)}{by}, {dated}, {trust} trust.{state}")]
    fed, leads = [], []
    for other in draft.having("cites", source.id):
        claims = [c for c in draft.beliefs(other).claims if any(e.source == source.id for e in c.evidence)]
        if other is not sheet:
            leads += lead_claims(other, (c for c in claims if c.wording.source == source.id))[:1]
        if claims and other is not sheet:
            links = ", ".join(link(claim.id, sheet.path, other.path, claim.id) for claim in claims[:_LISTED])
            more = f" and {len(claims) - _LISTED} more" if len(claims) > _LISTED else ""
            fed.append(Line(f"- {link(other.title, sheet.path, other.path)}: {links}{more}"))
    if lead := min(leads, key=lambda c: (not is_deciding(c.wording), c.wording.start_line), default=None):
        about.append(Line(f"Its lead claim: {escape_inline(lead.wording.text)}", (lead.id,)))
    return about, fed
