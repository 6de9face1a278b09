"""Reading SCHEMA.md. A table is known by its first column, and every error names its line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wikimem._core.errors import InvalidFile, UsageError
from wikimem._core.schema.rules import Attribute, PageType, Schema
from wikimem._core.values import TRUST_LEVELS

FILE = "SCHEMA.md"
PRESETS = ("team", "research", "code")
_WORD_LISTS = (
    "change", "ending", "addition", "maybe", "light", "qualifiers", "opposites", "spellings", "documents",
    "proposed", "actions", "done", "decided", "lessons", "standing",
)  # fmt: skip
_COLUMNS = {
    "type": ("type", "folder", "half-life", "policy"),
    "attribute": ("attribute", "values"),
    "folder": ("folder", "trust"),
    "list": ("list", "words"),
}
_SPAN_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def preset_text(name: str) -> str:
    if name not in PRESETS:
        raise UsageError(f"{name!r} is not a preset.", hint=f"Choose from {', '.join(PRESETS)}.")
    folder = Path(__file__).with_name("presets")
    return "\n".join((folder / f"{part}.md").read_text(encoding="utf-8") for part in (name, "common"))


@dataclass(frozen=True, slots=True)
class _Row:
    table: str
    line: int
    cells: dict[str, str]

    def refuse(self, problem: str, hint: str) -> InvalidFile:
        return InvalidFile(FILE, self.line, problem, hint=hint)

    def choice(self, column: str, choices: tuple[str, ...], default: str = "") -> str:
        value = self.cells.get(column, "").lower() or default
        if value not in choices:
            raise self.refuse(f"{value!r} is not allowed under {column}.", f"Use {' or '.join(choices)}.")
        return value

    def items(self, column: str) -> tuple[str, ...]:
        return tuple(item.strip() for item in self.cells.get(column, "").split(",") if item.strip())


def _rows(lines: list[str]) -> Iterator[_Row]:
    header: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.lstrip().startswith("|"):
            header = []
            continue
        cells = [cell.replace("`", "").strip() for cell in line.strip().removesuffix("|")[1:].split("|")]
        if not header:
            header = [cell.lower() for cell in cells]
            if missing := [column for column in _COLUMNS.get(header[0], ()) if column not in header]:
                raise InvalidFile(FILE, number, f"this table lacks the column {missing[0]!r}.", hint="Add it.")
        elif header[0] in _COLUMNS and not all(re.fullmatch(r":?-+:?", cell) for cell in cells):
            if not cells[0] or not len(_COLUMNS[header[0]]) <= len(cells) <= len(header):
                hint = f"Give it these cells: {', '.join(header)}."
                raise InvalidFile(FILE, number, "this row does not fit its table.", hint=hint)
            yield _Row(header[0], number, dict(zip(header, cells, strict=False)))


def _page_type(row: _Row) -> PageType:
    folder = row.cells.get("folder", "").strip("/")
    if not re.fullmatch(r"\w[\w -]*", folder) or folder.lower() in ("sources", "scopes", "archive", "answers"):
        hint = "Use one plain name other than sources, scopes, archive and answers."
        raise row.refuse(f"{folder!r} cannot be a folder for pages.", hint)
    life = row.cells.get("half-life", "").lower()
    span = re.fullmatch(r"([1-9]\d{0,4}) *(day|week|month|year)?s?", life)
    if not span and life != "never":
        raise row.refuse(f"{life!r} is not a half-life.", "Write it as `90 days`, `2 years` or `never`.")
    days = int(span[1]) * _SPAN_DAYS[span[2] or "day"] if span else None
    policy = row.choice("policy", ("supersede", "attribute"))
    return PageType(row.cells["type"].lower(), folder, days, policy, row.items("words"), row.items("sections"))


def _attribute(row: _Row, types: list[PageType]) -> Attribute:
    kind = row.choice("kind", ("text", "name", "amount", "date", "choice"), "text")
    cues = {cue.partition(" (")[0]: cue.partition(" (")[2].rstrip(")") for cue in row.items("cues")}
    for cue in cues if kind != "choice" else ():
        parts = cue.removesuffix("?").split()
        if len(parts) < 2 or parts.count("X") != 1 or "X" not in (parts[0], parts[-1]) or parts.count("...") > 1:
            raise row.refuse(f"the cue {cue!r} must begin or end with X.", "X stands for the value, as in `led by X`.")
    return Attribute(
        name=row.cells["attribute"].lower(),
        one=row.choice("values", ("one", "many")) == "one",
        kind=kind,
        names=row.items("other names"),
        cues=tuple(cues),
        cue_types=tuple(cues.items()),
        page_type=row.choice("of", (*(t.name for t in types), "any"), "any").replace("any", ""),
    )


def _guidance(lines: list[str]) -> str:
    """The prose of every section that has no table for code."""
    sections = re.split(r"(?m)^(?=#{1,6} )", "\n".join(lines))
    kept = "".join(section for section in sections if next(_rows(section.split("\n")), None) is None)
    return re.sub(r"\n{2,}", "\n", re.sub(r"(?m)^#.*$|<!--[\s\S]*?-->", "", kept)).strip()


def parse_schema(text: str, vocabulary: str = "") -> Schema:
    """`vocabulary` has the tables of words and cues that the text may leave out."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    rows = list(_rows(lines))
    seen = set()
    for row in rows:
        name = (row.table, row.cells[row.table].lower())
        if name in seen:
            raise row.refuse(f"{name[1]!r} is in this table twice.", "Remove one of the rows.")
        seen.add(name)
    types = [_page_type(row) for row in rows if row.table == "type"]
    if not types:
        hint = "Add a table with the columns Type, Folder, Half-life and Policy."
        raise InvalidFile(FILE, 1, "there is no table of page types.", hint=hint)
    usual = list(_rows(vocabulary.split("\n")))
    trust = {
        f"raw/{(row.cells['folder'].strip('/') + '/').removeprefix('raw/')}": row.choice("trust", TRUST_LEVELS)
        for row in rows
        if row.table == "folder"
    }
    cues = {row.cells["attribute"]: row.cells["cues"] for row in usual if row.table == "attribute"}
    attributes = tuple(_attribute(_with_cues(row, cues), types) for row in rows if row.table == "attribute")
    return Schema(_guidance(lines), tuple(types), attributes, trust, _words(rows, usual))


def _with_cues(row: _Row, usual: dict[str, str]) -> _Row:
    """The cues of a choice are its values, so they do not suit an attribute of that name and another kind."""
    cues = usual.get(row.cells["attribute"].lower(), "")
    suits = ("X" in cues) != (row.cells.get("kind", "").lower() == "choice")
    return row if row.cells.get("cues") or not suits else _Row(row.table, row.line, row.cells | {"cues": cues})


def _words(rows: list[_Row], usual: list[_Row]) -> dict[str, tuple[str, ...]]:
    """A table of some lists adds to the usual words. One that has every list takes their place."""
    own, others = (
        {r.choice("list", _WORD_LISTS): r.items("words") for r in side if r.table == "list"} for side in (rows, usual)
    )
    return (
        own
        if len(own) == len(_WORD_LISTS)
        else {name: (*others.get(name, ()), *own.get(name, ())) for name in _WORD_LISTS}
    )
