"""Replaying a subject's evidence in date order, so that the order of ingestion cannot matter.

It compares no words. How two statements relate is a judge's verdict or a person's decision, stored with them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from wikimem._core.rules import Rules
from wikimem._core.schema import Schema
from wikimem._core.values import PERSON, Belief, Evidence, Status


class _Link(IntEnum):
    """Where a pair has several links, the first of these counts."""

    KEPT_APART = 0
    SAME = 1
    ENDS = 2  # a model saw that things have moved on
    CONTRADICTS = 3
    CONFLICTS = 4  # they cannot both hold, and only their dates can tell which does
    REPEATS = 5
    RESEMBLES = 6


_VERDICTS = {link.name.lower(): link for link in _Link}
_CLASHES = (_Link.ENDS, _Link.CONTRADICTS, _Link.CONFLICTS)


@dataclass(frozen=True, slots=True)
class Beliefs:
    claims: tuple[Belief, ...]
    unsure: tuple[tuple[Belief, Belief], ...]  # earlier, later


@dataclass(eq=False)
class _Period:
    """A claim while it is being replayed."""

    evidence: list[Evidence]
    maybe: bool
    number: int = 0  # in the order of their start
    attribute: str = ""
    ended: str = ""
    successor: "_Period | None" = None
    rejected: bool = False
    rivals: list["_Period"] = field(default_factory=list)
    held_against: list[tuple["_Period", str]] = field(default_factory=list)

    @property
    def start(self) -> str:
        return self.evidence[0].date


def known_at(evidence: Iterable[Evidence], when: str) -> list[Evidence]:
    """The evidence as it stood at a moment."""
    known = []
    for e in evidence:
        if e.recorded <= when:
            later = {name: "" for name in ("accepted", "rejected", "promoted") if getattr(e, name) > when}
            known.append(e._replace(**later, **({"until": "", "ended": ""} if e.ended > when else {})))  # type: ignore[arg-type]
    return known


def replay(evidence: Iterable[Evidence], title: str, rules: Rules) -> Beliefs:
    """`title` is the subject of all evidence that names none."""
    subjects: dict[str, list[Evidence]] = {}
    for e in evidence:
        subjects.setdefault(e.subject or title, []).append(_lapsed(e, rules))
    parts = [_Replay(subject, pieces, rules).run() for subject, pieces in subjects.items()]
    return Beliefs(tuple(c for part in parts for c in part.claims), tuple(p for part in parts for p in part.unsure))


def _lapsed(e: Evidence, rules: Rules) -> Evidence:
    """What a superseded document says ends with it, unless it is its own word that it is superseded."""
    day = "" if e.until or e.accepted or e.source == PERSON else rules.lapsed(e.source)
    if not day or (e.attribute == "status" and rules.source(e.source).replaced_by):
        return e
    return e._replace(until=max(day, e.date))


def backing(challenge: Sequence[Evidence], held: Sequence[Evidence], rules: Rules) -> str:
    """Why a challenger deserves to overturn a protected claim, or "" if it does not."""
    trusted = [e for e in challenge if rules.trust(e) != "low" and not e.until]
    if any(rules.trust(e) == "high" for e in trusted):
        return "a highly trusted source backs it"
    if len(rules.independent(trusted)) >= 2:
        return "two independent sources back it"
    if any(old.key in e.judged("announces") or e.key in old.judged("announces") for e in trusted for old in held):
        return "its source announces the change and names the old value"
    return ""


def replay_order(e: Evidence) -> tuple[object, ...]:
    decided = e.accepted or (e.recorded if e.source == PERSON else "")
    return (
        e.date,
        decided,
        e.recorded if e.judged("ends") else "",
        bool(e.was),
        e.changed,
        e.source,
        e.start_line,
        e.key,
    )


def _links(evidence: Sequence[Evidence], schema: Schema) -> dict[str, dict[str, _Link]]:
    """In both directions."""
    links: dict[str, dict[str, _Link]] = defaultdict(dict)
    # Builtin's conflict between two values lapses when the schema comes to allow many.
    of_many = {e.key: e.attribute for e in evidence if _is_one_of_many(e, schema)}
    for e in evidence:
        decided = ((_Link.KEPT_APART, e.beside), (_Link.SAME, e.same), (_Link.CONFLICTS, e.replaces))
        own = [(link, key) for link, keys in decided for key in keys]
        own += [
            (_VERDICTS[relation], key)
            for relation, key in e.verdicts
            if relation in _VERDICTS and not (relation == "conflicts" and of_many.get(e.key, 0) == of_many.get(key))
        ]
        for link, key in own:
            links[e.key][key] = links[key][e.key] = min(link, links[key].get(e.key, link))
    return links


def _is_one_of_many(e: Evidence, schema: Schema) -> bool:
    attribute = schema.attribute(e.attribute) if e.has_settled_attribute and not (e.negated or e.was) else None
    return attribute is not None and not attribute.one


class _Replay:
    def __init__(self, subject: str, evidence: list[Evidence], rules: Rules) -> None:
        self.subject, self.rules = subject, rules
        self.evidence = sorted(evidence, key=replay_order)
        self.links = _links(evidence, rules.schema)
        self.periods: list[_Period] = []
        self.homes: dict[str, _Period] = {}  # by the key of their evidence
        self.overruled_by: dict[str, _Period] = {}  # by the key of what a person corrected
        self.expiring: list[_Period] = []
        self.unsure: list[tuple[_Period, _Period]] = []

    def run(self) -> Beliefs:
        by_key = {e.key: e for e in self.evidence}
        heirs = {key: e for e in self.evidence if not e.rejected for key in e.replaces if key in by_key}
        void = _void_keys(self.evidence, heirs, by_key)
        self._play(void)
        self._file_void([e for e in self.evidence if e.key in void])
        self._link_successors(heirs)
        return self._beliefs()

    def _play(self, void: set[str]) -> None:
        """Takes each piece of evidence that is not void, in date order."""
        for e in (e for e in self.evidence if e.key not in void):
            self._expire(e.date)
            period = self._take(e)
            if e.source == PERSON:
                self.overruled_by |= {key: period for key in e.replaces if key in void}
        self._expire("9")

    def _link_successors(self, heirs: dict[str, Evidence]) -> None:
        """A claim that ended without a successor is succeeded by the claim whose evidence replaces its own."""
        for period in (period for period in self.periods if period.ended and not period.successor):
            period.successor = next((self.homes[heirs[e.key].key] for e in period.evidence if e.key in heirs), None)

    def _file_void(self, evidence: list[Evidence]) -> None:
        claims: dict[str, list[Evidence]] = {}
        for e in evidence:
            claims.setdefault(e.claim, []).append(e)
        for members in claims.values():
            self.periods.append(_Period(members, False, ended=members[0].date, rejected=bool(members[0].rejected)))
            self.homes |= {e.key: self.periods[-1] for e in members}

    def _expire(self, date: str) -> None:
        """Ends the claims that all their sources have dropped by `date`."""
        for period in self.expiring:
            if not period.ended and all("" < e.until <= date for e in period.evidence):
                self._end(period, max(e.until for e in period.evidence), None)

    @staticmethod
    def _end(period: _Period, date: str, successor: _Period | None) -> None:
        period.ended, period.successor = max(date, period.start), successor

    def _related(self, e: Evidence) -> dict[_Period, _Link]:
        """The live claims that `e` bears on, oldest first. A repetition counts as the same."""
        found: dict[_Period, _Link] = {}
        for key, link in self.links.get(e.key, {}).items():
            if key in self.overruled_by and link not in (_Link.KEPT_APART, _Link.RESEMBLES):
                period, link = self.overruled_by[key], _Link.CONFLICTS
            elif key in self.homes:
                period = self.homes[key]
                link = _Link.SAME if link is _Link.REPEATS or (e.source == PERSON and key in e.replaces) else link
            else:
                continue
            if not period.ended:
                found[period] = min(link, found.get(period, link))
        return dict(sorted(found.items(), key=lambda pair: pair[0].number))

    def _take(self, e: Evidence) -> _Period:
        maybe, related = self.rules.is_maybe(e), self._related(e)
        period = next((p for p, link in related.items() if link is _Link.SAME and p.maybe == maybe), None)
        if period:
            period.evidence.append(e)
        else:
            period = _Period([e], maybe, len(self.periods))
            self.periods.append(period)
            self.expiring += [period] if e.until else []
        self.homes[e.key] = period
        for other, link in related.items():
            adopted = link is _Link.SAME and not maybe and other.start < e.date
            if other.maybe and other is not period and (adopted or link is _Link.ENDS):
                self._end(other, e.date, period)
        if not maybe:
            self._challenge(period, e, {p: link for p, link in related.items() if p is not period and not p.maybe})
        return period

    def _challenge(self, period: _Period, e: Evidence, others: dict[_Period, _Link]) -> None:
        clashes = {p: link for p, link in others.items() if link in _CLASHES}
        self.unsure += [(p, period) for p, link in others.items() if link is _Link.RESEMBLES]
        # "Moved to X" could mean the office or the hosting. If the subject has both, only a person can tell.
        attributes = {p.evidence[0].attribute for p in clashes if p.evidence[0].has_settled_attribute}
        if len(attributes) > 1 and not (e.has_settled_attribute or e.replaces or e.reader):
            self.unsure += [(p, period) for p in clashes]
            return
        holds = [(p, reason) for p in clashes if (reason := self._held_by(p, period, e))]
        period.held_against = holds if holds or e.accepted or e.promoted else period.held_against
        for earlier, link in () if holds else clashes.items():
            self._settle(earlier, period, e, link)

    def _held_by(self, earlier: _Period, period: _Period, e: Evidence) -> str:
        """Why `e` cannot overturn the earlier claim, or ""."""
        if e.accepted or e.source == PERSON or earlier.held_against:
            return ""
        if any(old.source == PERSON and old.recorded < e.recorded for old in earlier.evidence):
            return "correction"
        if not self.rules.guards_against(e) or self.rules.type.policy == "attribute" or _is_task(earlier.evidence[0]):
            return ""
        if any(piece is not e and piece.date <= earlier.start for piece in period.evidence):
            return ""
        if self.rules.pinned:
            return "pin"
        return "" if e.promoted and backing(period.evidence, earlier.evidence, self.rules) else "protection"

    def _settle(self, earlier: _Period, period: _Period, e: Evidence, link: _Link) -> None:
        if any(held is period for held, _ in earlier.held_against) and not e.accepted:
            return  # Dissent is kept, so that it can build up.
        came_later = all(old.recorded > e.recorded and not old.accepted for old in earlier.evidence)
        if e.source == PERSON and earlier.start == e.date and came_later:
            earlier.held_against.append((period, "correction"))
            return
        outcome = "ends" if e.accepted or e.source == PERSON else self._outcome(earlier, e, link)
        if outcome == "unsure":
            self.unsure.append((earlier, period))
        elif outcome == "disputed" and earlier not in period.rivals:
            earlier.rivals.append(period)
            period.rivals.append(earlier)
        elif outcome == "ends":
            if earlier.evidence[0].has_settled_attribute and period.evidence[0].guess and e.guess == "cue":
                period.attribute = earlier.evidence[0].attribute
            period.attribute = period.attribute or earlier.attribute
            self._end(earlier, period.start if period.start > earlier.evidence[-1].date else e.date, period)

    def _outcome(self, earlier: _Period, e: Evidence, link: _Link) -> str:
        """Of a clash that nobody has decided: "ends", "disputed" or "unsure"."""
        last = earlier.evidence[-1]
        revised = any(old.key in e.replaces and old.until for old in earlier.evidence)
        tied = last.date == e.date and not e.was and not revised
        side_by_side = self.rules.type.policy == "attribute" and last.source != e.source and not _is_task(last)
        if side_by_side or link is _Link.CONTRADICTS:
            return "disputed"
        if not revised and (e.dated == "unknown" or (last.dated == "unknown" and tied)):
            return "unsure"
        if not tied or link is _Link.ENDS:
            return "ends"
        if last.source != e.source:
            return "disputed"
        return "ends" if e.changed else "unsure"

    def _beliefs(self) -> Beliefs:
        ids = self._ids()
        pairs = dict.fromkeys((a, b) for a, b in self.unsure if not a.ended and not b.ended)
        suspects: dict[_Period, list[Evidence]] = defaultdict(list)
        for earlier, later in pairs:
            suspects[earlier].append(later.evidence[0]._replace(claim=ids[later]))
        claims = {period: self._belief(period, ids, suspects.get(period, [])) for period in self.periods}
        return Beliefs(tuple(claims.values()), tuple((claims[a], claims[b]) for a, b in pairs))

    def _belief(self, period: _Period, ids: dict[_Period, str], suspects: list[Evidence]) -> Belief:
        held = [(p, reason) for p, reason in period.held_against if not p.ended]
        rivals = [p for p in period.rivals if not p.ended] + [p for p, _ in held]
        status = self._status(period, is_disputed=bool(rivals))
        evidence = tuple(e if e.claim == ids[period] else e._replace(claim=ids[period]) for e in period.evidence)
        wording = max(evidence, key=_authority) if len(evidence) > 1 else evidence[0]
        return Belief(
            id=ids[period],
            subject=self.subject,
            evidence=evidence,
            wording=wording,
            attribute=period.attribute if wording.guess else wording.attribute,
            status=status,
            valid_from=period.start,
            valid_to=period.ended,
            superseded_by=ids[period.successor] if period.successor else "",
            rivals=tuple(ids[p] for p in rivals) if status == "disputed" else (),
            held_by=held[0][1] if held and status == "disputed" else "",
            doubts=self._doubts(period, suspects) if status == "current" else (),
        )

    def _status(self, period: _Period, *, is_disputed: bool) -> Status:
        """Today's. A claim stays current until the day of the change that will end it."""
        if period.rejected:
            return "rejected"
        ends_later = period.ended[:10] > max(self.rules.today, period.start[:10])
        is_awaited = period.successor is not None and any(map(self.rules.is_ahead, period.successor.evidence))
        if period.ended and not (ends_later and is_awaited):
            return "superseded"
        if is_disputed:
            return "disputed"
        return "upcoming" if self.rules.is_ahead(period.evidence[0]) else "current"

    def _doubts(self, period: _Period, suspects: list[Evidence]) -> tuple[Evidence, ...]:
        """Those that are newer than the claim's last confirmation, the newest first."""
        linked = [*suspects, *(other for e in period.evidence for other in self.rules.doubts.get(e.key, ()))]
        if not linked:
            return ()
        confirmed = max(
            (e.accepted or (e.recorded if e.source == PERSON else e.date), e.recorded) for e in period.evidence
        )
        newer = {
            other.claim: other
            for other in sorted(linked, key=replay_order, reverse=True)
            if (other.date, other.recorded) > confirmed
            and not (other.rejected or other.until)
            and not any(other.key in e.beside or e.key in other.beside for e in period.evidence)
        }
        return tuple(newer.values())

    def _ids(self) -> dict[_Period, str]:
        """A claim keeps the id that its oldest record was filed under. One that has split off takes a key."""
        ids: dict[_Period, str] = {}
        taken: set[str] = set()
        filed = sorted(
            ((e, p) for p in self.periods for e in p.evidence), key=lambda x: (x[0].recorded, x[0].key != x[0].claim)
        )
        for name in ("claim", "key"):
            for e, period in filed:
                if period not in ids and getattr(e, name) not in taken:
                    ids[period] = getattr(e, name)
                    taken.add(ids[period])
        return {period: ids.get(period) or period.evidence[0].key[::-1] for period in self.periods}


def _void_keys(evidence: list[Evidence], heirs: dict[str, Evidence], by_key: dict[str, Evidence]) -> set[str]:
    """What a person corrected, or a source took back for the same date, was never true and acts on nothing."""
    corrected = {key for key, heir in heirs.items() if heir.source == PERSON and not _restates(heir, by_key[key])}
    return corrected | {e.key for e in evidence if e.rejected or "" < e.until <= e.date}


def _restates(correction: Evidence, old: Evidence) -> bool:
    """Whether a hand edit only changed the wording."""
    same = old.key in correction.judged("repeats") or correction.key in old.judged("repeats")
    return same and correction.date <= old.date


def _is_task(e: Evidence) -> bool:
    """Whether it is something to do or to settle, which is meant to end."""
    return e.value == "open" or e.nature == "action"


def _authority(e: Evidence) -> tuple[object, ...]:
    """The evidence with the most gives its claim the wording."""
    return e.recorded if e.source == PERSON else "", not e.until, e.has_settled_attribute, len(e.value)
