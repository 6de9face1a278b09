"""The block structure of markdown, text and reStructuredText."""

import re
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from wikimem._core.markup import read_fields
from wikimem._core.text.sentences import plain
from wikimem._core.text.words import STOP
from wikimem._sources.blocks import APPARATUS, FIELD, PROPERTY, Ancestor, Block, Setting, heading_text
from wikimem._sources.logs import log_blocks
from wikimem._sources.speakers import TURN, with_speakers
from wikimem._sources.tables import table_blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_NARROWEST_WRAP = 40
_LOGSEQ_RECORDS = re.compile(
    r"(?m)^[ \t]*(?:(?:id|collapsed|heading|background-color|(?:logseq|query|card|hl|ls)[.-][\w.-]+):: .*"
    r"|:LOGBOOK:(?:\n[ \t]*(?:CLOCK:|\* State).*)*\n[ \t]*:END:[ \t]*)$"
)
_MARK = re.compile(r"\*\*.*\*\* <!-- mark\b([^<>]*)-->")
_MARKER = re.compile(r"(?:\s*>)*\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)*")
_PARENT_LENGTH = 160
_RULE = re.compile(r"([=\-~^\"'`#*+_.:])\1{2,}\s*")


def cells(row: str) -> tuple[str, ...]:
    return tuple(plain(cell) for cell in re.split(r"(?<!\\)\|", row.strip().strip("|")))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def blocks_of(
    lines: list[str], first: int, suffix: str, title: str = "", *, marked: bool = False, date_order: str = ""
) -> list[Block]:
    """The blocks from line index `first` on. A `title` from the header leaves the first heading to name a section.

    In a `marked` text a converter has said what it knows.
    """
    marks = {first - 1: Setting()}
    for i, line in enumerate(lines if marked else ()):
        with suppress(ValueError, TypeError):
            marks |= {i: Setting(**read_fields(mark[1]))} if (mark := _MARK.fullmatch(line)) else {}
    blocks = []
    # Each stretch is parsed alone, so that an unclosed fence in one turn cannot swallow the next.
    for (at, setting), end in zip(marks.items(), [*list(marks)[1:], len(lines)], strict=True):
        own = lines[at + 1 : end]
        if at < first:
            blocks += log_blocks(own, at + 1, date_order, is_text=suffix == ".txt") or with_speakers(
                _blocks(own, suffix, at + 1)
            )
        elif setting.table:
            rows = table_blocks(own, "")[1]
            blocks += [b._replace(start=b.start + at + 1, setting=b.setting._replace(page=setting.page)) for b in rows]
        else:
            blocks += [b._replace(speaker=setting.speaker, setting=setting) for b in _blocks(own, suffix, at + 1)]
    return _with_ancestors(_with_sections(blocks, title))


def _blocks(lines: list[str], suffix: str, offset: int) -> list[Block]:
    shown = lines
    if suffix == ".rst":
        shown = _as_markdown(shown)
    elif suffix == ".txt":
        shown = [line.lstrip() for line in shown]
    blocks: list[Block] = []
    columns: tuple[str, ...] = ()
    in_item = 0
    text = "\n".join(shown).replace("\xa0", " ")
    if ":: " in text or ":LOGBOOK:" in text:
        text = _LOGSEQ_RECORDS.sub(lambda found: "\n" * found[0].count("\n"), text)
    for token in _parser().parse(text):
        in_item += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if not token.map:
            continue
        start, own = token.map[0] + 1 + offset, tuple(lines[token.map[0] : token.map[1]])
        if token.type == "heading_open":
            blocks.append(Block("heading", start, own[:-1] or own, level=int(token.tag[1])))
        elif token.type == "paragraph_open":
            marker = _MARKER.match(own[0])
            kind = "item" if in_item else "paragraph"
            blocks += _by_line(Block(kind, start, own, marker.end() if marker else 0, depth=in_item))
        elif token.type == "thead_open":
            columns = cells(own[0])
        elif token.type == "tr_open":
            blocks.append(Block("row", start, own, columns=columns, cells=cells(own[0])))
        elif token.type in ("fence", "code_block", "html_block"):
            blocks.append(Block("code", start, own))
    return blocks


def _by_line(block: Block) -> list[Block]:
    """`Key: value` lines and chat turns stand alone, though markdown would run them together."""
    labelled = [bool(_is_labelled(line[block.skip if not i else 0 :])) for i, line in enumerate(block.lines)]
    are_fields = labelled[0] or sum(labelled) > 1 or any(map(PROPERTY.match, block.lines))
    width = max(_NARROWEST_WRAP, *map(len, block.lines))
    starts = [0]
    for i in range(1, len(labelled) if are_fields else 0):
        if labelled[i] or (labelled[i - 1] and _is_whole_field(block.lines[i - 1], block.lines[i], width)):
            starts.append(i)
    if len(starts) == 1:
        return [block]
    return [
        block._replace(start=block.start + a, lines=block.lines[a:b], skip=0 if a else block.skip)
        for a, b in zip(starts, [*starts[1:], len(labelled)], strict=True)
    ]


def _is_whole_field(line: str, following: str, width: int) -> bool:
    """Whether its writer ended the line, and no wrapping did: the next word would fit, and starts a sentence."""
    first = following.split()[0] if following.strip() else ""
    had_room = len(line.rstrip()) + 1 + len(first) <= width
    return had_room and not first[:1].islower() and line.split()[-1] not in STOP and line.rstrip()[-1] not in ",;-("


def _is_labelled(line: str) -> bool:
    field = FIELD.match(line)
    is_field = field and len(field["key"].split()) <= 3 and not field["key"][0].islower()
    return bool(is_field or TURN.match(line) or PROPERTY.match(line))


def _with_sections(blocks: list[Block], title: str) -> list[Block]:
    section, placed = "", []
    first_heading = next((block for block in blocks if block.level), None)
    for block in blocks:
        titles = block is first_heading and block.level == 1 and title in ("", heading_text(block))
        if block.level and not titles and not block.speaker:
            # These are ordinary headings, unless they follow a list of citations.
            more = APPARATUS.fullmatch(section) and heading_text(block).lower() in (
                "sources",
                "notes",
                "books",
                "articles",
            )
            section = section if more else heading_text(block)
        placed.append(block._replace(section=section) if section else block)
    return placed


def _with_ancestors(blocks: list[Block]) -> list[Block]:
    headings: dict[int, Ancestor] = {}
    bullets: list[Block] = []
    placed = []
    for block in blocks:
        bullets = [parent for parent in bullets if parent.depth < block.depth]
        if block.level:
            headings = {level: heading for level, heading in headings.items() if level < block.level}
        parents = (Ancestor(parent.start, plain(parent.text)[:_PARENT_LENGTH], parent.depth) for parent in bullets)
        placed.append(block._replace(above=(*headings.values(), *parents)) if headings or bullets else block)
        if block.level and block.section and not block.speaker:
            headings[block.level] = Ancestor(block.start, heading_text(block))
        elif block.depth:
            bullets.append(block)
    return placed


def _as_markdown(lines: list[str]) -> list[str]:
    """The same structure in markdown, line for line. Only the structure is read from it, never the text."""
    shown = list(lines)
    styles: list[str] = []
    literal_below = -1
    for i, line in enumerate(lines):
        indent, text = len(line) - len(line.lstrip()), line.strip()
        if not text:
            continue
        if 0 <= literal_below < indent:
            shown[i] = " " * 12 + "code"
            continue
        literal_below = indent if text.endswith("::") or text.startswith(".. ") else -1
        above = lines[i - 1].strip() if i else ""
        if text.startswith((".. ", "+--", "+==", "|", ">>>")) or re.fullmatch(r"=+( +=+)+", text):
            shown[i] = " " * 12 + "code" if not text.startswith(".. ") else ""
        elif _RULE.fullmatch(line):
            shown[i] = ""
            if above and len(text) >= len(above) - 1 and not _RULE.fullmatch(above):
                overlined = i > 1 and lines[i - 2].strip() == text
                style = text[0] * (1 + overlined)
                styles += [style] if style not in styles else []
                shown[i - 1] = "#" * min(6, styles.index(style) + 1) + " heading"
        else:
            shown[i] = re.sub(r"^[#<`~>]", "x", text)
    return shown
