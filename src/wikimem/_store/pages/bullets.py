"""How a claim reads when code words it: as a bullet, and as a footnote."""

from collections.abc import Callable, Mapping

from wikimem._core.markup import escape, escape_inline, link
from wikimem._core.rules import is_proposal
from wikimem._core.schema import Schema
from wikimem._core.values import PERSON, Belief, Evidence, Source, is_labelled, label_of
from wikimem._store.pages.editor import COMING, DISPUTED, FACTS, HISTORY, Bullet, topic_heading

_HELD = {
    "protection": "held back: the page is protected",
    "pin": "held back: the page is pinned",
    "correction": "against a person's correction",
}
_SECTIONS = {"decision": "Decisions", "action": "Actions", "proposal": "Proposals", "question": "Open questions"}
_SOURCES_QUOTED, _WORDS_SHOWN, _HEADING_LENGTH = 3, 160, 80


def is_deciding(e: Evidence) -> bool:
    """Whether it comes from the part of a record that says what was decided."""
    return e.topic.lower().partition(":")[0] in ("decision", "decision outcome", "proposal", "abstract")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + "…"


def section_of(e: Evidence) -> str:
    """A sentence that stays as its source has it needs the bullet that it stood under to be understood."""
    under = shortened(e.context.rpartition(" › ")[2].partition(" (")[0].rstrip(":. "), _HEADING_LENGTH)
    as_in_source = e.text in e.quote or not e.reader
    own = under if as_in_source and e.context and e.topic != "Actions" and not is_labelled(e) else ""
    return topic_heading(e.subject or own or (_SECTIONS.get(e.nature, FACTS) if e.reader else e.topic))


def _wording(claim: Belief) -> str:
    e = claim.wording
    if is_labelled(e):
        label = label_of(e.attribute, e.qualifier)
        return f"**{escape_inline(label)}** {escape_inline(e.text[len(label) :].strip())}"
    is_quoted = e.speaker and e.speaker != claim.subject and e.text in e.quote
    return escape(f"{e.speaker}: {e.text}" if is_quoted else e.text)


def _in_short(e: Evidence) -> str:
    return escape_inline(e.value if e.value and is_labelled(e) else f"“{shortened(e.text, _WORDS_SHOWN)}”")


def write_bullet(claim: Belief, others: Mapping[str, Belief], remark: str = "") -> Bullet:
    """`remark` is plain text that a reader needs beside the claim, such as who says it."""
    e = claim.wording
    if claim.status == "current" and e.source == PERSON and e.typed and not claim.doubts:
        return Bullet(topic_heading(e.topic), e.typed, (claim.id,), typed=True)
    notes = [escape_inline(remark)] if remark else []
    if e.subject and not e.text.startswith(e.subject) and claim.status != "current":
        notes.append(escape_inline(e.subject))
    if claim.status in ("superseded", "rejected"):
        return _retired(claim, others.get(claim.superseded_by), notes)
    section, pointers, notes = _placed(claim, others, notes)
    text = f"{_wording(claim)} ({'; '.join(notes)})" if notes else _wording(claim)
    return Bullet(section, text, (claim.id, *pointers))


def _placed(claim: Belief, others: Mapping[str, Belief], notes: list[str]) -> tuple[str, list[str], list[str]]:
    """For a claim that is not retired: its section, the ids of the claims that it points to, and all its notes."""
    start = claim.valid_from[:10]
    if claim.status == "disputed":
        rivals = [rival for rival in claim.rivals[:3] if rival in others]
        against = (f"against {_in_short(others[rival].wording)}" for rival in rivals)
        return DISPUTED, rivals, [start, *notes, *against, *([_HELD[claim.held_by]] if claim.held_by else [])]
    if claim.status == "upcoming":
        return COMING, [], [f"from {start}", *notes]
    section = section_of(claim.wording)
    if claim.doubts:
        newer = claim.doubts[0]
        return section, [newer.claim], [f"may be out of date, see {newer.date[:10]}: {_in_short(newer)}", *notes]
    when = _date_note(claim)
    return section, [], notes if when is None else [when, *notes]


def _date_note(claim: Belief) -> str | None:
    """None for a claim that is shown without its date."""
    e, start, stated = claim.wording, claim.valid_from[:10], claim.evidence[0].dated == "stated"
    if e.kind == "state" and is_labelled(e):
        return f"{'since' if stated else 'noted'} {start}"
    return start if stated and (e.nature or (_tells_of_a_change(e) and not e.topic)) else None


def _tells_of_a_change(e: Evidence) -> bool:
    return bool(e.kind == "event" or e.was or e.guess == "cue" or (e.negated and e.changed))


def _retired(claim: Belief, successor: Belief | None, notes: list[str]) -> Bullet:
    start, end = claim.valid_from[:10], claim.valid_to[:10]
    period = "rejected" if claim.status == "rejected" else f"{start} to {end}" if end > start else start
    if successor and is_labelled(successor.wording):
        verb = "corrected to" if successor.wording.source == PERSON else "superseded by"
        fate = f", {verb} {_in_short(successor.wording)}"
    elif not successor and claim.status == "superseded":
        fate = ", changed or removed in its source" if claim.wording.ended else ", since its document is superseded"
    else:
        fate = ""
    text = f"~~{_wording(claim)}~~ ({'; '.join([period, *notes])}){fate}"
    return Bullet(HISTORY, text, (claim.id, successor.id) if successor else (claim.id,))


def write_footnote(page: str, claim: Belief, source_of: Callable[[str], Source], schema: Schema) -> str:
    """The quotes behind its wording, and those of the latest other sources."""
    others = [e for e in reversed(claim.evidence) if e.key != claim.wording.key]
    cited = [_citation(page, e, source_of(e.source), schema) for e in (claim.wording, *others[: _SOURCES_QUOTED - 1])]
    more = len(claim.evidence) - len(cited)
    return "; ".join(cited) + (f"; and {more} more" if more else "")


def _citation(page: str, e: Evidence, source: Source, schema: Schema) -> str:
    if e.source == PERSON:
        return f"{link('Corrected', page, source.path)} by {escape_inline(e.by)}, {e.recorded[:10]}"
    is_latest = e.version == source.version
    where = [link(source.title, page, source.path_of(e.version) if not source.converted else source.path)]
    where += [] if is_latest else ["an earlier version"]
    where += (
        [source.date[:10]] if is_latest and source.dated == "stated" and source.date[:10] not in source.title else []
    )
    where += [escape_inline(source.standing.lower())] if is_proposal(source, schema) else []
    where.append(f"page {escape_inline(e.page)}" if e.page else f"line {e.start_line}")
    if e.context and e.reader:
        path = " › ".join(shortened(part, _HEADING_LENGTH) for part in e.context.split(" › "))
        where.append(f"on “{escape_inline(path)}”")
    said = (f"{f'{escape_inline(who)}: ' if who else ''}“{escape_inline(words)}”" for who, words in e.quotes_by_speaker)
    return f"{', '.join(where)}: {' '.join(said)}"
