"""What every reader of conversations yields: turns, each with its speaker and its time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from wikimem._core.text.dates import moment
from wikimem._sources.convert.text import Text

Row = dict[str, Any]
USER, ASSISTANT, TOOL = "User", "Assistant", "Tool"
_TIMES = ("create_time", "created_at", "createdAt", "timestamp", "time", "date", "startTime")


class Turn(NamedTuple):
    speaker: str
    at: str
    said: str
    aside: bool = False  # searchable, but not the speaker's own statement: a pasted text, a tool's output


class Conversation(NamedTuple):
    title: str
    at: str
    turns: list[Turn]


def written(conversations: Sequence[Conversation], kind: str) -> Text:
    """`kind` is "chat" for conversations with an assistant, and "messages" for those among people."""
    text = Text({"kind": kind})
    if len(conversations) == 1:
        text.header["title"] = conversations[0].title
    for title, at, turns in conversations:
        for number, turn in enumerate(turn for turn in turns if turn.said.strip()):
            at = turn.at or at
            label = f"{turn.speaker}, {at[:16].replace('T', ' ')}" if at else turn.speaker
            opens = (title or "Conversation") if not number and len(conversations) > 1 else ""
            aside = "true" if turn.aside else ""
            text.mark(f"{opens}: {label}" if opens else label, speaker=turn.speaker, date=at, opens=opens, aside=aside)
            text.add(turn.said)
            text.header["date"] = max(text.header.get("date", ""), at)
    return text


def dicts(items: Any) -> list[Row]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def time_of(row: Row) -> str:
    """In ISO form, from whichever of the usual keys the row has."""
    return next(filter(None, (as_time(row[key]) for key in _TIMES if row.get(key))), "")


def as_time(value: Any) -> str:
    """From ISO text, or from seconds or milliseconds since 1970, which MongoDB wraps in objects."""
    while isinstance(value, dict) and value:
        value = next(iter(value.values()))
    given = str(value)
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(\.\d+)?", given):
            seconds = float(given)
            return moment(datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC))
        when = datetime.fromisoformat(given)
        return moment(when) if len(given) > 10 else str(when.date())
    return ""
