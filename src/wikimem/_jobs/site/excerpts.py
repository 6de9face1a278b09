"""The lines of a source, with a quote marked in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wikimem._core.results import Citation

_AROUND = 4


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    before: str
    marked: str = ""
    after: str = ""


def numbered(lines: Sequence[str], first: int = 1) -> list[Line]:
    return [Line(number, line) for number, line in enumerate(lines, first)]


def _pattern(citation: Citation) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, citation.quote.split())))


def _cited(lines: Sequence[str], citation: Citation) -> str:
    return "\n".join(lines[max(0, citation.start_line - 1) : citation.end_line])


def located(lines: Sequence[str], citation: Citation) -> Citation | None:
    """With the lines at which its quote stands now, if the source still has it. Of several places, the nearest."""
    if citation.quote in " ".join(_cited(lines, citation).split()):
        return citation
    text = "\n".join(lines)
    places = [(text.count("\n", 0, at.start()) + 1, at[0].count("\n")) for at in _pattern(citation).finditer(text)]
    if not places:
        return None
    start, more = min(places, key=lambda place: abs(place[0] - citation.start_line))
    return replace(citation, start_line=start, end_line=start + more)


def excerpt(lines: Sequence[str], citation: Citation) -> list[Line]:
    """Empty if the source no longer has the quote."""
    at = located(lines, citation)
    found = at and _pattern(at).search(_cited(lines, at))
    if not at or not found:
        return []
    first, offset = max(1, at.start_line - _AROUND), 0
    shown = numbered(lines[first - 1 : at.end_line + _AROUND], first)
    for i, line in enumerate(shown):
        if at.start_line <= line.number <= at.end_line:
            start, end = max(0, found.start() - offset), max(0, found.end() - offset)
            shown[i] = Line(line.number, line.before[:start], line.before[start:end], line.before[end:])
            offset += len(line.before) + 1
    return shown
