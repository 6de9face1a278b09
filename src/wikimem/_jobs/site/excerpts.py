"""The lines of a source, with a quote marked in them."""

import re
from dataclasses import dataclass

from wikimem._core.results import Citation

_AROUND = 4


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    before: str
    marked: str = ""
    after: str = ""


def numbered(text: str) -> list[Line]:
    return [Line(number, line) for number, line in enumerate(text.rstrip("\n").split("\n"), 1)]


def excerpt(text: str, citation: Citation) -> list[Line]:
    """Empty if the quote is no longer at its lines."""
    lines = numbered(text)
    cited = lines[max(0, citation.start_line - 1) : citation.end_line]
    found = re.search(r"\s+".join(map(re.escape, citation.quote.split())), "\n".join(line.before for line in cited))
    if not found or not cited:
        return []
    offset = 0
    for line in cited:
        start, end = max(0, found.start() - offset), max(0, found.end() - offset)
        lines[line.number - 1] = Line(line.number, line.before[:start], line.before[start:end], line.before[end:])
        offset += len(line.before) + 1
    return lines[max(0, citation.start_line - 1 - _AROUND) : citation.end_line + _AROUND]
