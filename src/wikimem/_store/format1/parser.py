"""Finding the lines of format 1 in a page."""

import re
from dataclasses import dataclass, field

from wikimem._core.errors import InvalidFile
from wikimem._core.markup import masked, read_fields, visible
from wikimem._core.values import Evidence, digest
from wikimem._store.format1.footnotes import HEAD, read_evidence
from wikimem._store.pages.page import Block

_ANCHOR = re.compile(r' ?<a id="(\w+)" data-sum="(\w*)"></a>')
_BULLET = re.compile(r"[-*+] ")
_GENERATED = re.compile(r" <!-- (opening|overview|notice|about|records|fed|answer) ([^<>]*)-->\s*$")
_STATE = re.compile(r"<!-- wikimem ([^<>]*\w[^<>]*)-->\s*$")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_BREAK = re.compile(r"\s*$|[-*+] |#|\[\^[^\]]*\]:|<!--|\s+[-*+] |```|~~~")
_SIGN = re.compile(r"(?m)^<!-- wikimem \w|^\[\^[^\]\s]+\]: .*<!-- source\b")


@dataclass(slots=True)
class Parsed:
    """`parts` are its blocks, and between them the other lines, with the number of the first."""

    parts: list[Block | tuple[list[str], int]] = field(default_factory=list)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    state: dict[str, str] = field(default_factory=dict)

    @property
    def blocks(self) -> list[Block]:
        return [part for part in self.parts if isinstance(part, Block)]


def occurs_in(text: str) -> bool:
    return "<!-- " in text and _SIGN.search(text) is not None


def checksum(markdown: str) -> str:
    return digest(visible(markdown), size=4)


def parse(path: str, lines: list[str], first: int) -> Parsed | None:
    """None if the page only shows such lines in code."""
    parser = _Parser(lines, first)
    try:
        parsed = parser.run()
    except ValueError:
        hint = "Restore the line with `git diff` as a guide, or delete it."
        raise InvalidFile(path, first + parser.at, "its bookkeeping is damaged.", hint=hint) from None
    _disown_copies(parsed)
    return parsed if parsed.evidence or parsed.state else None


def _disown_copies(parsed: Parsed) -> None:
    """A bullet with no evidence here is a person's. So is one of theirs that stands beside its unedited original."""
    ids, sources = {e.claim for e in parsed.evidence.values()}, {e.source for e in parsed.evidence.values()}
    marks = re.compile("|".join(re.escape(f"[^{source}]") for source in sources) or "(?!)")
    claims = sorted((b for b in parsed.blocks if b.kind == "claim"), key=lambda b: (not b.edited, -b.line))
    bullets = {block.name: block for block in claims if block.name in ids}
    for i, part in enumerate(parsed.parts):
        if not isinstance(part, Block) or part.kind not in ("claim", "line"):
            continue
        body = marks.sub("", part.body)
        is_ours = (
            not part.edited
            if part.kind == "line"
            else bullets.get(part.name) is part or (part.name in ids and not part.edited)
        )
        parsed.parts[i] = (
            part._replace(body=body)
            if is_ours
            else Block("other", part.lead + body + part.extra, part.line, format1=True)
        )


class _Parser:
    def __init__(self, lines: list[str], first: int) -> None:
        self.lines, self.first, self.at, self.parsed = lines, first, 0, Parsed()

    def run(self) -> Parsed:
        parts = self.parsed.parts
        while self.at < len(self.lines):
            start = self.at
            if block := self._block(self.lines[start], self.first + start):
                parts.append(block._replace(format1=True))
                self.at = start + block.text.count("\n", 0, -1) + 1
                continue
            self.at = self._end_of_fence(start) or start + 1
            if parts and not isinstance(parts[-1], Block):
                parts[-1][0].extend(self.lines[start : self.at])
            else:
                parts.append((self.lines[start : self.at], self.first + start))
        return self.parsed

    def _end_of_fence(self, start: int) -> int:
        fence, rest = _FENCE.match(self.lines[start]), range(start + 1, len(self.lines))
        return next((i + 1 for i in rest if self.lines[i].lstrip().startswith(fence[1])), 0) if fence else 0

    def _block(self, line: str, number: int) -> Block | None:
        if state := _STATE.match(line):
            self.parsed.state |= read_fields(state[1])
            return Block("state", line, number)
        if head := HEAD.match(line):
            return self._footnote(head, number)
        if "-->" in line and (made := _GENERATED.search(line)):
            body, given = line[: made.start()], read_fields(made[2])
            rests = tuple(filter(None, given.get("from", "").split(",")))
            edited, end = checksum(body) != given.get("sum"), line[len(line.rstrip()) :]
            return Block("line", line, number, made[1], body=body, extra=end, edited=edited, claims=rests)
        return self._claim(number) if _BULLET.match(line) else None

    def _claim(self, number: int) -> Block | None:
        end = self.at + 1
        # A formatter may have wrapped the bullet.
        while "</a>" not in self.lines[end - 1] and end < len(self.lines) and not _BREAK.match(self.lines[end]):
            end += 1
        own = "".join(self.lines[self.at : end])
        anchors = list(_ANCHOR.finditer(masked(own))) or list(
            _ANCHOR.finditer(own.rstrip()[-48:].rjust(len(own.rstrip())))
        )
        if not anchors:
            return None
        anchor = anchors[-1]
        while end < len(self.lines) and self.lines[end][0] in " \t" and self.lines[end].strip():
            end += 1
        text, body = "".join(self.lines[self.at : end]), own[2 : anchor.start()]
        edited = checksum(body) != anchor[2]
        return Block("claim", text, number, anchor[1], own[:2], body, text[anchor.end() :], edited, claims=(anchor[1],))

    def _footnote(self, head: re.Match[str], number: int) -> Block:
        start, shared, extra = self.at, read_fields(head[2]), []
        end = self.at = start + 1
        while self.at < len(self.lines) and self.lines[self.at][0] in " \t\r\n":
            line = self.lines[self.at]
            if evidence := read_evidence(line, head[1], shared):
                self.parsed.evidence[evidence.key] = evidence
            elif line.strip():
                extra.append(line)
            self.at += 1
            end = self.at if line.strip() else end
        return Block("footnote", "".join(self.lines[start:end]), number, head[1], extra="".join(extra))
