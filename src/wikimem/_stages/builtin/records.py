"""Documents that are subjects themselves, such as decision records and PEPs, and what they say they supersede."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from wikimem._core.text.names import name_key
from wikimem._sources import Document

_NUMBERED = r"\b(PEP|ADR|RFC|decision|record)[ -]?#?0*(\d+)\b"
_SAYS = re.compile(
    r"(?P<passive>\b(?:superseded|replaced|obsoleted)(?: in part| partly)? by\b)|\b(?:supersedes|replaces|obsoletes)\b",
    re.I,
)
_VERBS = ("supersede", "replace", "obsolete")  # far quicker to look for than that pattern
_ITSELF = re.compile(r"\W*(?:status\W+)?(?:(?:this|these|it)\b[\w ]{0,50}|(?:part(?:ial)?ly|in part) )?", re.I)
_DOCUMENT = re.compile(r"\b(?:this (?:adr|pep|rfc|record|decision|document|note|policy|memo|proposal|version))\b", re.I)


@dataclass(frozen=True, slots=True)
class Identity:
    standing: str = ""
    record: str = ""  # the title of its page
    alias: str = ""
    names: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    replaced_by: tuple[str, ...] = ()


def _number_name(series: str, number: str) -> str:
    return f"{series.lower() if series.upper() in ('PEP', 'RFC') else 'record'} {int(number)}"


def identify(document: Document, file_name: str) -> Identity:
    stem = posixpath.splitext(file_name)[0]
    titled = re.match(rf"(?:{_NUMBERED}|(\d+)(?=[.:]))[.:]? *", document.title, re.I)
    filed = re.match(r"(?:adr[-_]?)?(\d{1,5})[-_](?!\d)", stem, re.I)
    series, number = _series_and_number(document, titled, filed)
    standing = _standing(document, in_series=bool(series), numbered_file=bool(filed))
    names = [f"file {stem.lower()}", *([f"title {name_key(document.title)}"] if document.title else [])]
    if number and (standing or series):
        names.append(_number_name(series, number))
    replaces, replaced_by = _supersessions(document, series)
    if not standing:
        return Identity(names=tuple(names), replaces=replaces, replaced_by=replaced_by)
    bare_title = document.title[titled.end() :] if titled else document.title
    record, alias = _title_and_alias(bare_title or stem, series, number)
    return Identity(standing, record, alias, tuple(names), replaces, replaced_by)


def _series_and_number(
    document: Document, titled: re.Match[str] | None, filed: re.Match[str] | None
) -> tuple[str, str]:
    """Such as `PEP` and `8`: from the header, or else from what was matched in the title and the file's name."""
    for key in ("pep", "rfc"):
        if document.header.get(key, "").isdecimal():
            return key.upper(), document.header[key]
    series = titled[1].upper() if titled and titled[1] and len(titled[1]) == 3 else ""
    # Titles get copied from other records; a file's number is its own.
    if filed:
        return series, filed[1]
    return series, (titled[2] or titled[3]) if titled else ""


def _standing(document: Document, *, in_series: bool, numbered_file: bool) -> str:
    """The status of a record, such as "Accepted". It is empty for any other document."""
    sections = {block.section.lower() for block in document.blocks}
    under_status = _first_under_status(document) if "status" in sections else ""
    standing = (under_status or document.header.get("status", "")).rstrip(".")[:80]
    if not standing:
        return ""
    is_record = any(s.startswith("decision") for s in sections) or in_series or (numbered_file and under_status)
    return standing if is_record else ""


def _first_under_status(document: Document) -> str:
    return next((s.text for s in document.statements if s.section.lower() == "status"), "")


def _title_and_alias(bare_title: str, series: str, number: str) -> tuple[str, str]:
    """The title of a record's page, and its short name if it belongs to a series."""
    if not number:
        return bare_title, ""
    label = f"{series or 'Decision'} {int(number)}"
    return f"{label}: {bare_title}", label if series else ""


def _supersessions(document: Document, series: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the documents that it replaces, and of those that replace it."""
    replaces, replaced_by = set[str](), set[str]()
    sides = {"replaces": replaces, "supersedes": replaces, "superseded-by": replaced_by, "replaced-by": replaced_by}
    for key, value in document.header.items():
        side = sides.get(key.replace(" ", "-"))
        if side is not None:
            side.update(_references(value, series, bare_numbers=True))
    for passive, name in _stated(document, series):
        (replaced_by if passive else replaces).add(name)
    return tuple(sorted(replaces)), tuple(sorted(replaced_by))


def _stated(document: Document, series: str) -> Iterator[tuple[bool, str]]:
    """Sentences in which the document speaks of itself. A PEP's header is its only word on that."""
    if "pep" in document.header:
        return
    text = "".join(document.lines).lower()
    if not any(verb in text for verb in _VERBS):
        return
    for statement in document.statements:
        said = _SAYS.search(statement.quote)
        before = statement.quote[: said.start()] if said else ""
        if not said or not _ITSELF.fullmatch(before) or re.search(r"\b(?:not|may|might|will|would|could)\b", before):
            continue
        whole = not re.search(r"\w", re.sub(r"(?i)status|it\b|is\b|has been|was", "", before)) or _DOCUMENT.search(
            before
        )
        in_part = re.search(r"(?i)\bpart(?:ly|ially|s)?\b", statement.quote[: said.end() + 12]) or not whole
        for name in _references(
            statement.quote[said.end() :], series, bare_numbers=statement.section.lower() == "status"
        ):
            yield bool(said["passive"]), f"~{name}" if in_part else name


def _references(text: str, series: str, *, bare_numbers: bool) -> list[str]:
    files = re.findall(r"\]\(([^)#\s]+)|\[\[([^\]|#]+)|([\w.-]+\.(?:md|rst|txt))\b", text)
    if files:
        names = (posixpath.basename(unquote("".join(parts))) for parts in files)
        return [f"file {re.sub(r'[.](md|rst|txt)$', '', name.lower())}" for name in names]
    if numbered := re.findall(_NUMBERED, text, re.I):
        return [_number_name(*pair) for pair in numbered]
    if re.fullmatch(r"[\d, #.]+", text) and (bare_numbers or re.search(r"\b0\d", text)):
        return [_number_name(series, number) for number in re.findall(r"\d+", text)]
    title = text.strip(' :."“”')
    return [f"title {name_key(title)}", f"file {title.lower()}"] if title and len(title) < 100 else []
