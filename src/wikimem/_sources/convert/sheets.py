"""Excel workbooks. Each sheet is written as CSV, with its values as they were last calculated."""

import io
import re
import warnings
from datetime import datetime, time
from typing import Any

import openpyxl

from wikimem._core.text.words import squeeze
from wikimem._sources.convert.text import Given, Text, open_document


def read_sheets(given: Given) -> Text:
    open_document(given)
    text = Text()
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(given.data), read_only=True, data_only=True)
        for number, sheet in enumerate(book.worksheets, 1):
            sheet.reset_dimensions()  # some programs state the wrong size
            cells = ({i: said for i, cell in enumerate(row) if (said := _shown(cell))} for row in sheet.iter_rows())
            if rows := list(filter(None, cells)):
                columns = sorted({i for row in rows for i in row})
                text.mark(f"Sheet {number}")
                text.add(f"## {squeeze(sheet.title)}")
                text.table([[row.get(i, "") for i in columns] for row in rows])
    return text


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return str(value.date()) if value.time() == time() else value.isoformat(" ", "minutes")
    if not isinstance(value, int | float):
        return squeeze(str(value or ""))
    style = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r"\1", cell.number_format or "")
    if "%" in style:
        return f"{value * 100:.12g}%"
    currency = re.search(r"[$€£¥₹]", style)
    return f"{currency[0] if currency else ''}{value:.15g}"
