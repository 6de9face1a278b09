"""Parsing a page into blocks. The blocks, joined, are the page again, byte for byte."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import list_of, read_front, split_front, text_of
from wikimem._core.markup import checksum, masked, read_fields, visible
from wikimem._core.values import Evidence
from wikimem._store.pages.footnotes import HEAD, read_evidence

ANCHOR = re.compile(r' ?<a id="(\w+)" data-sum="(\w*)"></a>')
BULLET = re.compile(r"[-*+] ")
_GENERATED = re.compile(r" <!-- (opening|overview|notice|about|records|fed|answer) ([^<>]*)-->\s*$")
_BOOK = re.compile(r"<!-- wikimem\b([^<>]*)-->\s*$")
_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_BREAK = re.compile(r"\s*$|[-*+] |#|\[\^[^\]]*\]:|<!--|\s+[-*+] |```|~~~")


class Block(NamedTuple):
    """`kind` is heading, claim, generated, footnote, book (the page's bookkeeping), code or other."""

    kind: str
    text: str
    line: int = 0
    name: str = ""  # a claim's id, a heading's text, a generated line's slot or a footnote's label
    body: str = ""  # the markdown that the checksum covers
    edited: bool = False
    level: int = 0
    rests: tuple[str, ...] = ()  # the claims that a generated line rests on
    extra: str = ""  # what a person wrote after a claim's anchor, or among a footnote's quotes


@dataclass(frozen=True)
class Page:
    path: str
    front: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    blocks: tuple[Block, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    book: dict[str, str] = field(default_factory=dict)
    newline: str = "\n"

    @property
    def text(self) -> str:
        return self.front + "".join(block.text for block in self.blocks)

    @cached_property
    def managed(self) -> bool:
        """Whether wikimem may edit it."""
        return bool(self.evidence) or any(block.kind == "book" for block in self.blocks)

    @property
    def stem(self) -> str:
        return posixpath.splitext(posixpath.basename(self.path))[0]

    @cached_property
    def title(self) -> str:
        heading = next((b.name for b in self.blocks if b.level == 1), "")
        return " ".join((text_of(self.meta.get("title")) or heading or self.stem).split())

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
    def bullets(self) -> dict[str, Block]:
        """The bullet of each claim. Where a person has copied one, the unedited one counts."""
        ids = {e.claim for e in self.evidence}
        claims = [block for block in self.blocks if block.kind == "claim" and block.name in ids]
        return {block.name: block for block in sorted(claims, key=lambda b: (not b.edited, -b.line))}

    def notes(self) -> Iterator[tuple[int, str]]:
        """Each line that a person wrote, with its number."""
        for block in self.blocks:
            if block.kind == "claim" and self.bullets.get(block.name) is block or block.kind == "footnote":
                text, first = block.extra, block.line + block.text.count("\n") - block.extra.count("\n")
            elif block.kind == "book" or (block.kind == "generated" and not block.edited):
                continue
            elif block.kind == "heading":
                text, first = "\n" if self.managed else block.text, block.line
            else:
                text, first = block.body or block.text, block.line
            yield from enumerate(split_lines(text), first)


def split_lines(text: str) -> list[str]:
    """With their ends. Only LF ends a line, as in git and in editors."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive a round trip."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def parse_page(path: str, text: str, *, merging: bool = False) -> Page:
    front, body = split_front(text)
    parser = _Parser(path, split_lines(body), front.count("\n") + 1)
    blocks = tuple(parser.blocks())
    conflict = "<<<<<<< " in text and re.search(r"(?m)^<{7} ", text)
    if conflict and not merging and (parser.evidence or parser.book) and re.search(r"(?m)^>{7} ", text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise InvalidFile(path, line, "it has merge conflict markers.", hint="Run `wikimem lint --fix`.")
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return Page(path, front, read_front(front, path), blocks, tuple(parser.evidence.values()), parser.book, newline)


class _Parser:
    def __init__(self, path: str, lines: list[str], first: int) -> None:
        self.path, self.lines, self.first, self.at = path, lines, first, 0
        self.evidence: dict[str, Evidence] = {}
        self.book: dict[str, str] = {}

    def blocks(self) -> Iterator[Block]:
        while self.at < len(self.lines):
            start = self.at
            try:
                block = self._block(self.lines[start], self.first + start)
            except ValueError:
                hint = "Restore the line with `git diff` as a guide, or delete it."
                raise InvalidFile(self.path, self.first + self.at, "its bookkeeping is damaged.", hint=hint) from None
            self.at = start + block.text.count("\n", 0, -1) + 1
            yield block

    def _block(self, line: str, number: int) -> Block:
        if line.isspace():
            return Block("other", line, number)
        if fence := _FENCE.match(line):
            rest = range(self.at + 1, len(self.lines))
            end = next((i for i in rest if self.lines[i].lstrip().startswith(fence[1])), None)
            # An unclosed fence must not hide the claims below it.
            if end is not None:
                return Block("code", "".join(self.lines[self.at : end + 1]), number)
        if heading := _HEADING.match(line):
            return Block("heading", line, number, visible(heading[2]), level=len(heading[1]))
        if book := _BOOK.match(line):
            self.book |= read_fields(book[1])
            return Block("book", line, number)
        if head := HEAD.match(line):
            return self._footnote(head, number)
        if "-->" in line and (made := _GENERATED.search(line)):
            body, given = line[: made.start()], read_fields(made[2])
            rests = tuple(filter(None, given.get("from", "").split(",")))
            return Block("generated", line, number, made[1], body, checksum(body) != given.get("sum"), rests=rests)
        return (self._claim(number) if BULLET.match(line) else None) or Block("other", line, number)

    def _claim(self, number: int) -> Block | None:
        end = self.at + 1
        # A formatter may have wrapped the bullet.
        while "</a>" not in self.lines[end - 1] and end < len(self.lines) and not _BREAK.match(self.lines[end]):
            end += 1
        own = "".join(self.lines[self.at : end])
        anchors = list(ANCHOR.finditer(masked(own))) or list(
            ANCHOR.finditer(own.rstrip()[-48:].rjust(len(own.rstrip())))
        )
        if not anchors:
            return None
        anchor = anchors[-1]
        while end < len(self.lines) and self.lines[end][0] in " \t" and self.lines[end].strip():
            end += 1
        text, body = "".join(self.lines[self.at : end]), own[2 : anchor.start()]
        return Block("claim", text, number, anchor[1], body, checksum(body) != anchor[2], extra=text[anchor.end() :])

    def _footnote(self, head: re.Match[str], number: int) -> Block:
        start, shared, extra = self.at, read_fields(head[2]), []
        end = self.at = start + 1
        while self.at < len(self.lines) and self.lines[self.at][0] in " \t\r\n":
            line = self.lines[self.at]
            if evidence := read_evidence(line, head[1], shared):
                self.evidence.setdefault(evidence.key, evidence)
            elif line.strip():
                extra.append(line)
            self.at += 1
            end = self.at if line.strip() else end
        return Block("footnote", "".join(self.lines[start:end]), number, head[1], extra="".join(extra))
