"""Reading a source, and what it says about itself: title, date and author."""

import posixpath
import re
import tomllib

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import list_of, read_front, split_front
from wikimem._core.text.dates import Mention, find_dates, parse_when
from wikimem._core.text.sentences import plain
from wikimem._sources.blocks import APPARATUS, FIELD, Block, heading_text
from wikimem._sources.document import Document
from wikimem._sources.properties import property_blocks
from wikimem._sources.structure import blocks_of
from wikimem._sources.tables import is_tabbed, table_blocks

SUFFIXES = (".md", ".markdown", ".txt", ".text", ".rst", ".csv", ".tsv")
_DATE_KEYS = ("updated", "last updated", "date", "dated", "published", "created")
_OWN_KEYS = (*_DATE_KEYS, "title", "author", "authors")
_DERIVED = re.compile(r'(?m)^generated: .*wikimem/|<a id="\w{8}" data-sum="\w{4}"></a>\s*$|^<!-- wikimem[ -]')
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:Z|[+-][01]\d:[0-5]\d)?")
_DOI = re.compile(r"(?i)\bdoi(?:\.org/|:? ?)(10\.\d{4,9}/[^\s\"<>\]]+)")
_HEAD_BLOCKS = 8


def is_plain(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def read_document(text: str, path: str, date_order: str = "") -> Document:
    suffix = posixpath.splitext(path)[1].lower().replace(".text", ".txt")
    lines = text.split("\n")
    header, blocks, first = _parse(text, lines, path, suffix, date_order)
    properties = property_blocks(lines[:first], header)
    blocks, unclear = _with_dates(blocks, date_order)
    if "converted" not in header and (last := _last_turn_date(blocks)):
        header.setdefault("date", last)
    title, blocks = _split_title(header, blocks, suffix)
    _take_opening_fields(header, blocks)
    title = title or header.get("title", "")
    date, problem = _date(header, title, blocks, path, date_order)
    if not header.get("doi") and (doi := _own_doi(blocks)):
        header["doi"] = doi
    date_problem = _located(problem or unclear, lines)
    author = re.sub(r"\s*<[^>]*>", "", header.get("author") or header.get("authors") or "")
    derived = _DERIVED.search(re.sub(r"(?ms)^```.*?^```", "", text)) is not None
    return Document(lines, properties + blocks, plain(title), date, date_problem, author, header, derived, first + 1)


def _parse(text: str, lines: list[str], path: str, suffix: str, order: str) -> tuple[dict[str, str], list[Block], int]:
    """The header and the blocks of a table or a text, and the index of the line after its frontmatter."""
    if suffix in (".csv", ".tsv") or (suffix == ".txt" and is_tabbed(lines)):
        header, blocks = table_blocks(lines, path)
        return header, blocks, 0
    header, first = _header(text, lines, path)
    blocks = blocks_of(lines, first, suffix, header.get("title", ""), marked="converted" in header, date_order=order)
    return header, blocks, first


def _last_turn_date(blocks: list[Block]) -> str:
    return max((block.setting.date for block in blocks if block.speaker), default="")


def _split_title(header: dict[str, str], blocks: list[Block], suffix: str) -> tuple[str, list[Block]]:
    """The title and the blocks. A plain text's first line is taken out of the blocks if it serves as the title."""
    title = header.get("title") or next((heading_text(b) for b in blocks[:3] if b.level == 1), "")
    if not title and suffix == ".txt" and len(blocks) > 1 and _looks_like_title(blocks[0]):
        return plain(blocks[0].text), blocks[1:]
    return title, blocks


def _looks_like_title(block: Block) -> bool:
    if not re.fullmatch(r"[^\n]{1,70}[^.!?:\n]", block.text):
        return False
    return not FIELD.match(block.text) and block.kind == "paragraph" and not any(block.setting)


def _take_opening_fields(header: dict[str, str], blocks: list[Block]) -> None:
    """Add the opening `Key: value` lines to `header`. Those that give a title, author or date leave `blocks`."""
    for block in blocks[:_HEAD_BLOCKS]:
        if block.kind not in ("paragraph", "item") or block.speaker or block.setting.about:
            continue
        if field := _field(block):
            key, value = field
            header.setdefault(key, value)
            if key in _OWN_KEYS and (key not in _DATE_KEYS or any(find_dates(value))):
                blocks.remove(block)


def _located(problem: str, lines: list[str]) -> tuple[int, str] | None:
    """The text of an unclear date, with the number of the first line that has it."""
    if not problem:
        return None
    return next((number for number, line in enumerate(lines, 1) if problem in line), 1), problem


def _own_doi(blocks: list[Block]) -> str:
    doi = _DOI.search(" ".join(block.text[:2000] for block in _front_matter(blocks)))
    return doi[1].rstrip(".,;)") if doi else ""


def _front_matter(blocks: list[Block]) -> list[Block]:
    """A DOI further on is that of a paper which this one cites."""
    return [b for b in blocks[:40] if b.setting.page in ("", "1") and not APPARATUS.fullmatch(b.section)]


def _with_dates(blocks: list[Block], order: str) -> tuple[list[Block], str]:
    """The date of each row, turn or message in ISO form, and the text of one that is ambiguous."""
    read = {given: _stated(given, order) for given in dict.fromkeys(b.setting.date for b in blocks) if given}
    dated = [
        b._replace(setting=b.setting._replace(date=read[b.setting.date][0])) if b.setting.date else b for b in blocks
    ]
    return dated, next((problem for _, problem in read.values() if problem), "")


def _stated(text: str, order: str) -> tuple[str, str]:
    """The moment or the day that a field gives; or the text of an ambiguous date."""
    mention = next((m for m in find_dates(text, order) if m.year), None)
    if mention is None or mention.ambiguous:
        return "", text[mention.start : mention.end] if mention else ""
    return parse_when(text, "date") if _MOMENT.fullmatch(text) else mention.first_day(), ""


def _field(block: Block) -> tuple[str, str] | None:
    text = plain(block.text).lstrip(":")
    if field := FIELD.fullmatch(text):
        return field["key"].lower(), field["value"]
    alone = next(find_dates(text), None)
    return (
        ("date", text)
        if alone and alone.year and len(text) - (alone.end - alone.start) <= 12 and text[-1] != "."
        else None
    )


def _header(text: str, lines: list[str], path: str) -> tuple[dict[str, str], int]:
    """Frontmatter, or the header of a PEP or a mail, and the index of the line after it."""
    front = split_front(text)[0]
    given: dict[str, object] = {}
    if front:
        try:
            given = read_front(front, path)
        except InvalidFile:
            # A source cannot be corrected, so take what can be read.
            given = {m[1]: m[2].strip("\"' ") for m in re.finditer(r"(?m)^([\w-]+): *(.+)$", front)}
        if not given and front.strip("-.\n "):
            return {}, 0
        end = len(front.rstrip("\n").split("\n"))
    elif lines[0].strip() == "+++" and "+++" in lines[1:]:
        end = lines.index("+++", 1) + 1
        try:
            given = {
                k: v if isinstance(v, list) else str(v) for k, v in tomllib.loads("\n".join(lines[1 : end - 1])).items()
            }
        except tomllib.TOMLDecodeError as error:
            raise InvalidFile(path, 1, f"its TOML frontmatter is not valid ({error}).", hint="Correct it.") from None
    elif (mail := re.match(r"(?:[\w-]+:.*\n(?:[ \t]+\S.*\n)*){3,}(?=\s*\n)", text)) and re.search(
        r"(?m)^(?:PEP|Title):", mail.group()
    ):
        given = {m[1]: " ".join(m[2].split()) for m in re.finditer(r"(?m)^([\w-]+):(.*(?:\n[ \t].*)*)", mail.group())}
        end = mail.group().count("\n")
    else:
        return {}, 0
    return {str(key).lower().replace("_", "-"): ", ".join(list_of(value)) for key, value in given.items()}, end


def _date(header: dict[str, str], title: str, blocks: list[Block], path: str, order: str) -> tuple[str, str]:
    """The date that the document states, else the one in its name; or the text of an unclear one."""
    stated = next((header[key] for key in _DATE_KEYS if header.get(key)), "")
    if any(found := _stated(stated, order)):
        return found
    if impossible := re.match(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]\w{1,9}[-/. ]\d{4}", stated):
        if not re.search(r"[A-Za-z].*(?:19|20)\d\d", impossible[0]):  # a month in another language
            return "", impossible[0]
    # "Weekly sync, 3 March 2026" dates a note. In a sentence, a date is more likely a value.
    opening = plain(blocks[0].text) if blocks and not blocks[0].speaker and blocks[0].kind != "row" else ""
    dateline = opening if len(opening) < 70 and not opening.endswith(".") and not FIELD.match(opening) else ""
    name = re.sub(r"(?<!\d)(20\d\d)_?([01]\d)_?([0-3]\d)(?!\d)", r" \1-\2-\3 ", posixpath.basename(path)).replace(
        "_", " "
    )
    for text in (title, dateline if _is_dateline(dateline) else "", name):
        mention: Mention | None = next((m for m in find_dates(text, order) if m.year and m.day), None)
        if mention:
            return ("", text[mention.start : mention.end]) if mention.ambiguous else (mention.first_day(), "")
    return "", ""


def _is_dateline(text: str) -> bool:
    return not re.search(r"\b(?:is|are|was|due|by|until|to|for|will)\b", text)
