"""Evidence as footnotes: one footnote a source, and one line a quote."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any
from urllib.parse import unquote

from wikimem._core.markup import code_span, comment, escape_inline, link, read_fields, resolve, visible
from wikimem._core.text.sentences import plain
from wikimem._core.text.words import capitalised
from wikimem._core.values import PERSON, Evidence, Source

HEAD = re.compile(r"\[\^([^\]\s]+)\]: .*<!-- source\b([^<>]*)-->\s*$")
_LINE = re.compile(
    r"\s+[-*+] (?:lines? (?P<start>\d{1,9})(?:-(?P<end>\d{1,9}))?)?(?:\\.|[^`\\])*?: "
    r"(?P<ticks>`+)(?P<quote>.*?)(?P=ticks) <!-- (?P<claim>\w+)(?P<fields>[^<>]*)-->\s*$"
)
_CITED = re.compile(
    r"(?m)^\[\^(?P<id>[^\]\s]+)\]: \[(?P<title>.*)\]\((?P<path>\S+)\)(?:, (?P<date>[\d-]+))? "
    r"<!-- source(?: version=(?P<version>\w+))?"
)
_SHARED = ("version", "date", "dated", "recorded")
_IN_LINE = ("claim", "source", "start_line", "end_line", "quote")
_DEFAULTS: dict[str, Any] = {name: value for name, value in Evidence._field_defaults.items() if name not in _IN_LINE}
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?")


def label_of(attribute: str, qualifier: str = "") -> str:
    name = attribute.upper() if re.fullmatch(r"c[a-z]o", attribute) else capitalised(attribute)
    return f"{name} ({qualifier}):" if qualifier else f"{name}:"


def _usual_text(attribute: str, qualifier: str, value: str, quote: str) -> str:
    return f"{label_of(attribute, qualifier)} {value}" if attribute else plain(quote)


def read_evidence(line: str, source: str, shared: dict[str, str]) -> Evidence | None:
    """None for a line that a person wrote. Raises ValueError for a damaged one."""
    match = _LINE.match(line)
    if not match:
        if re.search(r"<!-- [a-z0-9]{8}\b", line):
            raise ValueError(line)
        return None
    given = {"key": match["claim"], **shared, **read_fields(match["fields"])}
    values: dict[str, Any] = {}
    for name, text in given.items():
        default = _DEFAULTS.get(name)
        if default is not None:
            values[name] = True if default is False else tuple(text.split(",")) if default == () else text
    for name in ("date", "recorded"):
        if not _MOMENT.fullmatch(values.get(name, "")):
            raise ValueError(line)
        date.fromisoformat(values[name][:10])
    quote = match["quote"].strip()
    if "text" not in values:
        attribute = "" if "verbatim" in given else values.get("attribute", "")
        values["text"] = _usual_text(attribute, values.get("qualifier", ""), values.get("value", ""), quote)
    start = int(match["start"] or 0)
    end = int(match["end"] or start)
    return Evidence(claim=match["claim"], source=source, start_line=start, end_line=end, quote=quote, **values)


def cited_sources(page: str, text: str) -> dict[str, Source]:
    """What a page's footnotes alone say of their sources."""
    return {
        m["id"]: Source(
            m["id"],
            resolve(page, unquote(m["path"])),
            visible(m["title"]),
            version=m["version"] or "",
            date=m["date"] or "",
        )
        for m in _CITED.finditer(text)
    }


def write_footnote(page: str, source: Source, evidence: Sequence[Evidence]) -> list[str]:
    ordered = sorted(evidence, key=lambda e: (e.version != source.version, e.start_line))
    shared = {name: getattr(ordered[0], name) for name in _SHARED}
    dated = f", {source.date[:10]}" if source.date and source.dated == "stated" else ""
    bookkeeping = comment("source", {name: value for name, value in shared.items() if value != _DEFAULTS[name]})
    lines = [f"[^{source.id}]: {link(source.title, page, source.path)}{dated} {bookkeeping}"]
    usual = Evidence(**shared)
    for e in ordered:
        own: dict[str, Any] = {
            name: a for name, a, b in zip(e._fields, e, usual, strict=True) if a != b and name in _DEFAULTS
        }
        if e.key == e.claim:
            del own["key"]
        if e.text == _usual_text(e.attribute, e.qualifier, e.value, e.quote):
            own.pop("text", None)
        elif e.text == plain(e.quote):
            own.pop("text", None)
            own["verbatim"] = True
        own = {name: ",".join(value) if isinstance(value, tuple) else value for name, value in own.items()}
        lines.append(f"    - {_place(page, source, e)}: {code_span(e.quote)} {comment(e.claim, own)}")
    return lines


def _place(page: str, source: Source, e: Evidence) -> str:
    if e.source == PERSON:
        return f"by {escape_inline(e.by.replace('`', ''))}, {e.recorded[:10]}"
    lines = f"line {e.start_line}" if e.start_line == e.end_line else f"lines {e.start_line}-{e.end_line}"
    lines += f", page {escape_inline(e.page)}" if e.page else ""
    if source.converted:
        name = "its text" if e.version == source.version else "an earlier version"
        return f"{lines} of {link(name, page, source.text_of(e.version))}"
    if e.version == source.version:
        return lines
    kept = source.earlier.get(e.version)
    return f"{lines} of {link('an earlier version', page, kept) if kept else 'an earlier version'}"
