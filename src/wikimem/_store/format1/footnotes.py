"""Evidence as format 1 has it: one footnote a source, and one line a quote."""

import re
from datetime import date
from typing import Any
from urllib.parse import unquote

from wikimem._core.markup import read_fields, resolve, visible
from wikimem._core.text.sentences import plain
from wikimem._core.values import Evidence, Source, label_of

HEAD = re.compile(r"\[\^([^\]\s]+)\]: .*<!-- source\b([^<>]*)-->\s*$")
_LINE = re.compile(
    r"\s+[-*+] (?:lines? (?P<start>\d{1,9})(?:-(?P<end>\d{1,9}))?)?(?:\\.|[^`\\])*?: "
    r"(?P<ticks>`+)(?P<quote>.*?)(?P=ticks) <!-- (?P<claim>\w+)(?P<fields>[^<>]*)-->\s*$"
)
_CITED = re.compile(
    r"(?m)^\[\^(?P<id>[^\]\s]+)\]: \[(?P<title>.*)\]\((?P<path>\S+)\)(?:, (?P<date>[\d-]+))? "
    r"<!-- source(?: version=(?P<version>\w+))?"
)
_IN_LINE = ("claim", "source", "start_line", "end_line", "quote")
_DEFAULTS: dict[str, Any] = {name: value for name, value in Evidence._field_defaults.items() if name not in _IN_LINE}
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?")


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
