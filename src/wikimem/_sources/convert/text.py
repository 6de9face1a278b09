"""What every converter shares: its limits, and the markdown that it writes."""

import io
import re
import zipfile
from dataclasses import dataclass, field

from wikimem._core.frontmatter import patch_front
from wikimem._core.markup import comment, escape_inline
from wikimem._core.text.words import squeeze

NESTING = 200
_MEMBERS, _BYTES_AN_ELEMENT = 20_000, 400


class Unreadable(Exception):
    """The arguments are the cause and the next step. The caller adds the file's name."""

    def __init__(self, problem: str, hint: str, line: int = 1) -> None:
        super().__init__(problem, hint, line)


@dataclass(slots=True)
class Text:
    header: dict[str, str] = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)

    def add(self, markdown: str) -> None:
        """A source's own words can never pass for a mark."""
        if markdown.strip():
            self.parts.append(markdown.strip("\n").replace("<!-- mark", "<! -- mark"))

    def mark(self, label: str, **setting: str) -> None:
        """Says on which page, by whom, when or about what the text that follows is."""
        self.parts.append(f"**{escape_inline(squeeze(label))}** {comment('mark', setting)}")

    def markdown(self, kind: str) -> str:
        header = {"converted": kind} | {key: squeeze(value) for key, value in self.header.items()}
        body = (
            re.sub(r"\r\n?", "\n", "\n\n".join(self.parts)).replace("\0", "").replace("\xa0", " ").replace("\xad", "")
        )
        return (patch_front("", {}, header, "\n") + body + "\n").encode("utf-8", "replace").decode()


def open_archive(data: bytes, unpacked_limit: float) -> zipfile.ZipFile:
    """zipfile never unpacks more than a member's stated size, so the sum of those is a true bound."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise Unreadable("it is damaged, encrypted, or not what its name says.", "Save or export it again.") from None
    members = archive.infolist()
    if len(members) > _MEMBERS or sum(member.file_size for member in members) > unpacked_limit:
        problem = f"it unpacks to more than {unpacked_limit / 1e6:g} MB or {_MEMBERS:,} files."
        raise Unreadable(problem, "Split it, or raise max_unpacked_mb in wikimem.toml.")
    return archive


def check_markup(archive: zipfile.ZipFile, unpacked_limit: float) -> None:
    """A parser's memory and time go by the number of elements, of which a few kilobytes can unpack to millions."""
    markup = (member for member in archive.infolist() if member.filename.lower().endswith(("ml", ".htm")))
    elements = sum(data.count(b"<") - data.count(b"</") for data in map(archive.read, markup))
    if elements * _BYTES_AN_ELEMENT > unpacked_limit:
        problem = f"it has {elements:,} elements, and the limit is {unpacked_limit // _BYTES_AN_ELEMENT:,.0f}."
        raise Unreadable(problem, "Split it, or raise max_unpacked_mb in wikimem.toml.")


def too_deep() -> Unreadable:
    return Unreadable(f"it is nested more than {NESTING} levels deep.", "Flatten it, or save it as text.")
