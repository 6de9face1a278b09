"""A page as blocks. The blocks, joined, are the page again, byte for byte."""

import html
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from wikimem._core.frontmatter import list_of, text_of
from wikimem._core.markup import escape, visible
from wikimem._core.values import Evidence, digest
from wikimem._store.pages.record import PageRecord

BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
# A formatter that knows no footnotes escapes the brackets.
MARK = re.compile(r"\\?\[\^([a-z0-9]{4,8})\\?\]")
# The kinds of block that say what claims say.
CITING = ("claim", "sentence")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DECORATION = re.compile(r"[\s\\*_`<>]+")


class Block(NamedTuple):
    """Ours are a `claim` as code words it, a model's `sentence`, a `line` that code generates, and a `footnote`.

    The other kinds are `heading`, `code`, `other`, and the `state` line of format 1. A paragraph may hold several.
    """

    kind: str
    text: str
    line: int = 0
    name: str = ""  # a heading's text, a line's slot or a footnote's mark
    lead: str = ""  # its list marker, or the bar that opens a table's row
    body: str = ""  # the markdown between that and its marks
    extra: str = ""  # what follows its marks: white space, and what a person has added to a bullet
    edited: bool = False
    level: int = 0  # of a heading
    marks: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()  # the claim of each mark
    keys: tuple[str, ...] = ()  # of a sentence: the evidence whose wording it was written from
    hash: str = ""  # of the text that wikimem wrote
    format1: bool = False

    @property
    def is_row(self) -> bool:
        return self.lead.startswith("|")

    @property
    def is_bullet(self) -> bool:
        return bool(self.lead) and not self.is_row

    @property
    def added(self) -> str:
        """What a person has put after its marks, so that it can stand without the block."""
        if self.is_row:
            return f"|{self.extra}" if self.extra.strip("|:- \t\r\n") else ""
        return self.extra.lstrip("\r\n") if self.extra.strip() else ""

    @property
    def own_claims(self) -> tuple[str, ...]:
        """Those that it states. A bullet's other marks point to what replaced or doubts it."""
        return self.claims if self.kind == "sentence" else self.claims[:1] if self.kind == "claim" else ()


@dataclass(frozen=True)
class Page:
    path: str
    front: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    blocks: tuple[Block, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    state: dict[str, str] = field(default_factory=dict)
    newline: str = "\n"
    record: PageRecord | None = None
    expected: frozenset[str] = frozenset()  # the claims that wikimem wrote into this version of the page
    filed: Mapping[str, tuple[str, Evidence]] = field(
        default_factory=dict
    )  # by key, the page and evidence in the ledger
    signature: str = ""
    is_format1: bool = False  # in whole or in part
    is_unsettled: bool = False  # a merge, a move or an old buffer has left it out of step with the ledger
    moved_from: str = ""
    has_moved_lines: bool = False

    @property
    def text(self) -> str:
        return self.front + "".join(block.text for block in self.blocks)

    @cached_property
    def managed(self) -> bool:
        """Whether wikimem may edit it."""
        return bool(self.record or self.evidence) or any(block.kind == "state" for block in self.blocks)

    @property
    def stem(self) -> str:
        return posixpath.splitext(posixpath.basename(self.path))[0]

    @cached_property
    def title(self) -> str:
        """A page of ours has it twice, in its frontmatter and its heading. The one that a person changed counts."""
        heading, named = next((b for b in self.blocks if b.level == 1), None), text_of(self.meta.get("title"))
        if heading and named == self.state.get("subject") and text_hash(heading.name) != text_hash(escape(named)):
            named = ""
        return " ".join((named or (heading.name if heading else "") or self.stem).split())

    @property
    def subject(self) -> str:
        """What its claims are about. A page that was split off keeps the subject of the whole."""
        return self.state.get("part_of") or self.title

    @property
    def type(self) -> str:
        return text_of(self.meta.get("type"))

    @property
    def aliases(self) -> list[str]:
        return list_of(self.meta.get("aliases"))

    @property
    def pinned(self) -> bool:
        return text_of(self.meta.get("pinned")).lower() in ("true", "yes")

    @cached_property
    def shown(self) -> dict[str, Block]:
        """The block that states each claim. Of several, one that a person has edited."""
        return {
            id: block for block in sorted(self.blocks, key=lambda b: (b.edited, -b.line)) for id in block.own_claims
        }

    def notes(self) -> Iterator[tuple[int, str]]:
        """Each line that a person wrote, with its number."""
        lines: dict[int, str] = {}
        for block in self.blocks:
            if block.kind in CITING and block.is_row:
                text, first = block.added, block.line
            elif block.kind in (*CITING, "footnote"):
                text, first = block.extra, block.line + block.text.count("\n") - block.extra.count("\n")
            elif block.kind in ("state", "line") or (block.kind == "heading" and self.managed):
                continue
            else:
                text, first = block.text, block.line
            for number, line in enumerate(split_lines(text), first):
                lines[number] = lines.get(number, "") + line
        yield from lines.items()


def text_hash(markdown: str) -> str:
    """The same however a formatter wraps, escapes or emphasises the text, and whatever it links to."""
    return _text_hash(markdown.strip())


@lru_cache(maxsize=30_000)  # what is hashed to write a page is hashed again to read it
def _text_hash(markdown: str) -> str:
    return digest(_DECORATION.sub("", html.unescape(visible(MARK.sub("", markdown)))), size=6)


def split_lines(text: str) -> list[str]:
    """With their ends. Only LF ends a line, as in git and in editors."""
    return _LINE.findall(text)


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive a round trip."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
