"""File and Judge for one source: what each is shown of the wiki, and what becomes of their answers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from wikimem._core.errors import BadReply
from wikimem._core.values import Belief, Source, Verdict
from wikimem._jobs.ingest.compile import with_keys
from wikimem._jobs.nearest import Finder, Neighbourhood
from wikimem._stages.cast import Cast
from wikimem._stages.protocols import Found, Judge, KnownClaim, PageSummary, Reading, Ruling, SourceText
from wikimem._store.draft import Draft, PageDraft

# A source that spans many days, such as an export of chats, is judged in at most this many stretches.
_STRETCHES = 12


class Case:
    """One source's claims with what File and Judge are to be shown. Making it reads the draft, and calls no model."""

    def __init__(
        self,
        draft: Draft,
        cast: Cast,
        finder: Finder,
        source: Source,
        text: SourceText,
        reading: Reading,
        unfiled: Sequence[KnownClaim] = (),
    ) -> None:
        """`unfiled` are the claims of earlier sources that are being judged at the same time."""
        self._cast, self._source, self._title = cast, source, text.title
        self.read = self.filed = replace(reading, found=with_keys(draft, source, reading.found))
        self.claims: list[KnownClaim] = []  # its own, as a later source is shown them
        self._hearings: list[_Hearing] = []
        self._pages: list[PageSummary] = []
        found, judge = [*self.read.found, *with_keys(draft, source, reading.passed_over)], cast.judge
        if not found or not judge:
            return

        def is_other(_: PageDraft, claim: Belief) -> bool:
            return any(e.source != source.id or e.version != source.version for e in claim.evidence)

        subjects = {claim.subject for claim in found}
        for day, claims in _stretches(found, text.day):
            near = Neighbourhood(draft, finder, _texts(claims), subjects, source)
            own = self.claims[-judge.capacity // 2 :]
            known = near.claims(judge.capacity - len(own), day, is_other, unfiled)
            self._hearings.append(_Hearing(judge, replace(text, day=day), claims, [*known, *own]))
            self.claims += [KnownClaim(c.subject, c.evidence, day, (c.evidence.key,)) for c in claims if c.wanted]
        is_one_stretch = len(self._hearings) == 1
        self._pages = (
            near if is_one_stretch else Neighbourhood(draft, finder, _texts(found), subjects, source)
        ).pages()

    def hold(self) -> None:
        """Makes the model's calls."""

        def file() -> None:
            self.filed = self._cast.filer.file(self._title, self.read, self._pages)

        steps = [file, *(hearing.hold for hearing in self._hearings)] if self._hearings else []
        self._cast.model.each(lambda step: step(), steps)

    def on_new_pages(self, draft: Draft) -> list[int]:
        """The positions of the claims that were filed on a page which does not exist yet."""
        homes, started = draft.pages.directory.homes, self.filed.documents
        return [i for i, claim in enumerate(self.filed.found) if claim.subject in started and not homes(claim.subject)]

    @property
    def reading(self) -> Reading:
        """With a page for each claim, and with the verdicts stored in its evidence."""
        verdicts: dict[str, list[Verdict]] = {}
        for hearing in self._hearings:
            for at, relation, keys in hearing.rulings:
                # With no date, nobody can tell which of the two is the newer.
                is_unordered = self._source.dated == "unknown" and relation in ("ends", "contradicts")
                own = verdicts.setdefault(hearing.new[at].evidence.key, [])
                own += (Verdict("doubts" if is_unordered else relation, key) for key in keys)
        judged = [
            claim._replace(evidence=claim.evidence.with_verdicts(verdicts.get(claim.evidence.key, ())))
            for claim in (*self.filed.found, *(claim for hearing in self._hearings for claim in hearing.taken_up()))
        ]
        return replace(self.filed, found=judged)


def agree_on_new_pages(draft: Draft, cast: Cast, cases: Sequence[Case]) -> None:
    """Sources that are filed at the same time may each start a page for one topic. Those claims are filed together."""
    places = [(case, i) for case in cases for i in case.on_new_pages(draft)]
    if len({case for case, _ in places}) < 2:
        return
    claims = [case.filed.found[i] for case, i in places]
    try:
        joint = cast.filer.file("several sources", Reading(claims), [])
    except BadReply:
        return
    for (case, i), claim in zip(places, joint.found, strict=True):
        old = case.filed
        topic = old.found[i].evidence.topic or claim.evidence.topic
        found = [*old.found[:i], claim._replace(evidence=claim.evidence._replace(topic=topic)), *old.found[i + 1 :]]
        kinds = old.types | {title: kind for title, kind in joint.types.items() if kind}
        types = {own.subject: kinds.get(own.subject, "") for own in found}
        case.filed = replace(old, found=found, types=types, documents=tuple(types))


class _Hearing:
    def __init__(self, judge: Judge, text: SourceText, new: list[Found], known: list[KnownClaim]) -> None:
        self.judge, self.text, self.new, self.known = judge, text, new, known
        self.rulings: list[Ruling] = []

    def hold(self) -> None:
        self.rulings = self.judge.judge(self.text, self.new, self.known)

    def taken_up(self) -> list[Found]:
        """The sentences that Read passed over and that bear on a known claim, each for that claim's page."""
        pages = {claim.keys: claim.page for claim in self.known}
        homes = {at: pages[keys] for at, relation, keys in self.rulings if relation != "same"}
        return [Found(page, self.new[at].evidence) for at, page in sorted(homes.items()) if not self.new[at].wanted]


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
