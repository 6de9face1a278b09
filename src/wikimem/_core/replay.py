"""Replaying a subject's evidence in date order, so that the order of ingestion cannot matter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from wikimem._core.candidates import Candidates
from wikimem._core.compare import Relation, Shape, relate, shape_of
from wikimem._core.rules import Rules
from wikimem._core.text.values import same_token, tokens
from wikimem._core.text.words import STOP
from wikimem._core.values import PERSON, Belief, Evidence, Status

# Up to this many statements, comparing every pair is the quicker way.
_FEW = 30


@dataclass(frozen=True, slots=True)
class Beliefs:
    claims: tuple[Belief, ...]
    unsure: tuple[tuple[Belief, Belief], ...]  # earlier, later


@dataclass(eq=False)
class _Period:
    """A claim while it is being replayed."""

    shapes: list[Shape]
    maybe: bool
    number: int = 0  # in the order of their start
    attribute: str = ""
    ended: str = ""
    successor: "_Period | None" = None
    rejected: bool = False
    rivals: list["_Period"] = field(default_factory=list)
    held_against: list[tuple["_Period", str]] = field(default_factory=list)
    overruled: list[Shape] = field(default_factory=list)  # what a correction corrected

    @property
    def evidence(self) -> list[Evidence]:
        return [shape.evidence for shape in self.shapes]

    @property
    def start(self) -> str:
        return self.shapes[0].evidence.date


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
        subjects.setdefault(e.subject or title, []).append(e)
    parts = [_Replay(subject, pieces, rules).run() for subject, pieces in subjects.items()]
    return Beliefs(tuple(c for part in parts for c in part.claims), tuple(p for part in parts for p in part.unsure))


def backing(challenge: Sequence[Evidence], held: Evidence, rules: Rules) -> str:
    """Why a challenger deserves to overturn a protected claim, or "" if it does not."""
    trusted = [e for e in challenge if rules.trust(e) != "low" and not e.until]
    if any(rules.trust(e) == "high" for e in trusted):
        return "a highly trusted source backs it"
    if len(rules.independent(trusted)) >= 2:
        return "two independent sources back it"
    old = [token for token in tokens(held.value) if token not in STOP]
    for e in trusted:
        # The old value may be given in short: by a first name, or as a day with no year.
        said = tokens(e.quote.replace(e.value, "", 1) if e.value and not e.negated else e.quote)
        names_it = any(same_token(old[0], token) for token in said) if old else bool(e.was or e.negated)
        if names_it and (e.changed or rules.schema.says("change", e.quote) or rules.schema.says("ending", e.quote)):
            return "its source announces the change and names the old value"
    return ""


def _order(e: Evidence) -> tuple[object, ...]:
    return (
        e.date,
        e.accepted or (e.recorded if e.source == PERSON else ""),
        bool(e.was),
        e.changed,
        e.source,
        e.start_line,
        e.key,
    )


class _Replay:
    def __init__(self, subject: str, evidence: list[Evidence], rules: Rules) -> None:
        self.subject, self.rules = subject, rules
        self.shapes = [shape_of(e, subject, rules.schema) for e in sorted(evidence, key=_order)]
        self.periods: list[_Period] = []
        self.live: list[_Period] = []
        self.unsure: list[tuple[_Period, _Period]] = []
        self.candidates = Candidates[_Period]() if len(self.shapes) > _FEW else None

    def run(self) -> Beliefs:
        by_key = {shape.evidence.key: shape for shape in self.shapes}
        heirs = {key: s for s in self.shapes if not s.evidence.rejected for key in s.evidence.replaces if key in by_key}
        # What a person corrected, or a source took back for the same date, was never true and acts on nothing.
        void = {
            key
            for key, heir in heirs.items()
            if heir.evidence.source == PERSON and not self._restates(heir, by_key[key])
        }
        void |= {key for key, s in by_key.items() if s.evidence.rejected or "" < s.evidence.until <= s.evidence.date}
        expiring = any(shape.evidence.until for shape in self.shapes)
        for shape in self.shapes:
            if shape.evidence.key not in void:
                if expiring:
                    self._expire(shape.evidence.date)
                period = self._take(shape)
                if shape.evidence.source == PERSON:
                    period.overruled += [by_key[key] for key in shape.evidence.replaces if key in void]
        self._expire("9")
        self._file_void([shape for shape in self.shapes if shape.evidence.key in void])
        home = {e.key: period for period in self.periods for e in period.evidence}
        for period in self.periods:
            if period.ended and not period.successor:
                period.successor = next(
                    (home[heirs[e.key].evidence.key] for e in period.evidence if e.key in heirs), None
                )
        return self._beliefs()

    def _restates(self, correction: Shape, old: Shape) -> bool:
        """Whether a hand edit only changed the wording."""
        bare = correction._replace(evidence=correction.evidence._replace(replaces=()))
        same = relate(old, bare, self.rules.schema) is Relation.SAME
        return same and correction.evidence.date <= old.evidence.date

    def _file_void(self, shapes: list[Shape]) -> None:
        claims: dict[str, list[Shape]] = {}
        for shape in shapes:
            claims.setdefault(shape.evidence.claim, []).append(shape)
        for members in claims.values():
            first = members[0].evidence
            self.periods.append(_Period(members, False, ended=first.date, rejected=bool(first.rejected)))

    def _expire(self, date: str) -> None:
        """Ends the claims that all their sources have dropped by `date`."""
        for period in [p for p in self.live if p.shapes[0].evidence.until]:
            if all("" < e.until <= date for e in period.evidence):
                self._end(period, max(e.until for e in period.evidence), None)

    def _end(self, period: _Period, date: str, successor: _Period | None) -> None:
        period.ended, period.successor = max(date, period.start), successor
        self.live.remove(period)

    def _relation(self, period: _Period, shape: Shape) -> Relation:
        schema, e = self.rules.schema, shape.evidence
        if e.source == PERSON and any(piece.key in e.replaces for piece in period.evidence):
            return Relation.SAME
        if len(period.shapes) == 1 and not period.overruled:
            return relate(period.shapes[0], shape, schema)
        if any(old.key in e.beside or e.key in old.beside for old in period.evidence):
            return Relation.APART
        found = {relate(old, shape, schema) for old in period.shapes}
        if any(relate(old, shape, schema) in (Relation.SAME, Relation.CONFLICT) for old in period.overruled):
            found.add(Relation.CONFLICT)
        return next((r for r in (Relation.SAME, Relation.CONFLICT, Relation.UNSURE) if r in found), Relation.APART)

    def _take(self, shape: Shape) -> _Period:
        e, maybe = shape.evidence, self.rules.is_maybe(shape.evidence)
        rivals = self.live
        if self.candidates and e.source != PERSON:
            rivals = sorted(
                (p for p in self.candidates.of(shape, self.rules.schema) if not p.ended), key=lambda p: p.number
            )
        related = [(p, r) for p in rivals if (r := self._relation(p, shape)) is not Relation.APART]
        period = next((p for p, r in related if r is Relation.SAME and p.maybe == maybe), None)
        if period:
            period.shapes.append(shape)
        else:
            period = _Period([shape], maybe, len(self.periods))
            self.periods.append(period)
            self.live.append(period)
        if self.candidates:
            self.candidates.add(period, shape)
        if maybe:
            return period
        for proposal in [p for p, r in related if r is Relation.SAME and p.maybe and p.start < e.date]:
            self._end(proposal, e.date, period)
        others = [(p, r) for p, r in related if p is not period and not p.maybe]
        conflicts = [p for p, r in others if r is Relation.CONFLICT]
        self.unsure += [(p, period) for p, r in others if r is Relation.UNSURE]
        # "Moved to X" could mean the office or the hosting. If the subject has both, only a person can tell.
        firm = {p.shapes[0].attributes for p in conflicts if p.shapes[0].firm}
        if not shape.firm and len(firm) > 1 and not e.replaces:
            self.unsure += [(p, period) for p in conflicts]
            return period
        holds = [(p, reason) for p in conflicts if (reason := self._held_by(p, period, e))]
        period.held_against = holds if holds or e.accepted or e.promoted else period.held_against
        if not holds:
            for earlier in conflicts:
                self._settle(earlier, period, e)
        return period

    def _held_by(self, earlier: _Period, period: _Period, e: Evidence) -> str:
        """Why `e` cannot overturn the earlier claim, or ""."""
        if e.accepted or e.source == PERSON or earlier.held_against:
            return ""
        if any(old.source == PERSON and old.recorded < e.recorded for old in earlier.evidence):
            return "correction"
        if not self.rules.guards_against(e) or self.rules.type.policy == "attribute":
            return ""
        if (
            any(piece is not e and piece.date <= earlier.start for piece in period.evidence)
            or earlier.shapes[0].evidence.value == "open"
        ):
            return ""
        if self.rules.pinned:
            return "pin"
        promoted = e.promoted and backing(period.evidence, earlier.shapes[-1].evidence, self.rules)
        return "" if promoted else "protection"

    def _settle(self, earlier: _Period, period: _Period, e: Evidence) -> None:
        last = earlier.shapes[-1].evidence
        if any(held is period for held, _ in earlier.held_against) and not e.accepted:
            return None  # Dissent is kept, so that it can build up.
        decided = e.accepted or e.source == PERSON
        revised = any(old.key in e.replaces and old.until for old in earlier.evidence)
        tied = last.date == e.date and not e.was and not revised
        if (
            e.source == PERSON
            and earlier.start == e.date
            and all(old.recorded > e.recorded and not old.accepted for old in earlier.evidence)
        ):
            return earlier.held_against.append((period, "correction"))
        if decided:
            pass
        elif self.rules.type.policy == "attribute" and last.source != e.source and last.value != "open":
            return self._dispute(earlier, period)
        elif (
            "unknown" in (e.dated, last.dated)
            and not revised
            and (e.dated == "unknown" or tied)
            or tied
            and last.source == e.source
            and not e.changed
        ):
            return self.unsure.append((earlier, period))
        elif tied and last.source != e.source:
            return self._dispute(earlier, period)
        if earlier.shapes[0].firm and not period.shapes[0].firm and e.guess == "cue":
            period.attribute = earlier.shapes[0].evidence.attribute
        period.attribute = period.attribute or earlier.attribute
        return self._end(earlier, period.start if period.start > last.date else e.date, period)

    @staticmethod
    def _dispute(earlier: _Period, period: _Period) -> None:
        if earlier not in period.rivals:
            earlier.rivals.append(period)
            period.rivals.append(earlier)

    def _beliefs(self) -> Beliefs:
        ids = self._ids()
        live = set(self.live)
        claims: dict[_Period, Belief] = {}
        for period in self.periods:
            held = [(p, reason) for p, reason in period.held_against if p in live]
            rivals = [p for p in period.rivals if p in live] + [p for p, _ in held]
            status: Status = (
                "rejected" if period.rejected else "superseded" if period.ended else "disputed" if rivals else "current"
            )
            evidence = tuple(e if e.claim == ids[period] else e._replace(claim=ids[period]) for e in period.evidence)
            wording = max(
                evidence,
                key=lambda e: (
                    e.recorded if e.source == PERSON else "",
                    not e.until,
                    bool(e.attribute) and not e.guess,
                    len(e.value),
                ),
            )
            claims[period] = Belief(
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
            )
        pairs = dict.fromkeys((a, b) for a, b in self.unsure if a in live and b in live)
        return Beliefs(tuple(claims.values()), tuple((claims[a], claims[b]) for a, b in pairs))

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
