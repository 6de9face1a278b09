"""PowerPoint files. A slide is cited as a page, and its speaker notes follow its text."""

import io
from collections.abc import Iterator
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER

from wikimem._core.text.words import squeeze
from wikimem._sources.convert.text import Given, Text, as_table, open_document

_MARGINS = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)


def read_slides(given: Given) -> Text:
    open_document(given)
    deck, text = Presentation(io.BytesIO(given.data)), Text()
    # The file's own title and author are mostly those of its template.
    for number, slide in enumerate(deck.slides, 1):
        text.mark(f"Slide {number}", page=str(number))
        with text.record(f"slide {number}"):
            title = slide.shapes.title
            if title is not None and (heading := squeeze(title.text)):
                text.add(f"{'#' if number == 1 else '##'} {heading}")
            for markdown in _contents([shape for shape in slide.shapes if shape != title]):
                text.add(markdown)
            notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
            if notes is not None and notes.text.strip():
                text.mark(f"Notes on slide {number}", page=str(number))
                text.add("\n\n".join(squeeze(paragraph.text) for paragraph in notes.paragraphs))
    return text


def _contents(shapes: Any) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.is_placeholder and shape.placeholder_format.type in _MARGINS:
            continue
        if hasattr(shape, "shapes"):
            yield from _contents(shape.shapes)
        elif shape.has_text_frame:
            yield _outline([p for p in shape.text_frame.paragraphs if p.text.strip()])
        elif getattr(shape, "has_table", False):
            yield as_table([[cell.text for cell in row.cells] for row in shape.table.rows])
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _outline(paragraphs: list[Any]) -> str:
    if len(paragraphs) == 1:
        return squeeze(paragraphs[0].text)
    lines, level = [], -1
    for paragraph in paragraphs:
        level = min(paragraph.level, level + 1)  # deeper, markdown would take it for code
        lines.append(f"{'  ' * level}- {squeeze(paragraph.text)}")
    return "\n".join(lines)


def _chart(chart: Any) -> Iterator[str]:
    yield squeeze(chart.chart_title.text_frame.text) if chart.has_title else ""
    for plot in chart.plots:
        columns = [[s.name, *("" if value is None else f"{value:.15g}" for value in s.values)] for s in plot.series]
        yield as_table(list(zip(["", *map(str, plot.categories)], *columns, strict=False)))
