"""How a claim reads as a bullet."""

from collections.abc import Callable, Mapping

from wikimem._core.markup import escape_inline, guard_start, link
from wikimem._core.values import PERSON, Belief, Evidence
from wikimem._store.pages.editor import DISPUTED, FACTS, HISTORY, Bullet, topic_heading
from wikimem._store.pages.footnotes import label_of

# Escapes plain text, and links the names in it.
Linker = Callable[[str], str]
_HELD = {
    "protection": "held back: the page is protected",
    "pin": "held back: the page is pinned",
    "correction": "against a person's correction",
}


def is_labelled(e: Evidence) -> bool:
    return bool(e.attribute) and e.text.startswith(label_of(e.attribute, e.qualifier))


def is_deciding(e: Evidence) -> bool:
    """Whether it comes from the part of a record that says what was decided."""
    return e.topic.lower().partition(":")[0] in ("decision", "decision outcome", "proposal", "abstract")


def _wording(e: Evidence, linker: Linker) -> str:
    if not is_labelled(e):
        return guard_start(linker(e.text))
    label = label_of(e.attribute, e.qualifier)
    return f"**{escape_inline(label)}** {linker(e.text[len(label) :].strip())}"


def _pointer(page: str, other: Belief) -> str:
    e = other.wording
    return link(e.value if e.value and not e.negated else "this claim", page, page, other.id)


def write_bullet(page: str, claim: Belief, others: Mapping[str, Belief], linker: Linker, remark: str = "") -> Bullet:
    """`remark` is plain text that a reader needs beside the claim, such as who says it."""
    e, start = claim.wording, claim.valid_from[:10]
    marks = "".join(f"[^{source}]" for source in dict.fromkeys(piece.source for piece in claim.evidence))
    if claim.status == "current" and e.source == PERSON and e.typed:
        return Bullet(claim.id, topic_heading(e.topic), e.typed + marks)
    text, notes = _wording(e, linker), [escape_inline(remark)] if remark else []
    if e.subject and not e.text.startswith(e.subject) and claim.status != "current":
        notes.append(escape_inline(e.subject))
    if claim.status in ("superseded", "rejected"):
        end = claim.valid_to[:10]
        period = "rejected" if claim.status == "rejected" else f"{start} to {end}" if end > start else start
        successor = others.get(claim.superseded_by)
        if successor:
            verb = "corrected to" if successor.wording.source == PERSON else "superseded by"
            fate = f", {verb} {_pointer(page, successor)}"
        else:
            fate = ", changed or removed in its source" if claim.status == "superseded" else ""
        return Bullet(claim.id, HISTORY, f"~~{text}~~ ({'; '.join([period, *notes])}){fate}{marks}")
    stated = claim.evidence[0].dated == "stated"
    if claim.status == "disputed":
        against = [f"against {_pointer(page, others[rival])}" for rival in claim.rivals[:3] if rival in others]
        notes = [start, *notes, *against, *([_HELD[claim.held_by]] if claim.held_by else [])]
    elif e.kind == "state" and is_labelled(e):
        notes.insert(0, f"{'since' if stated else 'noted'} {start}")
    elif (e.kind == "event" or e.was or e.guess == "cue" or e.negated and e.changed) and stated and not e.topic:
        notes.insert(0, start)
    section = DISPUTED if claim.status == "disputed" else topic_heading(e.subject or e.topic or FACTS)
    return Bullet(claim.id, section, f"{text} ({'; '.join(notes)}){marks}" if notes else text + marks)
