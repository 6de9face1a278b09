"""Conversations with an assistant: the exports of chat services, and the transcripts of coding agents."""

from collections.abc import Iterator
from typing import Any

from wikimem._core.markers import TASK
from wikimem._sources.convert.injected import own_words
from wikimem._sources.convert.text import Text
from wikimem._sources.convert.turns import ASSISTANT, TOOL, USER, Conversation, Row, Turn, dicts, time_of, written

_ROLES = {
    **dict.fromkeys(("user", "human"), USER),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "gemini", "grok"), ASSISTANT),
}
# In a subagent's side chain, and in a summary, the "user" is the agent.
_RELAYED = ("isMeta", "isSidechain", "isCompactSummary")
_MESSAGE_LISTS = ("chat_messages", "messages", "responses", "conversation", "conversations")


def read_chats(data: Any) -> Text | None:
    """None if the data is no chat."""
    found = conversations_in(data)
    if any(turn.speaker in (USER, ASSISTANT) for chat in found for turn in chat.turns):
        return written(found, "chat")
    # A transcript in which nobody speaks, such as a subagent's, is no list of records either.
    rows = [row for row in _as_list(data) if isinstance(row, dict)]
    return Text({"kind": "chat"}) if any(_speaker(row) and _message(row) is not row for row in rows) else None


def conversations_in(data: Any, *, tool_output: bool = False) -> list[Conversation]:
    """With `tool_output`, what tools returned is kept as asides, but for wikimem's own tools."""
    rows = [row for row in _as_list(data) if isinstance(row, dict)]
    if len(rows) == 1 and any(map(_messages, dicts(rows[0].get("conversations")))):
        rows = dicts(rows[0]["conversations"])
    found = []
    for row in (row for row in rows if "$set" not in row):
        about = row["conversation"] if isinstance(row.get("conversation"), dict) else row
        title = " ".join(str(about.get("title") or about.get("name") or "").split())
        found.append(Conversation(title, time_of(about), _turns(_messages(row), tool_output)))
    found = [chat for chat in found if chat.turns] or [Conversation("", "", _turns(_latest(rows), tool_output))]
    return [chat for chat in found if chat.turns]


def _as_list(data: Any) -> list[Any]:
    return data if isinstance(data, list) else [data]


def _messages(chat: Row) -> list[Row]:
    nodes = chat.get("mapping")
    if not isinstance(nodes, dict):
        return next(filter(None, (dicts(chat.get(key)) for key in _MESSAGE_LISTS)), [])
    # ChatGPT keeps a tree, with every edited question and regenerated answer. Only the branch that was kept counts.
    at, branch = chat.get("current_node") or next(reversed(nodes), None), {}
    while isinstance(at, str) and isinstance(nodes.get(at), dict) and at not in branch:
        branch[at], at = nodes[at], nodes[at].get("parent")
    return list(branch.values())[::-1]


def _latest(rows: list[Row]) -> list[Row]:
    """Gemini's log writes a message again, under its id, whenever it changes."""
    if not any("projectHash" in row for row in rows):
        return rows
    kept: dict[str, Row] = {}
    for row in rows:
        if (undone := row.get("$rewindTo")) in list(kept):
            kept = dict(list(kept.items())[: list(kept).index(str(undone))])
        kept |= {str(row["id"]): row} if "id" in row else {}
    return list(kept.values())


def _message(row: Row) -> Row:
    return next((row[key] for key in ("message", "payload", "response") if isinstance(row.get(key), dict)), row)


def _speaker(row: Row) -> str:
    message = _message(row)
    author = message.get("author")
    given = (
        author.get("role") if isinstance(author, dict) else author,
        *map(message.get, ("role", "sender", "from")),
        row.get("role"),
        row.get("type"),
    )
    return _ROLES.get(str(next(filter(None, given), "")).lower(), "")


def _turns(rows: list[Row], tool_output: bool) -> list[Turn]:
    turns, own_calls = list[Turn](), set[str]()
    for row in (row for row in rows if not any(map(row.get, _RELAYED))):
        message, speaker = _message(row), _speaker(row)
        at = time_of(message) or time_of(row)
        parts = _message_parts(message)
        if speaker == USER and _is_own_task(parts):
            return []
        if speaker and message.get("recipient", "all") == "all":
            turns += _spoken_turns(message, speaker, at, parts)
        if tool_output or message.get("aside") is True:
            turns += (Turn(TOOL, at, text, aside=True) for text in _tool_output(message, own_calls))
    return [turn for turn in turns if turn.said]


def _message_parts(message: Row) -> list[str]:
    """What a message says, under whichever key its service uses."""
    keys = ("displayContent", "content", "text", "value", "parts", "message")
    return next(filter(None, (parts_of(message.get(key)) for key in keys)), [])


def _is_own_task(parts: list[str]) -> bool:
    """Whether wikimem wrote the prompt, using the agent as its model."""
    return any(part.lstrip().startswith(f"<{TASK}>") for part in parts)


def _spoken_turns(message: Row, speaker: str, at: str, parts: list[str]) -> Iterator[Turn]:
    """The speaker's own words, then each attached file as an aside."""
    name = message.get("name") if speaker == USER else None
    name = name if isinstance(name, str) and name else speaker
    yield Turn(name, at, "\n\n".join(filter(None, map(own_words, parts))))
    for file in dicts(message.get("attachments")):
        yield Turn(name, at, str(file.get("extracted_content") or ""), aside=True)


def _tool_output(message: Row, own_calls: set[str]) -> Iterator[str]:
    """`own_calls` gathers the ids of the calls to wikimem, whose results it must not take for news."""
    if message.get("role") == "tool" and message.get("aside"):
        yield text_of(message.get("content"))
    for item in (message, *dicts(message.get("content")), *dicts(message.get("toolCalls"))):
        id = str(item.get("tool_use_id") or item.get("call_id") or item.get("id"))
        if "wikimem" in str([item.get(key) for key in ("name", "namespace", "input", "arguments", "args")]):
            own_calls.add(id)
        elif id not in own_calls and item.get("type") == "tool_result":
            yield text_of(item.get("content"))
        elif id not in own_calls:
            yield text_of(item.get("output") or item.get("resultDisplay"))


def parts_of(content: Any) -> list[str]:
    """What was typed or spoken, without tool calls, their results, thoughts and images."""
    if isinstance(content, list):
        return [part for item in content for part in parts_of(item)]
    if isinstance(content, dict):
        kind = str(content.get("type") or content.get("content_type") or "text")
        is_said = kind.endswith(("text", "transcription")) and "context" not in kind and not content.get("thought")
        return parts_of(content.get("parts") or content.get("text")) if is_said else []
    return [content] if isinstance(content, str) and content else []


def text_of(content: Any) -> str:
    return "\n\n".join(parts_of(content))
