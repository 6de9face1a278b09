"""JSON and JSON Lines: a chat export if it has that shape, and otherwise records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from wikimem._sources.convert.chats import read_chats
from wikimem._sources.convert.memories import read_memories
from wikimem._sources.convert.messages import read_messages
from wikimem._sources.convert.text import NESTING, Given, Text, Unreadable, too_deep

_NAMING = ("name", "title", "subject", "label")
_DATING = ("updated", "updated at", "date", "as of")
_SHORT = 120


def load(source: str, unread: list[str] | None = None) -> Any:
    """Numbers stay as they are written. In JSON Lines, a bad line is noted in `unread`, unless it is the last one and
    cut short: a transcript may be growing."""
    options: dict[str, Any] = {"parse_float": str, "parse_int": str}
    try:
        return json.loads(source, **options)
    except json.JSONDecodeError as whole:
        lines, rows, bad = source.split("\n"), [], []
        for number, line in enumerate(lines, 1):
            try:
                rows += [json.loads(line, **options)] if line.strip() else []
            except json.JSONDecodeError as error:
                bad += [f"line {number} is not valid JSON ({error.msg})"] if number < len(lines) else []
        # A line of an indented file can be valid alone.
        if sum(isinstance(row, dict | list) for row in rows) < max(1, len(bad)) or lines[0].strip() in ("[", "{"):
            raise Unreadable(f"it is not valid JSON ({whole.msg}).", "Correct that line.", whole.lineno) from None
        if unread is not None:
            unread += bad
        return rows


def read_json(given: Given) -> Text:
    unread: list[str] = []
    data = load(given.text, unread)
    if isinstance(data, str) and data.startswith("{"):  # encoded twice
        data = load(data)
    if not (text := read_memories(data) or read_messages(data, given) or read_chats(data)):
        _write(text := Text(), data, "", "", 0)
    text.unread[:0] = unread
    return text


def _words(key: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", key).lower().split())


def _scalar(value: Any) -> str | None:
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(filter(None, map(_scalar, value)))
    if isinstance(value, dict | list):
        return None
    return "" if value is None else ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _write(text: Text, value: Any, about: str, within: str, depth: int) -> None:
    if depth > NESTING:
        raise too_deep()
    if isinstance(value, dict):
        about = _write_record(text, value, about, within)
        for item, item_about, item_within in _nested(value, about):
            _write(text, item, item_about, item_within, depth + 1)
    elif isinstance(value, list):
        for item in value:
            _write(text, item, about, within, depth + 1)
    else:
        text.add(_scalar(value) or "")


def _write_record(text: Text, record: dict[str, Any], about: str, within: str) -> str:
    """Write a record's scalar fields. Return what it is about: its own name, if it has one."""
    fields = {_words(key): said for key, item in record.items() if (said := _scalar(item))}
    if name := _pop_name(fields):
        about, within = name, ""
    date = next((fields[key] for key in _DATING if key in fields), "")
    if fields or name:
        text.mark(f"{about} {within}".strip() or "Record", about=about, date=date)
        text.add(f"## {' '.join(name.split())}" if name else "")
    _write_fields(text, fields, within)
    return about


def _pop_name(fields: dict[str, str]) -> str:
    """Remove the field that names the record, and return its value."""
    return next((fields.pop(key) for key in _NAMING if 0 < len(fields.get(key, "")) <= _SHORT), "")


def _write_fields(text: Text, fields: dict[str, str], within: str) -> None:
    """Short fields become a list, and the others paragraphs below it."""
    short = {
        key: " ".join(said.split())
        for key, said in fields.items()
        if len(said) <= _SHORT and key not in ("text", "content", "body")
    }
    text.add("\n".join(f"- {key.capitalize()}{f' ({within})' * bool(within)}: {said}" for key, said in short.items()))
    for key, said in fields.items():
        if key not in short:
            text.add(said)


def _nested(record: dict[str, Any], about: str) -> Iterator[tuple[Any, str, str]]:
    """Each value that holds further records, with what it is about and the field of that subject it is within."""
    for key, item in record.items():
        if _scalar(item) is not None:
            continue
        if about:
            yield item, about, _words(key)
        elif isinstance(item, dict) and key[:1].isupper():  # in {"Atlas": {"lead": ...}} the key is the name
            yield item, key, ""
        else:
            yield item, "", ""
