"""Cutting blocks into passages: the units of source text that search returns."""

from collections.abc import Iterator
from typing import NamedTuple

from wikimem._core.text.sentences import sentence_spans
from wikimem._core.text.words import squeeze
from wikimem._sources.blocks import Block

# Small blocks are joined up to the first size. The second is about what an embedding model reads.
_JOINED, _LONGEST = 700, 1100


class Passage(NamedTuple):
    text: str
    start_line: int
    end_line: int
    section: str = ""
    speaker: str = ""
    page: str = ""
    date: str = ""
    context: str = ""  # for a nested bullet, the headings and bullets above it


def passages_of(blocks: list[Block], lines: list[str]) -> list[Passage]:
    groups: list[list[Block]] = []
    size = 0
    titled = len(blocks) > 1 and blocks[0].level == 1
    for block in blocks[titled:]:
        length = sum(map(len, block.lines))
        last = groups[-1][-1] if groups else None
        same_turn = (
            last
            and last.setting == block.setting
            and last.speaker == block.speaker
            and not (block.speaker and block.skip)
        )
        joins = (
            last
            and (same_turn or block.kind == "row" == last.kind and last.setting.date == block.setting.date)
            and (
                last.level
                or not block.level
                and size + length <= _JOINED
                and not _starts_a_topic(block, groups[-1], size)
            )
        )
        if joins:
            groups[-1].append(block)
        else:
            groups.append([block])
        size = size + length if joins else length
    found = []
    for group in groups:
        first, text = group[0].start, "\n".join(lines[group[0].start - 1 : group[-1].end])
        seen, context = 0, " ".join(ancestor.text for ancestor in group[0].above) if group[0].depth > 1 else ""
        for start, end in _pieces(text):
            first += text.count("\n", seen, start)
            seen, piece = start, text[start:end]
            setting = (group[-1].section, group[0].speaker, group[0].setting.page, group[0].setting.date)
            found.append(Passage(squeeze(piece), first, first + piece.count("\n"), *setting, context))
    return found


def _starts_a_topic(block: Block, group: list[Block], size: int) -> bool:
    """Whether an outline leaves the bullet that the passage began under, or ends a long one."""
    return 0 < block.depth < group[-1].depth and (block.depth < group[0].depth or size > _JOINED / 3)


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """Even pieces that end where sentences do."""
    if len(text) <= _LONGEST:
        yield from [(0, len(text.rstrip()))] if text.strip() else []
        return
    size = len(text) / -(-len(text) // _LONGEST)
    start = end = -1
    for begin, finish in sentence_spans(text):
        if start >= 0 and (end - start >= size or finish - start > _LONGEST):
            yield start, end
            start = -1
        start, end = begin if start < 0 else start, finish
        while end - start > _LONGEST:
            cut = max(text.rfind(mark, start + _LONGEST // 2, start + _LONGEST) for mark in "\n ")
            cut = cut if cut > 0 else start + _LONGEST
            yield start, cut
            start = cut + text[cut].isspace()
    if start >= 0:
        yield start, end
