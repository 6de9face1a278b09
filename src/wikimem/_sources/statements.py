"""Cutting blocks into statements: the units that can become claims."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wikimem._core.text.sentences import plain, sentence_spans
from wikimem._core.text.words import STOP, squeeze
from wikimem._sources.blocks import FIELD, PROPERTY, Ancestor, Block, Setting

_TASK = re.compile(r"\[([ xX])\] +")
_JOINED_LIST = 700
_JOINED_CODE = 240
_LONGEST = 1500
_FIELD_WORDS = 12


class Statement(NamedTuple):
    quote: str
    text: str
    start_line: int
    end_line: int
    section: str = ""
    speaker: str = ""
    opens: bool = False  # the first of its block
    listed: bool = False
    fields: tuple[tuple[str, str], ...] = ()  # from a `Key: value` line or a table row
    row: str = ""  # the first cell of a table row
    task: str = ""  # "open" or "done"
    setting: Setting = Setting()
    depth: int = 0
    above: tuple[Ancestor, ...] = ()

    @property
    def context(self) -> str:
        """The parent bullets that it stands under, or else its heading."""
        parents = [ancestor.text for ancestor in self.above if ancestor.depth]
        return " › ".join(parents[-2:]) or self.section


def statements_of(blocks: list[Block]) -> list[Statement]:
    found: list[Statement] = []
    at = 0
    while at < len(blocks):
        block, at = blocks[at], at + 1
        own = list(_statements(block))
        if own and own[-1].text.endswith(":") and block.kind == "paragraph":
            own[-1], taken = _with_what_it_introduces(own[-1], blocks, at)
            at += taken
        found += own
    return found


def _statements(block: Block) -> Iterator[Statement]:
    text = block.text
    whole = Statement(
        squeeze(text),
        "",
        block.start,
        block.end,
        block.section,
        block.speaker,
        True,
        block.kind == "item",
        setting=block.setting,
        depth=block.depth,
        above=block.above,
    )
    if block.kind == "row":
        yield from _row(whole, block)
    if block.kind not in ("paragraph", "item") or re.fullmatch(r"\s*!\[.*", text):
        return
    if task := _TASK.match(text):
        yield whole._replace(text=plain(text[task.end() :]), task="open" if task[1] == " " else "done")
        return
    line, seen = block.start, 0
    for number, (start, end) in enumerate(_spans(text)):
        line += text.count("\n", seen, start)
        seen, quote = start, text[start:end]
        words = plain(re.sub(r"\n\s*>+", " ", quote))
        words = words.replace("::", ":", 1) if PROPERTY.match(words) else words
        field = FIELD.fullmatch(words) if not number and not block.speaker else None
        short = field and len(field["key"].split()) <= 3 and len(field["value"].split()) <= _FIELD_WORDS
        is_key = field and short and not any(word in STOP for word in field["key"].lower().split()[::2] if word != "to")
        fields = ((field["key"], field["value"].rstrip(".")),) if field and is_key else ()
        yield whole._replace(
            quote=squeeze(quote), text=words, start_line=line, end_line=line + quote.count("\n"),
            opens=not number, fields=fields,
        )  # fmt: skip


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Sentences. Text with no full stops is cut at line ends or spaces, so that no statement outgrows a prompt."""
    for start, end in sentence_spans(text):
        while end - start > _LONGEST:
            limit = start + _LONGEST
            cut = next((at for mark in "\n " if (at := text.rfind(mark, start + _LONGEST // 2, limit)) > 0), limit)
            yield start, cut
            start = cut + text[cut].isspace()
        yield start, end


def _row(whole: Statement, block: Block) -> Iterator[Statement]:
    row = block.cells
    if row == block.columns or len(row) < 2 or not row[0] or len(whole.quote) > _LONGEST:
        return
    fields = tuple((name, value) for name, value in zip(block.columns[1:], row[1:], strict=False) if value)
    if fields and len(row) == 2 and block.columns[-1].lower() in ("", "value", "detail", "details"):
        key, setting = row[0].rstrip(": ") or row[0], block.setting._replace(about="")
        yield whole._replace(text=f"{key}: {row[1]}", fields=((key, row[1]),), setting=setting)
    elif fields:
        said = "; ".join(f"{name} {value}".strip() for name, value in fields)
        yield whole._replace(text=f"{row[0]}: {said}", fields=tuple(f for f in fields if f[0]), row=row[0])


def _with_what_it_introduces(lead: Statement, blocks: list[Block], at: int) -> tuple[Statement, int]:
    """A sentence that ends in a colon means little without its list or its code, and they without it."""
    taken, parts = _introduced(lead, blocks, at)
    gaps = any(b.start - a.end > 2 for a, b in zip(blocks[at - 1 : at + len(taken)], taken, strict=False))
    if not parts or gaps:
        return lead, 0
    quote = squeeze(" ".join([lead.quote, *(line for block in taken for line in block.lines)]))
    text = f"{lead.text} {'; '.join(parts)}.".replace(":; ", ": ")
    return lead._replace(quote=quote, text=text, end_line=taken[-1].end), len(taken)


def _introduced(lead: Statement, blocks: list[Block], at: int) -> tuple[list[Block], list[str]]:
    """The list or the code that starts at `at`, and the phrases that it adds to the sentence before it."""
    end = at
    while end < len(blocks) and blocks[end].kind == "item":
        end += 1
    if items := blocks[at:end]:
        return items, _list_phrases(lead, items)
    if at < len(blocks) and blocks[at].kind == "code":
        return [blocks[at]], _code_phrases(blocks[at])
    return [], []


def _list_phrases(lead: Statement, blocks: list[Block]) -> list[str]:
    """The items of a short list, unless they can stand alone."""
    items = [plain(block.text) for block in blocks]
    standalone = any(_TASK.match(item) or FIELD.match(item) for item in items)
    sentences = sum(item.endswith(".") for item in items) * 2 > len(items)
    if standalone or sentences or len(lead.text.split()) < 4 or sum(map(len, items)) > _JOINED_LIST:
        return []
    return [item.rstrip(".;,") for item in items]


def _code_phrases(block: Block) -> list[str]:
    """The lines of a short code block, each as inline code."""
    if len(block.text) > _JOINED_CODE:
        return []
    code = [line.strip() for line in block.lines if line.strip() and not re.match(r"\s*(```|~~~)", line)]
    if len(code) > 4 or "`" in "".join(code):
        return []
    return [f"`{squeeze(line)}`" for line in code]
