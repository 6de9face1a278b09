"""What every reader yields: blocks, each with its lines, headings, speaker and date."""

import re
from typing import NamedTuple

from wikimem._core.text.sentences import plain

FIELD = re.compile(r"[*_]{0,2}(?P<key>[^\W\d_][\w .'’()/-]{0,40}?)[*_]{0,2}::?[*_]{0,2}[ \t]+(?P<value>\S.*)")
PROPERTY = re.compile(r"\s*[^\W\d_][\w-]*:: +\S")  # as Logseq and Dataview write it
LABELS = frozenset(
    "note notes update action todo decision summary reason warning tip example question answer done q a status "
    "result lesson problem comment title subject".split()
)
APPARATUS = re.compile(
    r"(?i)(?:[\dIVX]+\.? )?(?:references|bibliography|(?:works|literature) cited|citations|copyright|"
    r"acknowledge?ments?|footnotes|see also|contents|external links|further reading)"
)
ROLES = {
    "user": "User",
    "human": "User",
    "assistant": "Assistant",
    "ai": "Assistant",
    "chatgpt": "Assistant",
    "claude": "Assistant",
}


class Setting(NamedTuple):
    """What a converter or a table knows about a stretch of text."""

    page: str = ""
    date: str = ""
    speaker: str = ""
    author: str = ""
    about: str = ""  # the subject of a row or a record
    type: str = ""  # of that subject
    to: str = ""  # the other end, if the record is a relation
    opens: str = ""  # the title of a conversation that starts here
    aside: str = ""  # it is only quoted
    table: str = ""  # its lines are CSV


class Ancestor(NamedTuple):
    """A heading or a parent bullet above a block. The `depth` of a heading is 0."""

    line: int
    text: str
    depth: int = 0


class Block(NamedTuple):
    """`kind` is heading, paragraph, item, row or code. `lines` are the source's own, from `start` (counted from 1)."""

    kind: str
    start: int
    lines: tuple[str, ...]
    skip: int = 0  # characters of list marker or speaker before the text
    level: int = 0
    section: str = ""
    columns: tuple[str, ...] = ()
    cells: tuple[str, ...] = ()
    speaker: str = ""
    setting: Setting = Setting()
    depth: int = 0  # how many lists it is inside
    above: tuple[Ancestor, ...] = ()  # outermost first

    @property
    def end(self) -> int:
        return self.start + len(self.lines) - 1

    @property
    def text(self) -> str:
        return "\n".join(self.lines)[self.skip :]


def heading_text(block: Block) -> str:
    return plain(re.sub(r"^\s*#+\s+|\s+#+\s*$", "", block.text))
