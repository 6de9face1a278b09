"""From scored units to hits: one hit a fact, and nothing above what superseded it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from wikimem._core.results import Citation, Hit
from wikimem._core.rules import is_proposal
from wikimem._core.text.dates import end_of
from wikimem._core.values import Source
from wikimem._search.corpus import Corpus
from wikimem._search.index.keywords import terms
from wikimem._search.index.store import Unit
from wikimem._search.question import Question, title_terms
from wikimem._search.ranking import Ranked

_ARCHIVED = 0.7
_SCRAP = 40  # characters: too few to stand for a document


@dataclass(frozen=True, slots=True)
class Filters:
    as_of: str = ""
    type: str = ""
    tag: str = ""
    since: str = ""
    until: str = ""
    whole_turns: bool = field(default=False, compare=False)  # keep a chat's turn beside the claims made from it


@dataclass(slots=True)
class Match:
    unit: Unit
    score: float
    status: str
    cosine: float = 0.0
    speaker: str = ""
    page: str = ""
    stale: list[str] = field(default_factory=list)  # sentences of a passage that no longer hold
    doubts: dict[str, Citation] = field(default_factory=dict)
    loose: bool = False

    @property
    def evidence(self) -> list[Citation]:
        unit = self.unit
        if unit.kind == "claim":
            return [Citation(*row) for row in json.loads(unit.evidence)]
        given = dict(facet.partition(":")[::2] for facet in unit.facets.split("\n"))
        place = (unit.source, unit.start_line, unit.end_line)
        return [
            Citation(*place, unit.text, unit.date[:10] or None, int(given.get("page", 0)) or None, given.get("text"))
        ]

    def hit(self) -> Hit:
        unit = self.unit
        return Hit(
            unit.kind,
            self.page or unit.file,
            unit.text,
            round(self.score, 4),
            self.status,
            self.evidence,
            unit.title,
            unit.claim or None,
            unit.date[:10] or None,
            list(self.doubts),
            list(self.doubts.values()),
            self.loose,
        )


def doubts_of(claim: Unit, until: str = "") -> dict[str, Citation]:
    """The newer words that may have outdated a claim, by their claim's id; with `until`, those known by then."""
    doubts = {id: Citation(*row) for id, row in json.loads(claim.doubts).items()}
    return {id: cited for id, cited in doubts.items() if (cited.date or "") <= (until or "9")}


def select(corpus: Corpus, question: Question, ranked: Ranked, filters: Filters, limit: int, today: str) -> list[Match]:
    return _Selection(corpus, question, ranked, filters, today).run(limit)


class _Selection:
    def __init__(self, corpus: Corpus, question: Question, ranked: Ranked, filters: Filters, today: str) -> None:
        self.corpus, self.question, self.ranked, self.filters = corpus, question, ranked, filters
        self.when, self.asked_about = end_of(filters.as_of), end_of(question.last_day(today))
        self.matches: list[Match] = []
        self.seen: set[object] = set()

    def run(self, limit: int) -> list[Match]:
        best, archived = self.ranked.best(), list[tuple[float, Unit]]()
        for unit in (unit for at in range(0, len(best), limit) for unit in self.corpus.units(best[at : at + limit])):
            if len(self.matches) >= limit:
                break
            score = self.ranked.scores[unit.id]
            while archived and archived[0][0] >= score:
                self._offer_ranked(*archived.pop(0))
            if "\narchived" in unit.facets:
                archived.append((score * _ARCHIVED, unit))
            else:
                self._offer_ranked(score, unit)
        for pair in archived:
            self._offer_ranked(*pair)
        for match in self.matches[:limit]:
            unit = match.unit
            match.loose = unit.id not in self.ranked.worded and self._lacks_every_word(f"{unit.title} {unit.text}")
        return self.matches[:limit]

    def _lacks_every_word(self, text: str) -> bool:
        return set(self.question.terms).isdisjoint(terms(text))

    def _offer_ranked(self, score: float, unit: Unit) -> None:
        self._offer(unit, score, self.ranked.cosines.get(unit.id, 0.0))

    def _status(self, claim: Unit) -> str:
        """Now, or on the day that the filter gives; "" for a claim that did not hold then."""
        if not self.when:
            return claim.status
        held = claim.status != "rejected" and claim.date <= self.when and (not claim.until or claim.until > self.when)
        return "" if not held else "current" if claim.until or claim.status == "upcoming" else claim.status

    def _passes(self, unit: Unit) -> bool:
        filters, facets = self.filters, unit.facets.split("\n")
        if (filters.type and f"type:{filters.type}" not in facets) or (
            filters.tag and not any(f"{f}/".startswith(f"tag:{filters.tag}/") for f in facets)
        ):
            return False
        if (filters.since and unit.date < filters.since) or (
            filters.until and not "" < unit.date <= end_of(filters.until)
        ):
            return False
        return bool(self._status(unit)) if unit.kind == "claim" else not self.when or unit.date <= self.when

    def _offer(self, unit: Unit, score: float, cosine: float, speaker: str = "") -> None:
        if unit.id in self.seen or not self._passes(unit):
            return
        self.seen.add(unit.id)
        match = Match(
            unit, score, self._status(unit) if unit.kind == "claim" else "current", cosine, speaker or unit.speaker
        )
        quoted = self._quoted_claims(unit) if unit.kind == "passage" else []
        if quoted and self._give_way(match, quoted):
            return
        retired = self._retired_claims(match, quoted)
        self._mark_stale_and_doubted(match, quoted, retired)
        source, successors = self._document(unit.source)
        match.status = self._standing(match, retired, successors)
        if unit.kind == "passage" and source:
            match.page = source.page
        if not self.question.about_the_past:
            for newer in self._successors(retired, successors):
                self._offer(newer, score, cosine)
        self._add_unless_repeated(match)

    def _quoted_claims(self, passage: Unit) -> list[tuple[Unit, str]]:
        """The claims that were read from a passage, once with each of their quotes in it."""
        claims = self.corpus.shelf_of(passage.file).store.claims_from(passage)
        return [(claim, quote) for claim in claims for quote in self._quotes(claim, passage)]

    def _retired_claims(self, match: Match, quoted: list[tuple[Unit, str]]) -> list[Unit]:
        """Those of a passage's claims that do not hold, or the match itself if it is a claim that no longer does."""
        if match.unit.kind == "passage":
            return [claim for claim, _ in quoted if self._status(claim) not in ("current", "disputed")]
        return [match.unit] if match.status in ("superseded", "rejected") else []

    def _mark_stale_and_doubted(self, match: Match, quoted: list[tuple[Unit, str]], retired: list[Unit]) -> None:
        match.stale = [quote for claim, quote in quoted if claim in retired]
        for claim in (match.unit, *(claim for claim, _ in quoted)):
            match.doubts |= doubts_of(claim, self.when)

    def _standing(self, match: Match, retired: list[Unit], successors: list[str]) -> str:
        """Its status, given its claims that do not hold and the documents that supersede its own."""
        if retired and all(self._status(claim) == "upcoming" for claim in retired):
            return "upcoming"
        if match.status != "rejected" and (retired or (successors and not self.when)):
            return "superseded"
        return match.status

    def _add_unless_repeated(self, match: Match) -> None:
        unit = match.unit
        # A record's sentence stands on its own page and on those of the things that it names.
        words = (unit.text, unit.source, unit.start_line) if unit.kind == "claim" else unit.text
        if words not in self.seen:
            self.seen.add(words)
            self.matches.append(match)

    @staticmethod
    def _quotes(claim: Unit, passage: Unit) -> Iterator[str]:
        return (
            row[3] for row in json.loads(claim.evidence) if row[0] == passage.source and row[3][:80] in passage.text
        )

    def _give_way(self, match: Match, quoted: list[tuple[Unit, str]]) -> bool:
        """Offers the passage's best claim in its place. Returns whether the passage then has nothing to add."""
        unit, wanted = match.unit, set(self.question.terms)
        found = wanted.intersection(terms(unit.text))
        said = [found.intersection(terms(quote) if found else ()) for _, quote in quoted]
        shares = [(len(own | found & title_terms(quoted[i][0].title)), len(own), -i) for i, own in enumerate(said)]
        best = max(shares)
        claim, quote = quoted[-best[2]]
        whole = len(quote) >= 0.8 * len(unit.text.removeprefix(unit.speaker))
        if not (whole or (found and best[0] == len(found) and best[1])) or not self._passes(claim):
            return False
        self._offer(claim, match.score, match.cosine, unit.speaker)
        if unit.speaker and self.filters.whole_turns and not whole:
            return False
        rest = unit.text
        for _, quote in quoted:
            rest = rest.replace(quote, "")
        is_little = whole or len(rest) < 0.2 * len(unit.text)
        return is_little and not found.intersection(terms(rest)) - set(terms(unit.speaker))

    def _successors(self, retired: list[Unit], documents: list[str]) -> Iterator[Unit]:
        for claim in retired:
            held_then = self.asked_about and claim.date <= self.asked_about < claim.until
            if not held_then and claim.successor and (newer := self.corpus.claim(claim.successor)):
                yield newer
        for path in documents if not self.when else ():
            briefs = (self.ranked.briefs[id] for id in self.ranked.best())
            own = [brief.id for brief in briefs if brief.file == path and brief.length >= _SCRAP]
            yield from self.corpus.units(own[:1]) or self.corpus.shelf_of(path).store.in_file(path, 1)

    def _document(self, path: str) -> tuple[Source | None, list[str]]:
        """The source at a path, and the paths of the documents that supersede it."""
        vault = self.corpus.shelf_of(path).vault
        source = vault.sources.at(path)
        newer = vault.sources.succession(source).replaced_by if source else []
        return source, [s.path for s in newer if not is_proposal(s, vault.schema)]
