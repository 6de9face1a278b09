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
    titled = len(blocks) > 1 and blocks[0].level == 1
    return [passage for group in _groups(blocks[titled:]) for passage in _group_passages(group, lines)]


def _groups(blocks: list[Block]) -> list[list[Block]]:
    """Join neighbouring blocks that are best read together."""
    groups: list[list[Block]] = []
    size = 0
    for block in blocks:
        length = sum(map(len, block.lines))
        if groups and _joins(block, length, groups[-1], size):
            groups[-1].append(block)
            size += length
        else:
            groups.append([block])
            size = length
    return groups


def _joins(block: Block, length: int, group: list[Block], size: int) -> bool:
    """Whether a block of `length` characters belongs to the group before it, which has `size` so far."""
    last = group[-1]
    same_speaker = last.speaker == block.speaker and not (block.speaker and block.skip)
    # The remarks in an outline are too short to be found one by one.
    same_turn = last.setting == block.setting and (same_speaker or bool(block.depth and last.depth))
    if not (same_turn or block.kind == "row" == last.kind and last.setting.date == block.setting.date):
        return False
    if last.level:  # a heading stays with what follows it
        return True
    return not block.level and size + length <= _JOINED and not _starts_a_topic(block, group, size)


def _group_passages(group: list[Block], lines: list[str]) -> Iterator[Passage]:
    """One passage, or several if the group is too long for one."""
    first, last = group[0], group[-1]
    text = "\n".join(lines[first.start - 1 : last.end])
    context = " ".join(ancestor.text for ancestor in first.above) if first.depth > 1 else ""
    speaker = first.speaker if all(block.speaker == first.speaker for block in group) else ""
    setting = (last.section, speaker, first.setting.page, first.setting.date)
    line, seen = first.start, 0
    for start, end in _pieces(text):
        line += text.count("\n", seen, start)
        seen, piece = start, text[start:end]
        yield Passage(squeeze(piece), line, line + piece.count("\n"), *setting, context)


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
