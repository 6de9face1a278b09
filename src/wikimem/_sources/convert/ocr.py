"""Scans, screenshots and photographed pages. The models come with the package, so nothing is downloaded."""

import io
import re
from functools import cache

import numpy as np
from PIL import Image, ImageOps, ImageSequence
from rapidocr import RapidOCR

from wikimem._sources.convert.layout import Piece, aligned_tables, in_rows
from wikimem._sources.convert.text import Given, Text, as_prose, as_table


@cache
def _engine() -> RapidOCR:
    return RapidOCR(params={"Global.log_level": "critical"})


def read_picture(given: Given) -> Text:
    text, picture = Text(), Image.open(io.BytesIO(given.data))
    pages = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
    for number, page in enumerate(pages, 1):
        text.mark(f"Page {number}, read by OCR", page=str(number))
        text.add(recognised(ImageOps.exif_transpose(page)))
    return text


def recognised(picture: Image.Image) -> str:
    """The picture's text as markdown."""
    paper = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    result = _engine()(paper.convert("RGB"))
    boxes, words = getattr(result, "boxes", None), getattr(result, "txts", None)
    pieces = _straightened(np.asarray(boxes), words) if words else []
    tables = list(aligned_tables(pieces))
    paragraphs = _paragraphs([piece for piece in pieces if not any(table.holds(piece) for table in tables)])
    parts = [(lines[0].top, as_prose(" ".join(line.text for line in lines))) for lines in paragraphs]
    parts += [(table.area.top, as_table(table.rows)) for table in tables]
    return "\n\n".join(markdown for _, markdown in sorted(parts, key=lambda part: part[0]))


def _straightened(boxes: np.ndarray, words: tuple[str, ...]) -> list[Piece]:
    """A photographed page is seldom level. Each box has its corners clockwise from the top left."""
    across, down = (boxes[:, 1] - boxes[:, 0]).sum(axis=0)
    angle = np.arctan2(down, across)
    turned = boxes @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return [
        Piece(said.strip(), box[:, 0].min(), box[:, 0].max(), box[:2, 1].mean(), box[2:, 1].mean())
        for box, said in zip(turned, words, strict=True)
    ]


def _paragraphs(pieces: list[Piece]) -> list[list[Piece]]:
    """A line goes on from the one above it in its column, if that left no room for its first word."""
    paragraphs: list[list[Piece]] = []
    lines = [line for row in in_rows(pieces) for line in _joined(row)]
    for line in lines:
        above = next((own for own in reversed(paragraphs) if _is_below(line, own[-1])), None)
        if above:
            last = above[-1]
            edge = max(o.right for o in lines if abs(o.left - last.left) < last.height and _is_near(o, last))
            word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 2) / (len(line.text) or 1)
            is_wrapped = last.right + word > edge and len(last.text.split()) > 4 and ":" not in line.text[:25]
            if (is_wrapped or line.text[:1].islower()) and not re.match(r"•|- |\d+[.)] ", line.text):
                above.append(line)
                continue
        paragraphs.append([line])
    return paragraphs


def _is_below(line: Piece, above: Piece) -> bool:
    is_next = above.top < line.top < above.bottom + above.height and 0.7 < line.height / (above.height or 1) < 1.4
    return is_next and line.left < above.right and above.left < line.right


def _is_near(one: Piece, other: Piece) -> bool:
    return abs(one.top - other.top) < 5 * other.height


def _joined(row: list[Piece]) -> list[Piece]:
    """A label and its value, or words that were found apart, are one line."""
    lines = row[:1]
    for piece in row[1:]:
        if piece.left - lines[-1].right < piece.height or lines[-1].text.endswith(":"):
            lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} {piece.text}", right=piece.right)
        else:
            lines.append(piece)
    return lines
