"""Messages among people, as Slack, Telegram, Discord and Teams export them, and Gemini's list of activity."""

import html
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from wikimem._sources.convert.text import Given, Text
from wikimem._sources.convert.turns import ASSISTANT, USER, Conversation, Row, Turn, as_time, dicts, written
from wikimem._sources.speakers import person

_Reader = Callable[[Row, Mapping[str, str]], Iterator[Turn]]
_SLACK_NOTICES = re.compile(r"(?:channel|group)_\w+|\w+_(?:add|remove)|pinned_item|tombstone")


def read_messages(data: Any, given: Given) -> Text | None:
    """None if the data is none of these."""
    whole = data if isinstance(data, dict) else {"messages": data}
    listed = whole["chats"].get("list") if isinstance(whole.get("chats"), dict) else whole.get("conversations")
    chats = [(chat, dicts(_first(chat, "messages", "MessageList", "value"))) for chat in dicts(listed) or [whole]]
    read = next(filter(None, (_reader(row) for _, rows in chats for row in rows[:50])), None)
    if not read:
        return None
    people = dict(given.people) | {
        str(row.get("user")): name for _, rows in chats for row in rows if (name := slack_name(row.get("user_profile")))
    }
    problems, found = Text(), []
    for chat, rows in chats:
        turns: list[Turn] = []
        for number, row in enumerate(rows, 1):
            with problems.record(f"message {number}"):
                turns += read(row, people)
        found.append(Conversation(_title(chat, given.path, read), "", sorted(turns, key=lambda turn: turn.at)))
    text = written(found, "chat" if read is _gemini else "messages")
    text.unread = problems.unread
    return text


def _first(row: Row, *keys: str) -> Any:
    return next(filter(None, map(row.get, keys)), "")


def _reader(row: Row) -> _Reader | None:
    if "ts" in row and row.get("type") == "message":
        return _slack
    if "date" in row and ("from_id" in row or "date_unixtime" in row or "actor_id" in row):
        return _telegram
    if "timestampEdited" in row or ("channel_id" in row and "author" in row):
        return _discord
    if "originalarrivaltime" in row or {"createdDateTime", "body", "from"} <= row.keys():
        return _teams
    return _gemini if re.match("Gemini|Bard", str(row.get("header"))) and "time" in row else None


def _title(chat: Row, path: str, read: _Reader) -> str:
    """Slack keeps a channel as a folder, with a file for each day."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    if read is _slack and folder.count("/"):
        return f"Channel {posixpath.basename(folder)}, {name}"
    channel = chat["channel"] if isinstance(chat.get("channel"), dict) else chat
    return str(_first(channel, "name", "displayName", "topic"))


def slack_name(user: Any) -> str:
    found = dicts([user, user.get("profile")]) if isinstance(user, dict) else []
    names = (row.get(key) for key in ("real_name", "display_name", "name") for row in found)
    return str(next(filter(None, names), ""))


def _slack(row: Row, people: Mapping[str, str]) -> Iterator[Turn]:
    def shown(found: re.Match[str]) -> str:
        sign, target, label = found.groups("")
        return people.get(target, label or "someone") if sign == "@" else label or target

    if not _SLACK_NOTICES.fullmatch(str(row.get("subtype"))):
        who, at = people.get(str(row.get("user"))) or row.get("username") or "Someone", as_time(row["ts"])
        said = html.unescape(re.sub(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>", shown, row.get("text") or ""))
        yield Turn(person(who), at, said, aside="bot_id" in row)
        yield from (Turn(person(who), at, shared.get("text") or "", True) for shared in dicts(row.get("attachments")))


def _telegram(row: Row, _: Mapping[str, str]) -> Iterator[Turn]:
    if row.get("type") != "service":
        parts = row["text"] if isinstance(row["text"], list) else [row["text"]]
        said = "".join(part if isinstance(part, str) else part["text"] for part in parts)
        at = as_time(row.get("date_unixtime") or row["date"])
        yield Turn(person(row.get("from") or "Someone"), at, said, aside="forwarded_from" in row)


def _discord(row: Row, _: Mapping[str, str]) -> Iterator[Turn]:
    def name(user: Row) -> str:
        return person(_first(user, "nickname", "global_name", "name", "username"))

    if str(row.get("type", "Default")) in ("Default", "Reply", "0", "19"):
        named = {user["id"]: name(user) for user in dicts(row.get("mentions"))}
        said = re.sub(r"<@!?(\d+)>", lambda found: named.get(found[1], "someone"), row["content"])
        yield Turn(name(row["author"]), as_time(row["timestamp"]), said, bool(_first(row["author"], "isBot", "bot")))


def _teams(row: Row, _: Mapping[str, str]) -> Iterator[Turn]:
    """As Microsoft Graph gives a message, or as the export of a personal account does."""
    if re.fullmatch(r"message|RichText(?:/Html)?|Text", _first(row, "messageType", "messagetype") or "message"):
        sender = row["from"].get("user") or {} if isinstance(row["from"], dict) else row
        at = as_time(_first(row, "createdDateTime", "originalarrivaltime"))
        markup = row["body"]["content"] if "body" in row else row["content"]
        own = re.sub(r"(?s)<(blockquote|quote)\b.*?</\1>", "", markup)
        yield Turn(person(sender.get("displayName") or "Someone"), at, _words(own))


def _gemini(row: Row, _: Mapping[str, str]) -> Iterator[Turn]:
    """The title is the prompt, after a word such as "Prompted"."""
    replies = [_words(item["html"]) for item in dicts(row.get("safeHtmlItem"))]
    if replies or row["title"].startswith("Prompted "):
        yield Turn(USER, as_time(row["time"]), re.sub(r"^(?:Prompted |[^:\xa0]{1,25}:?\xa0)", "", row["title"]))
        yield from (Turn(ASSISTANT, as_time(row["time"]), reply) for reply in replies)


def _words(markup: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"<br\b[^<>]*>|</(?:p|div|li|tr|h\d)>", "\n\n", markup)))
