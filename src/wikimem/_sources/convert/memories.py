"""The stores of other memory systems: the MCP memory server, Mem0 and Letta. docs/exchange.md lists the fields."""

import json
import re
from contextlib import suppress
from typing import Any

from wikimem._sources.convert.chats import text_of
from wikimem._sources.convert.text import Text
from wikimem._sources.convert.turns import time_of

_LETTA_SUBJECTS = {"human": "User", "persona": "Assistant"}


def read_memories(data: Any) -> Text | None:
    """None if the data is none of these."""
    text = Text({"kind": "memories"})
    whole = data if isinstance(data, dict) else {}
    if "core_memory" in whole or {"agents", "blocks"} <= whole.keys():
        _letta(text, whole)
        return text
    lists = [whole[key] for key in ("results", "memories", "entities", "relations") if isinstance(whole.get(key), list)]
    rows = [row for row in (data if isinstance(data, list) else sum(lists, []) or [data]) if isinstance(row, dict)]
    if any({"entityType", "observations"} <= row.keys() or "relationType" in row for row in rows):
        _graph(text, rows)
    elif any(("memory" in row and "id" in row) or {"source", "relationship"} <= row.keys() for row in rows) or (
        "export_meta" in whole and "memories" in whole
    ):
        _mem0(text, rows, (whole.get("user") or {}).get("user_id", ""))
    else:
        return None
    return text


def _name(given: object) -> str:
    if given is None or isinstance(given, dict | list):
        raise TypeError
    return " ".join(str(given).replace("_", " ").split()) if "@" not in str(given) else str(given)


def _add(text: Text, about: str, facts: list[str], date: str = "", kind: str = "", to: str = "") -> None:
    if facts := [" ".join(fact.split()).lstrip("#>-* ") for fact in facts if fact.strip()]:
        text.mark(f"{about} {date[:10]}", about=about, date=date, type=kind, to=to)
        text.add("\n".join(f"- {fact}" for fact in facts))
        text.header["date"] = max(text.header.get("date", ""), date)


def _graph(text: Text, rows: list[dict[str, Any]]) -> None:
    for number, row in enumerate(rows, 1):
        with text.record(f"record {number}"):
            if "relationType" in row or row.get("type") == "relation":
                _relation(text, row["from"], row["relationType"], row["to"], time_of(row))
                continue
            name, facts = _name(row["name"]), row.get("observations") or [f"Type: {row['entityType']}"]
            facts = [facts] if isinstance(facts, str) else [str(fact) for fact in facts if fact]
            _add(text, name, facts, time_of(row), str(row.get("entityType") or ""))


def _relation(text: Text, start: object, verb: object, end: object, date: str) -> None:
    """It may be a fact about either end: "A owns B" gives B its owner."""
    verb = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _name(verb)).lower()
    _add(text, _name(start), [f"{_name(start)} {verb} {_name(end)}."], date, to=_name(end))


def _mem0(text: Text, rows: list[dict[str, Any]], owner: str) -> None:
    live = [(number, row) for number, row in enumerate(rows, 1) if row.get("state") != "deleted"]
    for number, row in sorted(live, key=lambda pair: _changed(pair[1])):
        with text.record(f"record {number}"):
            if "relationship" in row:
                end = row.get("target") or row["destination"]
                _relation(text, row["source"], row["relationship"], end, _changed(row))
                continue
            user = owner or row.get("user_id")
            about, said = _name(user or row.get("agent_id") or "User"), row.get("content") or row["memory"]
            _add(text, about, [str(said or "")], _changed(row), "person" if user else "")


def _changed(row: dict[str, Any]) -> str:
    return time_of({"date": row.get("updated_at")}) or time_of(row)


def _letta(text: Text, data: dict[str, Any]) -> None:
    """Its memory blocks are what the agent knows. Its messages are kept for search alone."""
    agents = data.get("agents") or [data]
    text.header["title"] = ", ".join(str(agent.get("name") or "") for agent in agents)
    messages = [message for agent in agents for message in agent.get("messages") or ()]
    saved = _changed(data) or max(map(time_of, messages), default="")
    for block in data.get("blocks") or data.get("core_memory") or ():
        _letta_block(text, block, agents, saved)
    for message in messages:
        _letta_message(text, message)


def _letta_block(text: Text, block: dict[str, Any], agents: list[dict[str, Any]], saved: str) -> None:
    label = str(block.get("label") or "memory")
    about = _letta_subject(block, label, agents)
    facts = [line for line in str(block.get("value") or "").splitlines() if not line.rstrip().endswith(": ?")]
    _add(text, about, facts, _changed(block) or saved, "person" if label == "human" else "")


def _letta_subject(block: dict[str, Any], label: str, agents: list[dict[str, Any]]) -> str:
    """A persona is about the agent that owns it, and any other block about what its label names."""
    owners = [a for a in agents if block.get("id") in a.get("block_ids", [block.get("id")])]
    persona = _name(owners[0].get("name") or "") if label == "persona" and owners else ""
    return persona or _LETTA_SUBJECTS.get(label) or _name(label)


def _letta_message(text: Text, message: dict[str, Any]) -> None:
    if message.get("role") in ("user", "assistant") and (said := _letta_words(message)):
        who = message["role"].capitalize()
        text.mark(f"{who} {time_of(message)[:10]}", speaker=who, date=time_of(message), aside="true")
        text.add(said)


def _letta_words(message: dict[str, Any]) -> str:
    """An agent that calls tools speaks through `send_message`, and its content is then only its monologue."""
    calls = [call.get("function") or {} for call in message.get("tool_calls") or ()]
    wrapped = [call.get("arguments") for call in calls if call.get("name") == "send_message"]
    return "\n\n".join(map(_unwrapped, wrapped if calls else [text_of(message.get("content"))]))


def _unwrapped(given: Any) -> str:
    """Letta packs words into JSON, and heartbeats and logins too."""
    with suppress(ValueError, TypeError):
        given = json.loads(given)
    if not isinstance(given, dict):
        return str(given)
    return str(given.get("message") or "") if given.get("type", "user_message") == "user_message" else ""
