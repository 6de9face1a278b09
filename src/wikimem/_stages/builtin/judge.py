"""Judge, by words alone. It sees the evidence of one page, and its verdicts are stored as a model's are."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from wikimem._core.replay import replay_order
from wikimem._core.schema import Schema
from wikimem._core.text.values import same_token, tokens
from wikimem._core.text.words import STOP
from wikimem._core.values import PERSON, Evidence, Verdict
from wikimem._stages.builtin.candidates import Candidates
from wikimem._stages.builtin.compare import Relation, Shape, relate, shape_of

_RELATIONS = {Relation.SAME: "repeats", Relation.CONFLICT: "conflicts", Relation.UNSURE: "resembles"}
# Up to this many statements, comparing every pair is the quicker way.
_FEW = 30
# A statement is linked to this many of the latest that it bears on, and of the earliest. A replay needs only those
# that are live when it comes; the others are kept so that it can still be ordered after retractions.
_LATEST, _EARLIEST = 32, 2


def judged(evidence: Sequence[Evidence], new: Collection[str], title: str, schema: Schema) -> list[Evidence]:
    """The evidence that gains a verdict. Only pairs with a key in `new`, and no verdict yet, are compared."""
    subjects: dict[str, list[Evidence]] = defaultdict(list)
    for e in evidence:
        subjects[e.subject or title].append(e)
    gained: dict[str, list[Verdict]] = defaultdict(list)
    known = {frozenset((e.key, verdict.key)) for e in evidence for verdict in e.verdicts}
    for subject, pieces in subjects.items():
        if len(pieces) > 1 and any(e.key in new for e in pieces):
            shapes = [shape_of(e, subject, schema) for e in sorted(pieces, key=replay_order)]
            for earlier, later, relation in _related_pairs(shapes, new, schema):
                if frozenset((earlier.key, later.key)) not in known:
                    holder, other = (later, earlier) if later.key in new else (earlier, later)
                    announced = relation is Relation.CONFLICT and _announces(later, earlier, schema)
                    names = [_RELATIONS[relation], *(["announces"] if announced else [])]
                    gained[holder.key] += [Verdict(name, other.key) for name in names]
    return [e.with_verdicts(gained[e.key]) for e in evidence if e.key in gained]


def _related_pairs(
    shapes: list[Shape], new: Collection[str], schema: Schema
) -> Iterator[tuple[Evidence, Evidence, Relation]]:
    """Each earlier and later statement that are not apart, with their relation."""
    every, fresh = Candidates[int](), Candidates[int]()
    fresh_places: list[int] = []
    for at, shape in enumerate(shapes):
        is_new = shape.evidence.key in new
        if len(shapes) <= _FEW or shape.evidence.source == PERSON:
            rivals = list(range(at)) if is_new else list(fresh_places)
        else:
            rivals = sorted((every if is_new else fresh).of(shape, schema)) if is_new or fresh_places else []
        for earlier, relation in _related([shapes[i] for i in rivals], shape, schema):
            yield earlier.evidence, shape.evidence, relation
        fresh_places += [at] if is_new else []
        for candidates in ((every, fresh) if is_new else (every,)) if len(shapes) > _FEW else ():
            candidates.add(at, shape)


def _related(rivals: list[Shape], shape: Shape, schema: Schema) -> Iterator[tuple[Shape, Relation]]:
    """Takes the rivals that it has compared off the list."""
    for wanted, end in ((_LATEST, -1), (_EARLIEST, 0)):
        while rivals and wanted:
            rival = rivals.pop(end)
            if (relation := relate(rival, shape, schema)) is not Relation.APART:
                wanted -= 1
                yield rival, relation
    for rival in (rival for rival in rivals if rival.evidence.source == PERSON or rival.evidence.accepted):
        if (relation := relate(rival, shape, schema)) is not Relation.APART:
            yield rival, relation


def _announces(later: Evidence, earlier: Evidence, schema: Schema) -> bool:
    """Whether it tells of the change and names the old value, be it by a first name or as a day with no year."""
    if not (later.changed or schema.says("change", later.quote) or schema.says("ending", later.quote)):
        return False
    old = next((token for token in tokens(earlier.value) if token not in STOP), "")
    said = tokens(later.quote.replace(later.value, "", 1) if later.value and not later.negated else later.quote)
    return any(same_token(old, token) for token in said) if old else bool(later.was or later.negated)
