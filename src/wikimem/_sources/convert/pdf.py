"""PDF files, page by page, with headings told by the size and weight of their type."""

import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pdfplumber
from pdfminer.layout import LTChar, LTFigure, LTItem, LTTextBox, LTTextLine
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.page import Page
from pdfplumber.pdf import PDF
from pdfplumber.utils.exceptions import PdfminerException

from wikimem._core.errors import install_hint
from wikimem._sources.convert.layout import Piece, Table, aligned_tables
from wikimem._sources.convert.text import Given, Text, Unreadable, as_prose, as_table

_BIBLIOGRAPHY = re.compile(r"(?i)(?:[\dIVX]+\.? )?(?:references|bibliography|works cited|literature cited)")
_NAMES = re.compile(r"(?:(?:[A-Z][\w.'’-]* ){1,3}[A-Z][\w'’-]+(?:,? (?:and |& )?|$))+")
_ENDED = re.compile(r"[.!?:][\"”)\]]?$")
_MARGIN = 0.12
_STAMP, _LONGEST_CELL = 100, 500  # characters
_SCAN_PIXELS = 2000


@dataclass(slots=True)
class _Box:
    text: str
    size: float
    bold: bool
    marginal: bool
    is_markdown: bool = False  # a table, or a scanned page
    rows: Sequence[Sequence[str]] = ()


def read_pdf(given: Given) -> Text:
    pdf = _open(given.data)
    pages, scans, unread = _read_pages(pdf)
    if not any(pages) and unread:
        raise Unreadable("it is a scan, and reading one needs the extra [ocr].", install_hint("ocr"))
    if not any(pages):
        raise Unreadable("it has no text, not even as a scan.", "Check that it is the right file.")
    _drop_running_heads(pages)
    usual = _usual_size(pages)
    stated = {key.lower(): value for key, value in pdf.metadata.items() if isinstance(value, str)}
    text = Text(_header(stated, pages[0], usual), unread=unread)
    for number, page in enumerate(pages, 1):
        if number < len(pages):
            _finish_sentence(page, pages[number])
        _write_page(text, page, number, usual, is_scan=number in scans)
    return text


def _open(data: bytes) -> PDF:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        return pdfplumber.open(io.BytesIO(data), laparams={"all_texts": True})
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise Unreadable("it is locked with a password.", "Save a copy without one.") from None
        raise


def _read_pages(pdf: PDF) -> tuple[list[list[_Box]], set[int], list[str]]:
    """The boxes of each page, the numbers of the pages read by OCR, and a note for each scan that was not read."""
    pages, scans, unread = [], set(), []
    for page in pdf.pages:
        boxes = list(_page(page))
        if _is_scan(page, boxes):
            try:
                boxes = _scanned(page) or boxes
                scans.add(page.page_number)
            except ImportError:
                unread.append(f"page {page.page_number} is a scan, which needs the extra [ocr]")
        pages.append(boxes)
        page.close()
    return pages, scans, unread


def _usual_size(pages: list[list[_Box]]) -> float:
    """The size of type that most of the text is set in."""
    sizes = Counter[float]()
    for box in (box for page in pages for box in page if not box.is_markdown):
        sizes[box.size] += len(box.text)
    return sizes.most_common(1)[0][0] if sizes else 0


def _write_page(text: Text, page: list[_Box], number: int, usual: float, *, is_scan: bool) -> None:
    how = ", which has no text" if not page else ", read by OCR" if is_scan else ""
    text.mark(f"Page {number}{how}", page=str(number))
    for box in page:
        if _lists_things(box.rows):
            text.table(box.rows, str(number))
            text.mark(f"Page {number}, below the table", page=str(number))
        else:
            text.add(_markdown(box, usual, text.header["title"]))


def _lists_things(rows: Sequence[Sequence[str]]) -> bool:
    """Whether every column has a name, and so has every row."""
    is_named = all(re.search(r"[^\W\d]", row[0]) for row in rows) and len({row[0] for row in rows}) == len(rows)
    return bool(rows) and len(rows[0]) > 2 and is_named and all(re.fullmatch(r"\D+", cell) for cell in rows[0])


def _is_scan(page: Page, boxes: list[_Box]) -> bool:
    """A scanner may stamp a date or a number on the picture."""
    covered = sum(image["width"] * image["height"] for image in page.images) / (page.width * page.height or 1)
    if not boxes:
        return bool(page.images or page.curves)  # some printers turn letters into outlines
    return bool(covered > 0.5 and sum(len(box.text) for box in boxes) < _STAMP)


def _scanned(page: Page) -> list[_Box]:
    from wikimem._sources.convert.ocr import recognised

    said = recognised(page.to_image(72 * _SCAN_PIXELS / max(page.width, page.height), antialias=True).original)
    return [_Box(said, 0, False, False, True)] if said else []


def _text_boxes(container: object) -> Iterator[LTTextBox]:
    item: LTItem
    for item in container:  # type: ignore[attr-defined]
        if isinstance(item, LTFigure):
            yield from _text_boxes(item)
        elif isinstance(item, LTTextBox):
            yield item


def _piece(line: LTTextLine, height: float) -> Piece:
    words = " ".join(unicodedata.normalize("NFKC", re.sub(r"\(cid:\d+\)", "", line.get_text())).split())
    return Piece(words, line.x0, line.x1, height - line.y1, height - line.y0)


def _tables(page: Page, pieces: list[Piece]) -> list[Table]:
    """Lines that only frame a text or make a chart's grid give no table."""
    tables = []
    for ruled in page.find_tables():
        rows = [[cell or "" for cell in row] for row in ruled.extract(x_tolerance_ratio=0.15) if any(row)]
        cells, (left, top, right, bottom) = [cell for row in rows for cell in row], ruled.bbox
        is_filled = sum(sum(map(bool, row)) > 1 for row in rows) > max(1, len(rows) / 2)
        if is_filled and max(map(len, cells)) <= _LONGEST_CELL:
            tables.append(Table(rows, Piece("", left, right, top, bottom)))
    # Where only some rows have lines, the columns tell more. Of two tables in one place, the fuller is taken.
    tables += aligned_tables(piece for piece in pieces if piece.text)
    held = [(table, set(filter(table.holds, pieces))) for table in tables]
    chosen, taken = [], set[Piece]()
    for table, own in sorted(held, key=lambda pair: -len(pair[1])):
        if own and not own & taken:
            chosen.append(table)
            taken |= own
    return chosen


def _page(page: Page) -> Iterator[_Box]:
    height, items = page.height, list(_text_boxes(page.layout))
    tables = _tables(page, [_piece(line, height) for item in items for line in item])
    waiting = list(tables)
    for item in items:
        yield from _boxes(item, height, tables, waiting)


def _boxes(item: LTTextBox, height: float, tables: list[Table], waiting: list[Table]) -> list[_Box]:
    """Split a text box where its type changes: a heading often shares one with the paragraph below it.

    A table takes the place of its first line, and is then removed from `waiting`.
    """
    marginal = item.y1 < height * _MARGIN or item.y0 > height * (1 - _MARGIN)
    boxes: list[_Box] = []
    for line in item:
        piece = _piece(line, height)
        if table := next((table for table in tables if table.holds(piece)), None):
            if table in waiting:
                waiting.remove(table)
                boxes.append(_Box(as_table(table.rows), 0, False, False, True, table.rows))
        elif box := _line_box(line, piece.text, marginal):
            if boxes and _continues(boxes[-1], box):
                boxes[-1].text = _joined(boxes[-1].text, box.text)
            else:
                boxes.append(box)
    return boxes


def _line_box(line: LTTextLine, words: str, marginal: bool) -> _Box | None:
    """A line with the size and weight of its type, or None if it is blank or rotated."""
    chars = [char for char in line if isinstance(char, LTChar) and char.get_text().strip()]
    if not chars or not words or not chars[0].upright:
        return None
    size = round(Counter(round(char.size * 2) / 2 for char in chars).most_common(1)[0][0], 1)
    bold = all(re.search(r"(?i)bold|bx|medi", char.fontname) for char in chars)
    return _Box(words, size, bold, marginal)


def _continues(box: _Box, line: _Box) -> bool:
    """Whether a line belongs to the paragraph or the heading above it."""
    if box.is_markdown or (box.size, box.bold) != (line.size, line.bold):
        return False
    alone = _BIBLIOGRAPHY.fullmatch(line.text) or re.match(r"[•▪◦] ?|[A-Z][\w ]{1,24}: ", line.text)
    return not alone and not _BIBLIOGRAPHY.fullmatch(box.text)


def _joined(before: str, after: str) -> str:
    return before[:-1] + after if re.search(r"[a-z]-$", before[-2:]) and after[:1].islower() else f"{before} {after}"


def _drop_running_heads(pages: list[list[_Box]]) -> None:
    def shape(box: _Box) -> str:
        return (
            re.sub(r"\d+", "0", box.text)
            if re.search(r"(?i)^\d+\b|\bpage \d|\d$", box.text) and not _ENDED.search(box.text)
            else box.text
        )

    seen = Counter(found for page in pages for found in {shape(box) for box in page if box.marginal})
    for page in pages:
        running = (
            box
            for box in page
            if box.marginal and (box.text.isdecimal() or page is not pages[0] and seen[shape(box)] >= 3)
        )
        for box in list(running):
            page.remove(box)


def _finish_sentence(page: list[_Box], following: list[_Box]) -> None:
    """A sentence that runs over is cited by the page on which it starts."""
    if page and following and (page[-1].is_markdown or following[0].is_markdown):
        return
    if page and following and not _ENDED.search(page[-1].text) and following[0].text[:1].islower():
        head, *rest = re.split(r"(?<=[.!?]) (?=[A-Z])", following[0].text, maxsplit=1)
        page[-1].text, following[0].text = _joined(page[-1].text, head), "".join(rest)


def _header(stated: dict[str, str], first: list[_Box], usual: float) -> dict[str, str]:
    """What the first page shows counts for more than what the file's metadata states."""
    top = _title_box(first, usual)
    if top and top.size > usual * 1.1:
        _join_title_lines(top, first)
    named = stated.get("title", "")
    title = "" if re.search(r"(?i)untitled|\.\w{3,4}$", named) else named
    author = re.sub(r"(?i)^\(?(?:anonymous|unknown)\)?$", "", stated.get("author", ""))
    if top:
        title, author = top.text, _byline(top, first) or author
    return {"title": title, "author": author, "doi": stated.get("doi", "")}


def _title_box(first: list[_Box], usual: float) -> _Box | None:
    """The box in the largest type near the top of the first page, if it stands out as a title does."""
    top = max(first[:6], key=lambda box: box.size, default=None)
    if top and (top.size > usual * 1.1 or top is first[0] and top.bold) and 3 < len(top.text) < 200:
        return top
    return None


def _join_title_lines(title: _Box, first: list[_Box]) -> None:
    """Move the boxes that follow the title in the same type out of the page and into the title."""
    at = first.index(title) + 1
    while first[at:] and (first[at].size, first[at].bold) == (title.size, title.bold) and len(title.text) < 200:
        title.text = _joined(title.text, first.pop(at).text)


def _byline(title: _Box, first: list[_Box]) -> str:
    """The names below the title of a paper, without their footnote marks; else ""."""
    below = first[first.index(title) + 1 :]
    is_paper = any(re.match(r"(?i)abstract\b", box.text) for box in first)
    if not below or not is_paper:
        return ""
    names = re.sub(r"(?<=[a-z])[\d*†‡∗,]*[\d*†‡∗]|\[[\dX−-]+\]|^By ", "", below[0].text).replace(" ,", ",")
    return names if _NAMES.fullmatch(names) else ""


def _markdown(box: _Box, usual: float, title: str) -> str:
    if box.is_markdown:
        return box.text
    if box.text == title:
        return f"# {box.text}"
    stands_out = (box.size > usual * 1.1 or box.bold) and len(box.text) < 90 and not _ENDED.search(box.text)
    if _BIBLIOGRAPHY.fullmatch(box.text) or (
        stands_out and ": " not in box.text and re.search(r"[^\W\d]{3}", box.text)
    ):
        return f"## {box.text}"
    return as_prose(box.text)
