"""CSV and TSV, cited by their own lines."""

import csv
import re
from collections import Counter

from wikimem._core.errors import InvalidFile
from wikimem._core.text.words import squeeze
from wikimem._sources.blocks import Block, Setting

_SAMPLE = 200
_NAMING = re.compile(r"(?i)(?:full )?name|title|subject")
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?")
_DATING = re.compile(r"(?i)date|updated(?: at)?|as of")

_Row = tuple[int, int, list[str]]  # first line, last line and cells


def _rows(lines: list[str], separator: str) -> list[_Row]:
    reader, rows, seen = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True), [], 0
    for cells in reader:
        if any(cell.strip() for cell in cells) and not re.fullmatch(r'"?sep=."?', lines[seen].strip()):
            rows.append((seen + 1, reader.line_num, [squeeze(cell) for cell in cells]))
        seen = reader.line_num
    return rows


def _regularity(rows: list[_Row]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width. csv.Sniffer is misled by title rows."""
    widths = Counter(len(cells) for _, _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def is_tabbed(lines: list[str]) -> bool:
    """Whether a text is a table with tabs between its cells, as a spreadsheet saves it."""
    sample = [line for line in lines[:_SAMPLE] if line.strip()]
    tabs, count = Counter(line.count("\t") for line in sample).most_common(1)[0] if sample else (0, 0)
    filled = sum("\t" in line.strip() and not re.match(r"\s*(?:[-*•]|\w{1,2}[.)]|.*:)\t", line) for line in sample)
    return tabs > 0 and min(count, filled) >= max(2, 0.7 * len(sample))


def table_blocks(lines: list[str], path: str) -> tuple[dict[str, str], list[Block]]:
    """Rows above the header and below the table are read as text."""
    rows = _read_rows(lines, path)
    filled = [sum(map(bool, cells)) for _, _, cells in rows]
    head = _header_row(filled)
    columns = [name.replace("_", " ") for name in rows[head][2]] if head < len(rows) else []
    naming = _naming_column(columns, [cells for _, _, cells in rows[head + 1 : head + _SAMPLE]])
    dating = _dating_column(columns)
    blocks = []
    for i, (start, end, cells) in enumerate(rows):
        own, cells = tuple(lines[start - 1 : end]), cells + [""] * (len(columns) - len(cells))
        if i < head or filled[i] < 2 or _TOTAL.fullmatch(cells[naming]):
            blocks.append(Block("code" if columns else "paragraph", start, own))
        elif i > head and cells != rows[head][2]:
            blocks.append(_row_block(start, own, cells, columns, naming, dating))
    return _preamble_fields(rows[:head]), blocks


def _read_rows(lines: list[str], path: str) -> list[_Row]:
    """Split the lines at the separator that gives the most regular table."""
    try:
        return _rows(lines, max("\t;,|", key=lambda mark: _regularity(_rows(lines[:_SAMPLE], mark))))
    except csv.Error as error:
        raise InvalidFile(
            path, 1, f"it is not valid CSV ({error}).", hint="Look for a quote that is never closed."
        ) from None


def _header_row(filled: list[int]) -> int:
    """The index of the first row with about as many filled cells as the fullest, or the number of rows if none has."""
    if not filled:
        return 0
    usual = Counter(filled[:_SAMPLE]).most_common(1)[0][0]
    enough = max(2, usual, max(filled[:_SAMPLE]) - 1)
    return next((i for i, count in enumerate(filled) if count >= enough), len(filled))


def _preamble_fields(rows: list[_Row]) -> dict[str, str]:
    """The `Key: value` pairs above a table. The first row without a value is its caption."""
    fields: dict[str, str] = {}
    for _, _, cells in rows:
        key, _colon, value = ": ".join(filter(None, cells)).partition(": ")
        if value:
            fields.setdefault(key.lower().rstrip(":"), value)
        else:
            fields.setdefault("caption", key)
    return fields


def _row_block(
    start: int, lines: tuple[str, ...], cells: list[str], columns: list[str], naming: int, dating: int
) -> Block:
    """The cell that names the row comes first, and the one that dates it goes into the setting."""
    order = [naming, *(n for n in range(len(columns)) if n not in (naming, dating))]
    names, values = (tuple(row[n] for n in order) for row in (columns, cells))
    setting = Setting(about=cells[naming], date=cells[dating] if dating >= 0 else "")
    return Block("row", start, lines, columns=names, cells=values, setting=setting)


def _dating_column(columns: list[str]) -> int:
    """The column that dates each row, or -1."""
    return next((i for i, name in enumerate(columns) if _DATING.fullmatch(name)), -1)


def _naming_column(columns: list[str], body: list[list[str]]) -> int:
    """The column that says what each row is about."""
    worded = [
        i
        for i, name in enumerate(columns)
        if not _DATING.fullmatch(name) and any(re.search(r"[^\W\d]{2}", "".join(row[i : i + 1])) for row in body)
    ]
    return next((i for i in worded if _NAMING.fullmatch(columns[i])), worded[0] if worded else 0)
