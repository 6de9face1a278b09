"""A source as the rest of wikimem sees it."""

from dataclasses import dataclass, field
from functools import cached_property

from wikimem._sources.blocks import Block
from wikimem._sources.passages import Passage, passages_of
from wikimem._sources.statements import Statement, statements_of

__all__ = ["Document", "Passage", "Statement"]


@dataclass(frozen=True)
class Document:
    lines: list[str]
    blocks: list[Block]
    title: str = ""
    date: str = ""
    date_problem: tuple[int, str] | None = None  # the line and text of an ambiguous date
    author: str = ""
    header: dict[str, str] = field(default_factory=dict)  # lower-case keys
    derived: bool = False  # written by wikimem
    body_start: int = 1  # the first line after its frontmatter

    @cached_property
    def statements(self) -> list[Statement]:
        return statements_of(self.blocks)

    @cached_property
    def passages(self) -> list[Passage]:
        return passages_of(self.blocks, self.lines)

    @property
    def is_transcript(self) -> bool:
        """Whether it is a conversation with an assistant."""
        spoken = any(block.speaker == "Assistant" and not block.setting.aside for block in self.blocks)
        return spoken or self.header.get("kind") == "chat"

    @property
    def empty(self) -> bool:
        return not any(line.strip() for block in self.blocks for line in block.lines)
