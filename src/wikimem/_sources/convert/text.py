"""What every converter shares: its limits, and the markdown that it writes."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from wikimem._core.errors import InvalidFile
from wikimem._core.frontmatter import patch_front
from wikimem._core.markup import comment, escape_inline
from wikimem._core.text.decoding import decode_source
from wikimem._core.text.words import squeeze

NESTING = 200
_MEMBERS, _BYTES_AN_ELEMENT, _LISTED = 20_000, 400, 5


class Unreadable(Exception):
    """The arguments are the cause and the next step. The caller adds the file's name."""

    def __init__(self, problem: str, hint: str, line: int = 1) -> None:
        super().__init__(problem, hint, line)

    def about(self, label: str) -> InvalidFile:
        return InvalidFile(label, self.args[2], self.args[0], hint=self.args[1])


class Given(NamedTuple):
    """A file to convert."""

    data: bytes
    path: str
    unpacked_limit: float
    people: Mapping[str, str] = {}  # names by id, from the export that it is part of

    @property
    def text(self) -> str:
        return decode_source(self.data, "")


@dataclass(slots=True)
class Text:
    header: dict[str, str] = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # what was passed over, and why

    @contextmanager
    def record(self, name: str) -> Iterator[None]:
        """One record that lacks what its kind must have does not stop the others."""
        try:
            yield
        except KeyError as error:
            self.unread.append(f"{name} has no {error}")
        except (AttributeError, TypeError, ValueError):
            self.unread.append(f"{name} has an odd shape")

    def table(self, rows: Sequence[Sequence[str]], page: str = "") -> None:
        """Rows that are read as those of a CSV file are. Whatever follows needs a new mark."""
        csv.writer(lines := io.StringIO()).writerows([squeeze(cell) for cell in row] for row in rows)
        self.mark("Table", table="true", page=page)
        self.add(lines.getvalue())

    def aside(self, label: str, markdown: str, **setting: str) -> None:
        """Text that is searched, and is no statement of the document's."""
        if markdown.strip():
            self.mark(label, aside="true", **setting)
            self.add(markdown)

    def add(self, markdown: str) -> None:
        """A source's own words can never pass for a mark."""
        if markdown.strip():
            self.parts.append(markdown.strip("\n").replace("<!-- mark", "<! -- mark"))

    def mark(self, label: str, **setting: str) -> None:
        """Says on which page, by whom, when or about what the text that follows is."""
        self.parts.append(f"**{escape_inline(squeeze(label))}** {comment('mark', setting)}")

    def markdown(self, kind: str) -> str:
        more = [f"and {len(self.unread) - _LISTED:,} more"] if len(self.unread) > _LISTED else []
        self.header["unread"] = "; ".join([*self.unread[:_LISTED], *more])
        header = {"converted": kind} | {key: squeeze(value) for key, value in self.header.items()}
        body = (
            re.sub(r"\r\n?", "\n", "\n\n".join(self.parts)).replace("\0", "").replace("\xa0", " ").replace("\xad", "")
        )
        return (patch_front("", {}, header, "\n") + body + "\n").encode("utf-8", "replace").decode()


def with_description(markdown: str, model: str, description: str) -> str:
    """Marked as the model's words, which are not the picture's own."""
    text = Text()
    said = f"As the model {model} describes it: {squeeze(description)}"
    text.aside("Description", said if description.strip() else "", speaker=f"The model {model}")
    return "\n".join([markdown, *(f"{part}\n" for part in text.parts)])


def as_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    width = max(map(len, rows), default=0)
    cells = ([*(squeeze(cell).replace("|", "\\|") for cell in row), *[""] * (width - len(row))] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([*lines[:1], "|" + " --- |" * width, *lines[1:]]) if width else ""


def as_prose(line: str) -> str:
    """For text that is no markdown, and must not become a heading or a fence."""
    return re.sub(r"^[•▪◦] ?", "- ", re.sub(r"^(?=[#<>]|```|~~~)", "\\\\", line))


def as_code(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code.rstrip()}\n{fence}" if code.strip() else ""


def unzipped(file: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise Unreadable("it is damaged, encrypted, or not what its name says.", "Save or export it again.") from None


def check_size(members: int, size: float, unpacked_limit: float) -> None:
    """zipfile never unpacks more than a member's stated size, so the sum of those is a true bound."""
    if members > _MEMBERS or size > unpacked_limit:
        problem = f"it unpacks to more than {unpacked_limit / 1e6:g} MB or {_MEMBERS:,} files."
        raise Unreadable(problem, "Split it, or raise max_unpacked_mb in wikimem.toml.")


def open_archive(data: bytes, unpacked_limit: float) -> zipfile.ZipFile:
    archive = unzipped(io.BytesIO(data))
    check_size(len(archive.infolist()), sum(member.file_size for member in archive.infolist()), unpacked_limit)
    return archive


def open_document(given: Given) -> zipfile.ZipFile:
    """A parser's memory and time go by the number of elements, of which a few kilobytes can unpack to millions."""
    unpacked_limit = given.unpacked_limit
    archive = open_archive(given.data, unpacked_limit)
    markup = (member for member in archive.infolist() if member.filename.lower().endswith(("ml", ".htm")))
    elements = sum(data.count(b"<") - data.count(b"</") for data in map(archive.read, markup))
    if elements * _BYTES_AN_ELEMENT > unpacked_limit:
        problem = f"it has {elements:,} elements, and the limit is {unpacked_limit // _BYTES_AN_ELEMENT:,.0f}."
        raise Unreadable(problem, "Split it, or raise max_unpacked_mb in wikimem.toml.")
    return archive


def too_deep() -> Unreadable:
    return Unreadable(f"it is nested more than {NESTING} levels deep.", "Flatten it, or save it as text.")
