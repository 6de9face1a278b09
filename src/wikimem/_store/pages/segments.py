"""Cutting markdown into the pieces that may be wikimem's, by its shape and its footnote marks alone."""

import re
from collections.abc import Callable, Iterator

from wikimem._core.markup import masked, visible
from wikimem._store.pages.page import BULLET, MARK, Block
from wikimem._store.pages.tables import ROW_START, read_head, table_length

_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`\n]*$)|~{3,})", re.MULTILINE)
_DEFINITION = re.compile(r"\\?\[\^([^\]\s\\]+)\\?\]:")
_OPENS_A_BLOCK = re.compile(r"\s*$|\s*(?:[-*+]|1[.)])\s|#{1,6}\s|\\?\[\^[^\]]*\]:|<!--|```|~~~|[<=>]{7}")
_NUMBERED = re.compile(r"\s*\d{1,9}[.)]\s")
# A person may strike a sentence through with its marks.
_MARKS = re.compile(rf"(?:[ \t]*{MARK.pattern})+(?:~~)?")
_INVITATION = re.compile(r"<!-- wikimem *-->\s*$")


def segments(lines: list[str], first: int, is_ours: Callable[[str], bool]) -> Iterator[Block]:
    """A piece that ends in marks of which `is_ours` is true is a `sentence`, until the page's record says more."""
    at = 0
    while at < len(lines):
        if lines[at].isspace():
            yield Block("other", lines[at], first + at)
            at += 1
            continue
        end = _end_of_block(lines, at)
        if length := table_length(lines[at:end]):
            end = at + length
            yield read_head(lines[at:end], first + at)
            for row in range(at + 2, end):
                yield from _marked_pieces(lines[row], first + row, is_ours, ROW_START)
        else:
            yield from _pieces("".join(lines[at:end]), first + at, is_ours)
        at = end


def _end_of_block(lines: list[str], at: int) -> int:
    line, end = lines[at], at + 1
    if fence := _FENCE.match(line):
        # An unclosed fence must not hide the claims below it.
        return next((i + 1 for i in range(end, len(lines)) if lines[i].lstrip().startswith(fence[1])), end)
    if _HEADING.match(line) or line.startswith(("<!--", "<<<<<<<", "=======", ">>>>>>>")):
        return end
    numbered = _NUMBERED.match(line)
    while end < len(lines) and not _OPENS_A_BLOCK.match(lines[end]) and not (numbered and _NUMBERED.match(lines[end])):
        end += 1
    if (marker := BULLET.match(line)) and MARK.search("".join(lines[at:end])):
        # What a person has nested under a claim goes wherever the claim does.
        indent = len(marker[0]) - len(marker[0].lstrip())
        while (
            end < len(lines)
            and lines[end][indent : indent + 1] in (" ", "\t")
            and lines[end].strip()
            and not MARK.search(lines[end])
        ):
            end += 1
    return end


def _pieces(text: str, number: int, is_ours: Callable[[str], bool]) -> Iterator[Block]:
    if _FENCE.match(text) and text.count("\n", 0, -1):
        yield Block("code", text, number)
    elif heading := _HEADING.match(text):
        yield Block("heading", text, number, visible(heading[2]), level=len(heading[1]))
    elif _INVITATION.match(text):
        yield Block("state", text, number)
    elif definition := _DEFINITION.match(text):
        ours = is_ours(definition[1])
        yield Block(
            "footnote" if ours else "other", text, number, definition[1] * ours, body=text[definition.end() :] * ours
        )
    elif "[^" in text:
        yield from _marked_pieces(text, number, is_ours, BULLET)
    else:
        yield Block("other", text, number)


def _marked_pieces(text: str, number: int, is_ours: Callable[[str], bool], opener: re.Pattern[str]) -> Iterator[Block]:
    outside_code = masked(text.replace("\\", " "))
    runs = [
        run
        for run in _MARKS.finditer(text)
        if any(map(is_ours, MARK.findall(run[0])))
        and ("\0" not in outside_code[run.start() : run.end()] or not text[run.end() :].strip())
    ]
    marker, start = opener.match(text), 0
    for run in runs:
        rest = text[run.end() :]
        end = len(text) if marker and run is runs[-1] else len(text) - len(rest.lstrip())
        lead = marker[0] if marker and not start else ""
        marks = tuple(mark for mark in MARK.findall(run[0]) if is_ours(mark))
        # A footnote of the person's own stays with the text.
        theirs = "".join(match[0] for match in MARK.finditer(run[0]) if match[1] not in marks)
        body = text[start + len(lead) : run.start()] + "~~" * run[0].endswith("~~")
        line = number + text.count("\n", 0, start)
        yield Block(
            "sentence", text[start:end], line, lead=lead, body=body, extra=theirs + text[run.end() : end], marks=marks
        )
        start = end
    if start < len(text):
        yield Block("other", text[start:], number + text.count("\n", 0, start))
