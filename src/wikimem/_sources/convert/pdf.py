"""PDF files, page by page, with headings told by the size and weight of their type."""

import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pdfminer.high_level import extract_pages
from pdfminer.layout import LAParams, LTChar, LTFigure, LTItem, LTTextBox
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text

from wikimem._sources.convert.text import Text, Unreadable

_BIBLIOGRAPHY = re.compile(r"(?i)(?:[\dIVX]+\.? )?(?:references|bibliography|works cited|literature cited)")
_NAMES = re.compile(r"(?:(?:[A-Z][\w.'’-]* ){1,3}[A-Z][\w'’-]+(?:,? (?:and |& )?|$))+")
_ENDED = re.compile(r"[.!?:][\"”)\]]?$")
_MARGIN = 0.12


@dataclass(slots=True)
class _Box:
    text: str
    size: float
    bold: bool
    marginal: bool


def read_pdf(data: bytes) -> Text:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        info = {
            key: resolve1(value)
            for part in PDFDocument(PDFParser(io.BytesIO(data))).info
            for key, value in part.items()
        }
        layouts = extract_pages(io.BytesIO(data), laparams=LAParams(all_texts=True))
        pages = [list(_boxes(page, page.height)) for page in layouts]
    except PDFEncryptionError:
        raise Unreadable("it is locked with a password.", "Save a copy without one.") from None
    if not any(pages):
        hint = "Run OCR on it first, for example with ocrmypdf."
        raise Unreadable("it has no text layer: it is a scan, or holds only images.", hint)
    _drop_running_heads(pages)
    sizes = Counter[float]()
    for box in (box for page in pages for box in page):
        sizes[box.size] += len(box.text)
    usual = sizes.most_common(1)[0][0] if sizes else 0
    stated = {key.lower(): decode_text(value) for key, value in info.items() if isinstance(value, bytes)}
    text = Text(_header(stated, pages[0], usual))
    for number, page in enumerate(pages, 1):
        if number < len(pages):
            _finish_sentence(page, pages[number])
        text.mark(f"Page {number}" + ("" if page else ", which has no text"), page=str(number))
        for box in page:
            text.add(_markdown(box, usual, text.header["title"]))
    return text


def _boxes(container: object, height: float) -> Iterator[_Box]:
    item: LTItem
    for item in container:  # type: ignore[attr-defined]
        if isinstance(item, LTFigure):
            yield from _boxes(item, height)
        elif isinstance(item, LTTextBox):
            box = None
            marginal = item.y1 < height * _MARGIN or item.y0 > height * (1 - _MARGIN)
            # A heading often shares its box with the paragraph below it.
            for line in item:
                chars = [char for char in line if isinstance(char, LTChar) and char.get_text().strip()]
                words = " ".join(unicodedata.normalize("NFKC", re.sub(r"\(cid:\d+\)", "", line.get_text())).split())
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
    if page and following and not _ENDED.search(page[-1].text) and following[0].text[:1].islower():
        head, *rest = re.split(r"(?<=[.!?]) (?=[A-Z])", following[0].text, maxsplit=1)
        page[-1].text, following[0].text = _joined(page[-1].text, head), "".join(rest)


def _header(stated: dict[str, str], first: list[_Box], usual: float) -> dict[str, str]:
    top = max(first[:6], key=lambda box: box.size, default=None)
    is_title = top and (top.size > usual * 1.1 or top is first[0] and top.bold) and 3 < len(top.text) < 200
    title = top.text if top and is_title else ""
    named = stated.get("title", "")
    below = first[first.index(top) + 1 :][:1] if top and is_title else []
    byline = [
        re.sub(r"(?<=[a-z])[\d*†‡∗,]*[\d*†‡∗]|\[[\dX−-]+\]|^By ", "", box.text).replace(" ,", ",") for box in below
    ]
    is_paper = any(re.match(r"(?i)abstract\b", box.text) for box in first)
    return {
        "title": title or ("" if re.search(r"(?i)untitled|\.\w{3,4}$", named) else named),
        "author": next((line for line in byline if is_paper and _NAMES.fullmatch(line)), stated.get("author", "")),
        "doi": stated.get("doi", ""),
    }


def _markdown(box: _Box, usual: float, title: str) -> str:
    if box.text == title:
        return f"# {box.text}"
    stands_out = (box.size > usual * 1.1 or box.bold) and len(box.text) < 90 and not _ENDED.search(box.text)
    if _BIBLIOGRAPHY.fullmatch(box.text) or (
        stands_out and ": " not in box.text and re.search(r"[^\W\d]{3}", box.text)
    ):
        return f"## {box.text}"
    return re.sub(r"^[•▪◦] ?", "- ", re.sub(r"^(?=[#<>]|```|~~~)", "\\\\", box.text))
