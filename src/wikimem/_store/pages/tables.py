"""A writer's table. Each row is a sentence with its marks in its last cell, and the head is a generated line."""

import re
from collections.abc import Sequence

from wikimem._core.markup import escape_inline, visible
from wikimem._core.values import CELL
from wikimem._store.pages.page import MARK, Block, text_hash

ROW_START = re.compile(r"\|[ \t]*")
_ROW = re.compile(r"(\|[ \t]*)(.*?)([ \t]*\|\s*)")
_RULE = re.compile(r"\|(?: *:?-+:? *\|)+\s*")


def as_row(text: str) -> str:
    """The markdown between a row's outer bars."""
    return CELL.join(escape_inline(cell.strip()).replace("|", "\\|") for cell in text.split(CELL))


def new_head(columns: str, newline: str) -> Block:
    body = as_row(columns)
    extra = f" |{newline}|{' --- |' * len(columns.split(CELL))}{newline}"
    return Block("line", f"| {body}{extra}", name="head", lead="| ", body=body, extra=extra, hash=text_hash(body))


def table_length(lines: Sequence[str]) -> int:
    """How many of a paragraph's lines are a table. None are if a formatter has wrapped one as if it were prose."""
    if len(lines) < 2 or not _RULE.fullmatch(lines[1]):
        return 0
    count = next((i for i, line in enumerate(lines) if not _ROW.fullmatch(line)), len(lines))
    return 0 if MARK.search("".join(lines[count:])) else count


def read_head(lines: Sequence[str], number: int) -> Block:
    """It is a person's until the page's record says otherwise."""
    match = _ROW.fullmatch(lines[0])
    assert match
    return Block("other", lines[0] + lines[1], number, lead=match[1], body=match[2], extra=match[3] + lines[1])


def is_head(block: Block) -> bool:
    return block.is_row and not block.marks


def rows_around(blocks: Sequence[Block], at: int) -> range:
    """The positions of the table that holds a block, from its head on. Empty if the block is in none."""
    start = end = at
    while end < len(blocks) and blocks[end].text.startswith("|"):
        end += 1
    while end > at and start and blocks[start - 1].text.startswith("|"):
        start -= 1
    return range(start, end)


def columns_over(blocks: Sequence[Block], at: int) -> str:
    """The head of the table that holds a block, as text."""
    return next((visible(blocks[i].body) for i in rows_around(blocks, at)[:1] if is_head(blocks[i])), "")
