"""What of a query goes into its vector. The words that tell this wiki's passages apart count most."""

import math
import re

from wikimem._search.corpus import Corpus
from wikimem._search.index.keywords import rarity, terms
from wikimem._search.question import Question

_WORD = re.compile(r"([^\W_]+)(?:['’]s\b)?")
# The rarity of a word that one passage in ten has.
_COMMON = rarity(100, 1000)
_LEAST_WEIGHT = 0.2


def without_main_speakers(corpus: Corpus, question: Question) -> str:
    """In a wiki of chats, a speaker's name would draw the vector to greetings. Ranking favours their turns anyway."""
    named = {term for name in corpus.speakers() if question.names(name) for term in terms(name)}
    common = {term for term in named if corpus.rarity(term) < _COMMON}
    if not common or common.issuperset(question.terms):
        return question.text
    return _WORD.sub(lambda word: "" if common.intersection(terms(word[1])) else word[0], question.text)


def weight_of(corpus: Corpus, question: Question, word: str) -> float:
    rarities = (corpus.rarity(term) for term in terms(word) if term in question.terms)
    return _LEAST_WEIGHT + math.sqrt(max(rarities, default=0.0))
