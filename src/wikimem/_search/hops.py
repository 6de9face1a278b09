"""One step along the links: to what a hit links to or names, and the question does not."""

import re
from contextlib import suppress

from wikimem._core.errors import NotFound
from wikimem._core.text.names import find_names
from wikimem._search.corpus import Corpus
from wikimem._search.index.keywords import terms
from wikimem._search.index.store import Brief, Unit
from wikimem._search.question import Question, title_terms
from wikimem._store.vault import Vault

_NAMES, _DEPTH = 12, 20
# The strength of a text that only shares a name with the hit, where one about the thing named has 1.
_SHARED_NAME = 0.7


def linked(corpus: Corpus, question: Question, seed: Unit) -> tuple[dict[int, float], dict[int, Brief]]:
    """Each unit's strength, from 0 to 1: how firmly it is linked, and how much it has of what the hit lacks."""
    said, asked = set(terms(f"{seed.title} {seed.text}")), set(question.terms)
    lacking = {term: corpus.rarity(term) for term in question.terms if term not in said}
    if not lacking:
        return {}, {}
    pages = _linked_pages(corpus.shelf_of(seed.file).vault, seed)
    named = (*pages.values(), *find_names(seed.text, initial=False), *find_names(seed.title)[:1])
    mentioned = dict.fromkeys(tuple(terms(name)) for name in named)
    names = [name for name in mentioned if name and not asked.issuperset(name)][:_NAMES]
    scores = corpus.naming(names, dict.fromkeys(lacking, 1.0), _DEPTH)
    briefs = {id: b for id, b in corpus.briefs(scores).items() if b.file != seed.file and not b.speaker}
    top = max((scores[id] for id in briefs), default=1.0)
    strengths = {}
    for id, brief in briefs.items():
        title = title_terms(brief.title)
        about = (
            bool(title) and (title <= said or brief.file in pages) and not title <= asked and brief.title != seed.title
        )
        share = scores[id] / top
        strengths[id] = 0.5 + share / 2 if about else _SHARED_NAME * share**2
    open_share = sum(lacking.values()) / sum(map(corpus.rarity, question.terms))
    return {id: strength * min(1.0, 0.4 + 2 * open_share) for id, strength in strengths.items()}, briefs


def _linked_pages(vault: Vault, seed: Unit) -> dict[str, str]:
    """Their titles, by path. A link's label may be any words."""
    found: dict[str, str] = {}
    for target in re.findall(r"(?m)^link:(.*)", seed.facets)[:_NAMES]:
        with suppress(NotFound):
            found |= {row.path: row.title for row in vault.catalog.pages([vault.pages.find(target)])}
    return found
