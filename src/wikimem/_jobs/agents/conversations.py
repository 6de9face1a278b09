"""From an agent's transcript to a source that holds the part of the conversation which is not stored yet."""

import json
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from wikimem._core.values import digest
from wikimem._sources.convert.chats import conversations_in
from wikimem._sources.convert.data import load
from wikimem._sources.convert.turns import ASSISTANT, TOOL, Turn


class Part(NamedTuple):
    data: bytes
    keys: list[str]  # one for each turn in it


def new_part(transcript: str, conversation: str, now: str, stored: Container[str], *, tool_output: bool) -> Part | None:
    """`conversation` is its id. A resumed one gets a new id and repeats old turns, so a turn is known by its time."""
    found = conversations_in(load(transcript), tool_output=tool_output)
    turns, seen = dict[str, Turn](), Counter[str]()
    for turn in (turn for chat in found for turn in chat.turns):
        key = digest(turn.at or conversation, turn.speaker, turn.said, size=16)
        seen[key] += 1
        if f"{key}-{seen[key]}" not in stored:
            turns[f"{key}-{seen[key]}"] = turn
    if not turns:
        return None
    messages = [_message(turn, now) for turn in turns.values()]
    return Part(
        (json.dumps({"messages": messages}, indent=1, ensure_ascii=False) + "\n").encode(errors="replace"), list(turns)
    )


def _message(turn: Turn, now: str) -> dict[str, object]:
    role = "tool" if turn.aside else "assistant" if turn.speaker in (ASSISTANT, TOOL) else "user"
    return {"role": role, "timestamp": turn.at or now, "content": turn.said} | ({"aside": True} if turn.aside else {})
