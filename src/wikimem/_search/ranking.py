"""Scoring candidates. docs/search.md gives each signal with what it adds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING

from wikimem._search.closer import Shortlist
from wikimem._search.corpus import Corpus
from wikimem._search.hops import linked
from wikimem._search.index.keywords import terms
from wikimem._search.index.store import Brief, Unit
from wikimem._search.question import Question, title_terms

if TYPE_CHECKING:
    from wikimem._search.index.vectors import Similarities

# Only the best candidates draw their neighbours in.
_SPREADING = 30
# The hits whose links are followed, those that get a closer look, and those that are picked one by one.
_FOLLOWED, _SHORTLISTED, _PICKED = 4, 40, 5
# People tell of a day's events for some days after it.
_TOLD_LATER = timedelta(7)
# By distance, the share of a passage's score that its neighbour gets. A reply gains most from what it answers.
_NEARBY = {1: 1.0, -1: 0.6, 2: 0.6, -2: 0.5}
_SHORT_TURN, _SHORT_TEXT = 200, 120


@dataclass(frozen=True, slots=True)
class Weights:
    keyword: float = 0.5
    phrases: float = 0.3
    vector: float = 0.5
    claims: float = 1.0
    neighbours: float = 0.4
    document: float = 0.3
    subject: float = 0.5
    speaker: float = 0.3
    substance: float = 0.2
    date: float = 0.5
    coverage: float = 0.9
    surroundings: float = 1.2
    agreement: float = 0.6
    complement: float = 2.0
    backlinks: float = 0.5
    links: float = 0.8
    confidence: float = 0.1
    reranker: float = 0.05


@dataclass(frozen=True, slots=True)
class Ranked:
    briefs: dict[int, Brief]
    scores: dict[int, float]
    cosines: dict[int, float]
    worded: Set[int]  # those that the keyword index found

    def best(self) -> list[int]:
        return sorted(self.scores, key=lambda id: (-self.scores[id], id))


def rank(
    corpus: Corpus,
    question: Question,
    similarities: "Similarities | None",
    weights: Weights,
    *,
    keyword: bool,
    depth: int,
    rerank: Callable[[Ranked], None] | None = None,
) -> Ranked:
    speakers = {name for name in corpus.speakers() if question.names(name)}
    words = _by_words(corpus, question, speakers, weights, 2 * depth) if keyword else {}
    ids = {*words, *(similarities.best(depth) if similarities else ())}
    cosines = similarities.of(ids) if similarities else {}
    match = _Match(words, cosines, weights, depth)
    best = sorted(ids, key=lambda id: (-match(id), id))[: depth + _SPREADING]
    briefs = corpus.briefs({*best, *(id + step for id in best[:_SPREADING] for step in _NEARBY)})
    kept = set(best)
    briefs = {id: b for id, b in briefs.items() if id in kept or b.speaker}
    if similarities:
        cosines |= similarities.of(briefs.keys() - cosines.keys())
    ranked = Ranked(briefs, {id: match(id) for id in briefs}, cosines, words.keys())
    _add_context(ranked, weights)
    _add_what_is_known(ranked, question, speakers, weights)
    if keyword and weights.links:
        _follow_links(corpus, question, ranked, match, similarities, weights)
    shortlist = Shortlist(corpus, question, ranked.best()[:_SHORTLISTED])
    _look_closer(shortlist, ranked, similarities, weights)
    if rerank:  # it judges each text alone, so it comes before the hits are picked to complete one another
        rerank(ranked)
    if keyword:
        _complete_the_best(shortlist, ranked, weights)
    return ranked


def _by_words(corpus: Corpus, question: Question, speakers: set[str], weights: Weights, depth: int) -> dict[int, float]:
    """From 0 to 1. A speaker's name opens each of their turns, so it says little about which one is meant."""
    names = {term for name in speakers for term in terms(name)} if weights.speaker else set()
    wanted = {term: 0.2 if term in names else 1.0 for term in question.terms}
    phrases: dict[tuple[str, ...], float] = {p: weights.phrases for p in question.pairs if names.isdisjoint(p)}
    found = corpus.matching("passages", wanted, phrases, depth)
    top = max(found.values(), default=0.0)
    if weights.claims:
        claims = corpus.matching("claims", wanted, phrases, depth // 4)
        top, scale = top or 1.0, max([top, *claims.values()]) or 1.0
        found |= {id: weights.claims * score / scale * top for id, score in claims.items()}
    return {id: score / (top or 1.0) for id, score in found.items()}


class _Match:
    """How well a unit's own text matches, from 0 to 1."""

    def __init__(self, words: dict[int, float], cosines: dict[int, float], weights: Weights, depth: int) -> None:
        self._words, self._cosines = words, cosines
        share = weights.vector / (weights.vector + weights.keyword)
        self._vector = 0.0 if not cosines else share if words else 1.0
        order = sorted(cosines.values(), reverse=True) or [1.0]
        # Models differ in their range of cosines, so it is taken from the candidates.
        self._low = min(order[2 * depth] if len(order) > 2 * depth else order[-1], order[0] - 0.3)
        self._range = order[0] - self._low

    def __call__(self, id: int) -> float:
        meaning = max(0.0, self._cosines.get(id, -1.0) - self._low) / self._range
        return (1 - self._vector) * self._words.get(id, 0.0) + self._vector * meaning


def _add_context(ranked: Ranked, weights: Weights) -> None:
    """A turn of a chat leans on those around it, and any passage on its document."""
    own, files = dict(ranked.scores), defaultdict(list)
    for id, brief in ranked.briefs.items():
        files[brief.file].append(own[id])
    leading = {file: sorted(scores, reverse=True)[:2] for file, scores in files.items()}
    for id, brief in ranked.briefs.items():
        best = leading[brief.file]
        if brief.speaker:
            near = max(share * own.get(id - step, 0.0) for step, share in _NEARBY.items())
            ranked.scores[id] += weights.neighbours * near + weights.document * best[0]
        elif own[id] == best[0] and brief.kind != "claim":
            ranked.scores[id] += weights.document * (best[0] + sum(best[1:]) / 3)
        elif brief.kind == "claim":
            ranked.scores[id] += weights.document * own[id]


def _add_what_is_known(ranked: Ranked, question: Question, speakers: set[str], weights: Weights) -> None:
    first, last = question.period or ("", "")
    anytime = first.startswith("0000")
    if last and not anytime and last < "9999":
        last = str(date.fromisoformat(last) + _TOLD_LATER)
    for id, brief in ranked.briefs.items():
        day = ("0000" + brief.date[4:10]) if anytime else brief.date[:10]
        bonus = weights.date * bool(brief.date and first and first <= day <= last)
        if brief.speaker:
            bonus += weights.speaker * (brief.speaker in speakers)
            bonus += weights.substance * min(1.0, brief.length / _SHORT_TURN)
        else:
            bonus += weights.subject * question.names(brief.title)
        if brief.kind == "claim":
            bonus += weights.confidence * (brief.support - 0.7)
        ranked.scores[id] = (ranked.scores[id] + bonus) * _telling(brief, question)


def _telling(brief: Brief, question: Question) -> float:
    """Where a longer title has the whole query, all that is under it matches, and BM25 would put scraps first."""
    if brief.speaker or not title_terms(brief.title) > set(question.terms):
        return 1.0
    return 0.5 + 0.35 * min(1.0, brief.length / _SHORT_TEXT)


def _look_closer(best: Shortlist, ranked: Ranked, similarities: "Similarities | None", weights: Weights) -> None:
    meanings = best.meanings(similarities) if similarities else {}
    gains = {id: weights.surroundings * near + weights.agreement * alike for id, (near, alike) in meanings.items()}
    least = min(gains.values(), default=0.0)
    for id in best.ids:
        ranked.scores[id] += weights.coverage * best.coverage(id) + gains.get(id, least) - least


def _complete_the_best(best: Shortlist, ranked: Ranked, weights: Weights) -> None:
    """The first few hits are picked one by one, each for what it adds to those before it."""
    ordered = sorted(best.ids, key=lambda id: (-ranked.scores[id], id))
    taken, rest = ordered[:1], ordered[1:]
    leading: set[int] = set()
    while rest and len(taken) < _PICKED:
        leading |= best.naming(taken[-1])
        adds = best.additions(rest, taken)
        worth = {
            id: ranked.scores[id] + weights.complement * adds.get(id, 0.0) + weights.backlinks * (id in leading)
            for id in rest
        }
        rest.remove(chosen := max(worth, key=worth.__getitem__))
        taken.append(chosen)
    for later, earlier in pairwise(reversed([*taken, *rest[:1]])):
        ranked.scores[earlier] = max(ranked.scores[earlier], ranked.scores[later] + 0.0001)


def _leading(corpus: Corpus, ranked: Ranked) -> Iterator[Unit]:
    """The best hits, one at a time, so that one which a link has raised leads on in its turn."""
    done: set[int] = set()
    for _ in range(min(_FOLLOWED, len(ranked.scores))):
        done.add(best := min(ranked.scores.keys() - done, key=lambda id: (-ranked.scores[id], id)))
        yield from corpus.units([best])


def _follow_links(
    corpus: Corpus,
    question: Question,
    ranked: Ranked,
    match: _Match,
    similarities: "Similarities | None",
    weights: Weights,
) -> None:
    """What the best hits name may answer the rest of the question. It comes after the hit that led to it."""
    top = max(ranked.scores.values(), default=0.0) or 1.0
    for seed in (unit for unit in _leading(corpus, ranked) if not unit.speaker):
        if ranked.scores[seed.id] == top and set(question.terms) <= set(terms(f"{seed.title} {seed.text}")):
            break  # the best hit leaves nothing open
        strengths, briefs = linked(corpus, question, seed)
        if similarities:
            ranked.cosines.update(similarities.of(strengths.keys() - ranked.cosines.keys()))
        ceiling = 0.98 * ranked.scores[seed.id]
        share = (ranked.scores[seed.id] / top) ** 2
        for id, strength in strengths.items():
            own = ranked.scores.get(id) or match(id) * (1 + weights.document)
            raised = own + max(0.0, ceiling - own) * min(1.0, 1.5 * weights.links * strength * share)
            ranked.briefs[id], ranked.scores[id] = briefs[id], raised
