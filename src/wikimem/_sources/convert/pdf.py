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
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        pdf = pdfplumber.open(io.BytesIO(given.data), laparams={"all_texts": True})
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise Unreadable("it is locked with a password.", "Save a copy without one.") from None
        raise
    pages, scans, unread = [], set(), []
    for own in pdf.pages:
        boxes = list(_page(own))
        if _is_scan(own, boxes):
            try:
                boxes = _scanned(own) or boxes
                scans.add(own.page_number)
            except ImportError:
                unread.append(f"page {own.page_number} is a scan, which needs the extra [ocr]")
        pages.append(boxes)
        own.close()
    if not any(pages) and unread:
        raise Unreadable("it is a scan, and reading one needs the extra [ocr].", install_hint("ocr"))
    if not any(pages):
        raise Unreadable("it has no text, not even as a scan.", "Check that it is the right file.")
    _drop_running_heads(pages)
    sizes = Counter[float]()
    for box in (box for page in pages for box in page if not box.is_markdown):
        sizes[box.size] += len(box.text)
    usual = sizes.most_common(1)[0][0] if sizes else 0
    stated = {key.lower(): value for key, value in pdf.metadata.items() if isinstance(value, str)}
    text = Text(_header(stated, pages[0], usual), unread=unread)
    for number, page in enumerate(pages, 1):
        if number < len(pages):
            _finish_sentence(page, pages[number])
        how = ", which has no text" if not page else ", read by OCR" if number in scans else ""
        text.mark(f"Page {number}{how}", page=str(number))
        for box in page:
            if _lists_things(box.rows):
                text.table(box.rows, str(number))
                text.mark(f"Page {number}, below the table", page=str(number))
            else:
                text.add(_markdown(box, usual, text.header["title"]))
    return text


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
    """A table takes the place of its first line."""
    height, items = page.height, list(_text_boxes(page.layout))
    tables = _tables(page, [_piece(line, height) for item in items for line in item])
    waiting = list(tables)
    for item in items:
        box = None
        marginal = item.y1 < height * _MARGIN or item.y0 > height * (1 - _MARGIN)
        # A heading often shares its box with the paragraph below it.
        for line in item:
            piece = _piece(line, height)
            if table := next((table for table in tables if table.holds(piece)), None):
                if table in waiting:
                    waiting.remove(table)
                    yield from [box] if box else []
                    box = None
                    yield _Box(as_table(table.rows), 0, False, False, True, table.rows)
                continue
            chars = [char for char in line if isinstance(char, LTChar) and char.get_text().strip()]
            words = piece.text
            if not chars or not words or not chars[0].upright:
                continue
            size = round(Counter(round(char.size * 2) / 2 for char in chars).most_common(1)[0][0], 1)
            bold = all(re.search(r"(?i)bold|bx|medi", char.fontname) for char in chars)
            alone = _BIBLIOGRAPHY.fullmatch(words) or re.match(r"[•▪◦] ?|[A-Z][\w ]{1,24}: ", words)
            if box and (box.size, box.bold) == (size, bold) and not alone and not _BIBLIOGRAPHY.fullmatch(box.text):
                box.text = _joined(box.text, words)
                continue
            yield from [box] if box else []
            box = _Box(words, size, bold, marginal)
        yield from [box] if box else []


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
    top = max(first[:6], key=lambda box: box.size, default=None)
    is_title = top and (top.size > usual * 1.1 or top is first[0] and top.bold) and 3 < len(top.text) < 200
    if top and is_title and top.size > usual * 1.1:
        at = first.index(top) + 1
        while first[at:] and (first[at].size, first[at].bold) == (top.size, top.bold) and len(top.text) < 200:
            top.text = _joined(top.text, first.pop(at).text)
    title = top.text if top and is_title else ""
    named = stated.get("title", "")
    below = first[first.index(top) + 1 :][:1] if top and is_title else []
    byline = [
        re.sub(r"(?<=[a-z])[\d*†‡∗,]*[\d*†‡∗]|\[[\dX−-]+\]|^By ", "", box.text).replace(" ,", ",") for box in below
    ]
    author = re.sub(r"(?i)^\(?(?:anonymous|unknown)\)?$", "", stated.get("author", ""))
    is_paper = any(re.match(r"(?i)abstract\b", box.text) for box in first)
    return {
        "title": title or ("" if re.search(r"(?i)untitled|\.\w{3,4}$", named) else named),
        "author": next((line for line in byline if is_paper and _NAMES.fullmatch(line)), author),
        "doi": stated.get("doi", ""),
    }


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
