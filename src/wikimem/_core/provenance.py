"""The checks of a model's sentence that need no understanding: it brings no name and no number of its own."""

import re

from wikimem._core.text.names import find_names
from wikimem._core.text.values import is_date, is_number, tokens
from wikimem._core.text.words import fold, words

_MONEY = frozenset({"usd", "eur", "gbp", "jpy"})
# A name may be inflected, so this many of its last letters are free, down to a stem of the second length.
_ENDING, _STEM = 2, 4


def foreign_names(sentence: str, support: str) -> list[str]:
    """The names in the sentence that the support lacks."""
    folded = fold(support)
    parts = (word for name in find_names(sentence, initial=False) for word in words(name) if not word.isdecimal())
    first = words(sentence)[:1]  # its capital says nothing, also where a name follows, as in "Using Terraform"
    return [word for word in parts if word not in first and word[: max(_STEM, len(word) - _ENDING)] not in folded]


def foreign_numbers(sentence: str, support: str) -> list[str]:
    """The figures, dates and currencies in the sentence that the support lacks. Numbers in words are for Check."""
    known = set(tokens(support))
    dates = [_parts(token) for token in known if is_date(token)]
    known |= {str(part) for date in dates for part in date if part}
    known |= {str(int(run[:30])) for run in re.findall(r"(?<![\d.,:])\d+(?![.,:]?\d)", support)}
    figures = set(re.findall(r"(?<![1-9])\d", sentence))
    foreign = []
    for token in tokens(sentence):
        if is_date(token):
            year, month, day = _parts(token)
            has_day = any(month == other[1] and day in (0, other[2]) for other in dates)
            has_year = not year or any(str(year + step) in known for step in (-1, 0, 1))
            foreign += [] if has_day and has_year else [token]
        elif token not in known and (token in _MONEY or (is_number(token) and token.lstrip("-")[0] in figures)):
            foreign.append(token)
    return foreign


def _parts(token: str) -> list[int]:
    return [int(part or 0) for part in (token[1:].split("-") + ["", ""])[:3]]
