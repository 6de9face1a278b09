"""Telling tables from prose by where the text stands on a page."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_CELL_LENGTH, _LEAST_ROWS, _SAMPLE = 24, 3, 40


class Piece(NamedTuple):
    """A run of text on one line. `top` and `bottom` count from the top of the page."""

    text: str
    left: float
    right: float
    top: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top


class Table(NamedTuple):
    rows: list[list[str]]
    area: Piece

    def holds(self, piece: Piece) -> bool:
        x, y = (piece.left + piece.right) / 2, (piece.top + piece.bottom) / 2
        return self.area.left <= x <= self.area.right and self.area.top <= y <= self.area.bottom


def in_rows(pieces: Iterable[Piece]) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.top + piece.bottom):
        if rows and (piece.top + piece.bottom) / 2 < rows[-1][0].bottom - rows[-1][0].height / 10:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda piece: piece.left) for row in rows]


def aligned_tables(pieces: Iterable[Piece]) -> Iterator[Table]:
    """Runs of lines whose pieces stand in columns. Columns of prose have long pieces, and lists have markers."""
    run: list[list[Piece]] = []
    for row in [*in_rows(pieces), []]:
        is_next = run and row and row[0].top - run[-1][0].bottom < 2 * row[0].height
        if is_next and len(row) > 1 and _cells([*run[:_SAMPLE], row]):
            run.append(row)
            continue
        every = [piece for own in run for piece in own]
        is_terse = sum(len(piece.text) for piece in every) < len(every) * _CELL_LENGTH
        if len(run) >= _LEAST_ROWS and is_terse and any(len(own[0].text) > 2 for own in run) and (rows := _cells(run)):
            _, lefts, rights, tops, bottoms = zip(*every, strict=True)
            yield Table(_with_header(rows), Piece("", min(lefts), max(rights), min(tops), max(bottoms)))
        run = [row] if len(row) > 1 else []


def _cells(run: list[list[Piece]]) -> list[list[str]]:
    """A column ends where no piece reaches on. Empty if two pieces of a line would share one."""
    starts, reach = [], -1e9
    for piece in sorted((piece for row in run for piece in row), key=lambda piece: piece.left):
        starts += [piece.left] if piece.left > reach else []
        reach = max(reach, piece.right)
    placed = [{bisect(starts, piece.left) - 1: piece.text for piece in row} for row in run]
    if any(len(cells) < len(row) for cells, row in zip(placed, run, strict=True)):
        return []
    return [[cells.get(i, "") for i in range(len(starts))] for cells in placed]


def _with_header(rows: list[list[str]]) -> list[list[str]]:
    """Labels with their values have none."""
    return [["", ""], *rows] if all(len(row) == 2 and row[0].endswith(":") for row in rows) else rows
