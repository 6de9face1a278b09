"""What a query asks for: its words, and the time that it is about."""

import calendar
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from wikimem._core.text.dates import find_dates, relative_date
from wikimem._core.text.words import STOP
from wikimem._search.index.keywords import terms

_PAST = re.compile(
    r"\b(?:before|previous(?:ly)?|former(?:ly)?|earlier|used to|original(?:ly)?|initial(?:ly)?|at first|history|old)\b",
    re.I,
)
_AT = re.compile(
    r"\b(?:in|on|during|as of|by|at|of|around|before|after|until)\s+(?:the\s+)?"
    r"(?:(?:end|start|beginning|middle) of\s+|early |late |mid-)?$",
    re.I,
)
_YEAR = re.compile(r"\b(?:in|during|of) ((?:19|20)\d\d)\b(?!-)")
_MOST_TERMS = 64


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    terms: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]  # adjacent words
    about_the_past: bool
    period: tuple[str, str] | None  # first and last day; a year of "0000" means any year

    def names(self, name: str) -> bool:
        return bool(own := title_terms(name)) and own.issubset(self.terms)

    def last_day(self, today: str) -> str:
        """The end of its period. "In April" is the latest April that has begun."""
        if not self.period:
            return ""
        first, last = self.period
        if not first.startswith("0000"):
            return last
        year = int(today[:4]) - (first[5:] > today[5:10])
        return f"{year}{last[4:]}".replace("-02-29", "-02-29" if calendar.isleap(year) else "-02-28")


@cache
def _small_words() -> frozenset[str]:
    return frozenset(terms(" ".join(STOP)))


@lru_cache(maxsize=20_000)
def title_terms(title: str) -> frozenset[str]:
    """Without what only tells it from a namesake, as in "Mercury (planet)" or "Paris, Texas"."""
    return frozenset(terms(re.split(r" \(|, ", title)[0])) - _small_words()


def read_question(text: str, today: str) -> Question:
    stop = _small_words()
    every = terms(text)[:_MOST_TERMS]
    # A query of nothing but small words is still looked up.
    kept = [term for term in every if term not in stop] or every
    pairs = [(a, b) for a, b in pairwise(every) if a in kept and b in kept]
    return Question(
        text, tuple(dict.fromkeys(kept)), tuple(dict.fromkeys(pairs)), bool(_PAST.search(text)), _period(text, today)
    )


def _period(text: str, today: str) -> tuple[str, str] | None:
    for at in find_dates(text):
        if _AT.search(text[: at.start]) and not at.ambiguous:
            month = f"{at.year:04}-{at.month:02}"
            return (
                f"{month}-{at.day or 1:02}",
                f"{month}-{at.day or calendar.monthrange(at.year or 2000, at.month)[1]:02}",
            )
    if year := _YEAR.search(text):
        return f"{year[1]}-01-01", f"{year[1]}-12-31"
    day = relative_date(text, today)
    if day and day < today[:10]:
        month_end = f"{day[:8]}{calendar.monthrange(int(day[:4]), int(day[5:7]))[1]}"
        return day, f"{day[:4]}-12-31" if "year" in text else month_end if "month" in text else day
    return None
