"""Chat exports: ChatGPT, Claude, coding agents' transcripts, and any list of roles with content."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from wikimem._core.text.dates import moment
from wikimem._sources.convert.text import Text

_ROLES = {
    "user": "User",
    "human": "User",
    "assistant": "Assistant",
    "ai": "Assistant",
    "model": "Assistant",
    "gpt": "Assistant",
}
_TIMES = ("create_time", "created_at", "createdAt", "timestamp", "time", "date")
# What a coding agent's harness puts into a user's turn.
_INJECTED = re.compile(r"(?s)<(system-reminder|command-\w+|local-command-\w+|environment_context)>.*?</\1>")


class _Turn(NamedTuple):
    speaker: str
    at: str
    said: str


def read_chats(data: Any) -> Text | None:
    """None if the data is no chat."""
    rows = data if isinstance(data, list) else [data]
    chats = [(row, turns) for row in rows if isinstance(row, dict) and (turns := list(_turns(_messages(row))))]
    if not chats and (turns := list(_turns(rows))):
        chats = [({}, turns)]
    if not any(turn.speaker in _ROLES.values() for _, turns in chats for turn in turns):
        return None
    text = Text({"kind": "chat"})
    for chat, turns in chats:
        title, at = " ".join(str(chat.get("title") or chat.get("name") or "").split()), time_of(chat)
        if len(chats) == 1:
            text.header["title"] = title
        for turn in turns:
            at = turn.at or at
            label = f"{turn.speaker}, {at[:16].replace('T', ' ')}" if at else turn.speaker
            opens = (title or "Conversation") if turn is turns[0] and len(chats) > 1 else ""
            text.mark(f"{opens}: {label}" if opens else label, speaker=turn.speaker, date=at, opens=opens)
            text.add(turn.said)
            text.header["date"] = max(text.header.get("date", ""), at)
    return text


def _messages(chat: dict[str, Any]) -> list[Any]:
    nodes = chat.get("mapping")
    if not isinstance(nodes, dict):
        keys = ("chat_messages", "messages", "conversation", "conversations")
        return next((chat[key] for key in keys if isinstance(chat.get(key), list)), [])
    # ChatGPT keeps a tree, with every edited question and regenerated answer. Only the branch that was kept counts.
    at, branch = chat.get("current_node") or next(reversed(nodes), None), {}
    while isinstance(at, str) and isinstance(nodes.get(at), dict) and at not in branch:
        branch[at], at = nodes[at], nodes[at].get("parent")
    return list(branch.values())[::-1]


def _turns(rows: list[Any]) -> Iterator[_Turn]:
    for row in (row for row in rows if isinstance(row, dict)):
        message = next((row[key] for key in ("message", "payload") if isinstance(row.get(key), dict)), row)
        author = message.get("author")
        role = (
            author.get("role")
            if isinstance(author, dict)
            else next(filter(None, map(message.get, ("role", "sender", "from"))), "")
        )
        speaker = _ROLES.get(str(role).lower())
        said = next(filter(None, (text_of(message.get(key)) for key in ("content", "text", "value", "parts"))), "")
        said = _INJECTED.sub("", said).strip()
        # In a subagent's side chain, and in a summary, the "user" is the agent.
        relayed = any(row.get(key) for key in ("isMeta", "isSidechain", "isCompactSummary"))
        if speaker and said and not relayed and message.get("recipient", "all") == "all":
            name = message.get("name") if speaker == "User" else None
            yield _Turn(name if isinstance(name, str) and name else speaker, time_of(message) or time_of(row), said)


def text_of(content: Any) -> str:
    """Without tool calls, their results, thoughts and images."""
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        kind = str(content.get("type") or content.get("content_type") or "text")
        return (
            text_of(content.get("parts") or content.get("text"))
            if kind.endswith("text") and "context" not in kind
            else ""
        )
    return content if isinstance(content, str) else ""


def time_of(row: dict[str, Any]) -> str:
    for given in (str(row[key]) for key in _TIMES if row.get(key)):
        with suppress(ValueError, OverflowError, OSError):
            if not re.fullmatch(r"\d{9,13}(\.\d+)?", given):
                return (
                    moment(datetime.fromisoformat(given))
                    if len(given) > 10
                    else str(datetime.fromisoformat(given).date())
                )
            seconds = float(given)
            return moment(datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC))
    return ""
