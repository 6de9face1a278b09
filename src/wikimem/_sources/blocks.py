"""The block structure of markdown, text and reStructuredText."""

import re
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from wikimem._core.markup import read_fields
from wikimem._core.text.sentences import plain
from wikimem._core.text.words import STOP

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FIELD = re.compile(r"[*_]{0,2}(?P<key>[^\W\d_][\w .'’()/-]{0,40}?)[*_]{0,2}::?[*_]{0,2}[ \t]+(?P<value>\S.*)")
_TURN = re.compile(
    r"(?:\[[\d: -]+\] )?[*_]{0,2}(?P<who>[A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*){0,2}|user|human|assistant)"
    r"[*_]{0,2}:[*_]{0,2} +(?=\S)"
)
_NARROWEST_WRAP = 40
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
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
_MARK = re.compile(r"\*\*.*\*\* <!-- mark\b([^<>]*)-->")
_MARKER = re.compile(r"(?:\s*>)*\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)*")
_PARENT_LENGTH = 160
_RULE = re.compile(r"([=\-~^\"'`#*+_.:])\1{2,}\s*")


class Setting(NamedTuple):
    """What a converter or a table knows about a stretch of text."""

    page: str = ""
    date: str = ""
    speaker: str = ""
    author: str = ""
    about: str = ""  # the subject of a row or a record
    type: str = ""  # of that subject
    opens: str = ""  # the title of a conversation that starts here
    aside: str = ""  # it is only quoted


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


def cells(row: str) -> tuple[str, ...]:
    return tuple(plain(cell) for cell in re.split(r"(?<!\\)\|", row.strip().strip("|")))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def blocks_of(lines: list[str], first: int, suffix: str, title: str = "", *, marked: bool = False) -> list[Block]:
    """The blocks from line index `first` on. A `title` from the header leaves the first heading to name a section."""
    marks = {first - 1: Setting()}
    for i, line in enumerate(lines if marked else ()):
        with suppress(ValueError, TypeError):
            marks |= {i: Setting(**read_fields(mark[1]))} if (mark := _MARK.fullmatch(line)) else {}
    blocks = []
    # Each stretch is parsed alone, so that an unclosed fence in one turn cannot swallow the next.
    for (at, setting), end in zip(marks.items(), [*list(marks)[1:], len(lines)], strict=True):
        found = _blocks(lines[at + 1 : end], suffix, at + 1)
        blocks += [b._replace(speaker=setting.speaker, setting=setting) for b in found] if any(setting) else found
    return _with_ancestors(_with_sections(blocks if len(marks) > 1 else _with_speakers(blocks), title))


def _blocks(lines: list[str], suffix: str, offset: int) -> list[Block]:
    shown = lines
    if suffix == ".rst":
        shown = _as_markdown(shown)
    elif suffix == ".txt":
        shown = [line.lstrip() for line in shown]
    blocks: list[Block] = []
    columns: tuple[str, ...] = ()
    in_item = 0
    for token in _parser().parse("\n".join(shown).replace("\xa0", " ")):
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
    are_fields = labelled[0] or sum(labelled) > 1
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
    return bool(_TURN.match(line) or (field and len(field["key"].split()) <= 3 and not field["key"][0].islower()))


def _with_speakers(blocks: list[Block]) -> list[Block]:
    turns = [_TURN.match(block.text) if block.kind in ("paragraph", "item") else None for block in blocks]
    labels = [
        turn["who"] if turn else heading_text(b).rstrip(":") if b.level else ""
        for b, turn in zip(blocks, turns, strict=True)
    ]
    if {ROLES.get(label.lower()) for label in labels} >= {"User", "Assistant"}:
        return _with_roles(blocks, turns, labels)
    counts = Counter(turn["who"] for turn in turns if turn and turn["who"].lower() not in LABELS)
    speakers = {t["who"] for t in turns if t and t["who"] in counts and _FIRST_PERSON.search(t.string, t.end())}
    speakers |= {who for who, count in counts.items() if speakers and (count > 1 or who.lower() == "assistant")}
    return [
        block._replace(speaker=turn["who"].replace("assistant", "Assistant"), skip=block.skip + turn.end())
        if turn and turn["who"] in speakers
        else block
        for block, turn in zip(blocks, turns, strict=True)
    ]


def _with_roles(blocks: list[Block], turns: list[re.Match[str] | None], labels: list[str]) -> list[Block]:
    """In a chat with an assistant, a turn lasts until the next one, whatever it holds."""
    speaker, placed = "", []
    for block, turn, label in zip(blocks, turns, labels, strict=True):
        role = ROLES.get(label.lower())
        speaker = role or speaker
        if not (role and block.level):
            placed.append(block._replace(speaker=speaker, skip=block.skip + (turn.end() if turn and role else 0)))
    return placed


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
