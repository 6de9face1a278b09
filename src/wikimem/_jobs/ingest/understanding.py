"""File and Judge for one source: what each is shown of the wiki, and what becomes of their answers."""

from dataclasses import replace
from itertools import groupby

from wikimem._core.values import Belief, Source, Verdict
from wikimem._jobs.ingest.compile import with_keys
from wikimem._jobs.nearest import Finder, Neighbourhood
from wikimem._stages.cast import Cast
from wikimem._stages.protocols import Found, Judge, KnownClaim, Reading, Ruling, SourceText
from wikimem._store.draft import Draft, PageDraft

# A source that spans many days, such as an export of chats, is judged in at most this many stretches.
_STRETCHES = 12


def filed_and_judged(
    draft: Draft, cast: Cast, finder: Finder, source: Source, text: SourceText, reading: Reading
) -> Reading:
    """The reading, with a page for each claim, and with the verdicts stored in its evidence."""
    judge, filer, found = cast.judge, cast.filer, with_keys(draft, source, reading.found)
    if not found or not judge:
        return reading

    def is_other(_: PageDraft, claim: Belief) -> bool:
        return any(e.source != source.id or e.version != source.version for e in claim.evidence)

    subjects = {claim.subject for claim in found}
    hearings, earlier = [], list[KnownClaim]()
    for day, claims in _stretches(found, text.day):
        near = Neighbourhood(draft, finder, _texts(claims), subjects, source)
        own = earlier[-judge.capacity // 2 :]
        hearings.append(
            _Hearing(
                judge, replace(text, day=day), claims, [*near.claims(judge.capacity - len(own), day, is_other), *own]
            )
        )
        earlier += [KnownClaim(claim.subject, claim.evidence, day, (claim.evidence.key,)) for claim in claims]
    pages = Neighbourhood(draft, finder, _texts(found), subjects, source).pages()
    filed: list[Reading] = []
    steps = [
        lambda: filed.append(filer.file(text.title, replace(reading, found=found), pages)),
        *(hearing.hold for hearing in hearings),
    ]
    cast.model.each(lambda step: step(), steps)
    verdicts: dict[str, list[Verdict]] = {}
    for hearing in hearings:
        for at, relation, keys in hearing.rulings:
            # With no date, nobody can tell which of the two is the newer.
            relation = "doubts" if source.dated == "unknown" and relation in ("ends", "contradicts") else relation
            verdicts.setdefault(hearing.new[at].evidence.key, []).extend(Verdict(relation, key) for key in keys)
    judged = [
        claim._replace(evidence=claim.evidence.with_verdicts(verdicts.get(claim.evidence.key, ())))
        for claim in filed[0].found
    ]
    return replace(filed[0], found=judged)


class _Hearing:
    def __init__(self, judge: Judge, text: SourceText, new: list[Found], known: list[KnownClaim]) -> None:
        self.judge, self.text, self.new, self.known = judge, text, new, known
        self.rulings: list[Ruling] = []

    def hold(self) -> None:
        self.rulings = self.judge.judge(self.text, self.new, self.known)


def _texts(found: list[Found]) -> list[str]:
    return [f"{claim.subject}: {claim.evidence.text}" for claim in found]


def _stretches(found: list[Found], day: str) -> list[tuple[str, list[Found]]]:
    """The claims by the day of the turn or the row that they come from, each stretch with its last day."""
    days = sorted({max(claim.evidence.date[:10], day) for claim in found})
    step = -(-len(days) // _STRETCHES)
    last = {own: days[min(i // step * step + step, len(days)) - 1] for i, own in enumerate(days)}

    def stretch(claim: Found) -> str:
        return last[max(claim.evidence.date[:10], day)]

    return [(end, list(claims)) for end, claims in groupby(sorted(found, key=stretch), stretch)]
