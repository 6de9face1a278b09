"""Chats and calls that apps save as text, with a time and a name at the head of each message."""

import re
from itertools import islice

from wikimem._sources.blocks import Block, Setting
from wikimem._sources.speakers import person

_DAY = r"(?P<day>\d{1,4}[-/.] ?\d\d?[-/.] ?\d{2,4})\.?"
_TIME = r"(?P<time>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?:\s?(?P<half>[APap])\.?\s?[Mm]\.?)?"
_WHO = r"(?P<who>[^:\t]{1,60}?)"
_HEADS = (
    # WhatsApp, on iPhones and on Android. A line with no name is the app's own.
    re.compile(rf"\u200e?\s*\[{_DAY},?\s+{_TIME}\]\s+(?:{_WHO}:\s)?"),
    re.compile(rf"\s*{_DAY},?\s+{_TIME}\s+[-–]\s+(?:{_WHO}:\s)?"),
    # Zoom's chat, from the app and from the cloud, and its captions.
    re.compile(rf"(?:{_DAY} )?{_TIME}\s+From\s+{_WHO}(?:\s+[Tt]o\s+[^:]{{1,80}})?\s?:\s*"),
    re.compile(rf"(?P<day>){_TIME}\t{_WHO}:\s+"),
    re.compile(rf"(?P<day>)\[{_WHO}\] {_TIME}\s*$"),
)
# Teams and other transcribers put the name above the words, with a time code above or beside it.
_CUE = re.compile(r"\s*[\d:.,]+ --> [\d:.,]+\s*$")
_NAME_AND_TIME = re.compile(r"\s*(?P<who>[^\W\d_][^:\t]{0,60}?)\s+\d\d?:\d\d(?::\d\d)?\s*$")
# In place of a picture, a call or a deleted message.
_NOT_TYPED = re.compile(r"\u200e.*|<[^<>]*>|\S+\.\w{3,4} \([^()]*\)")
_PREAMBLE = 10


def log_blocks(lines: list[str], offset: int, date_order: str, *, is_text: bool) -> list[Block]:
    """Empty unless the lines are such a log. `offset` is the number of lines above them.

    In plain text a few lines may come first. In markdown, that would be a note with a timeline in it.
    """
    opening = list(islice(filter(str.strip, lines), _PREAMBLE))
    for pattern in _HEADS:
        found = [bool(pattern.match(line)) for line in opening]
        if not any(found[:1]) and not (is_text and sum(found) >= 3):
            continue
        heads = [pattern.match(line) for line in lines]
        if sum(bool(head["who"]) for head in heads if head) * 3 >= sum(map(bool, heads)):
            return _messages(lines, heads, offset, date_order)
    if any(map(_CUE.match, opening)):
        return _cues(lines, offset)
    return _timed_turns(lines, offset) if any(map(_NAME_AND_TIME.match, opening)) else []


def _said(number: int, line: str, setting: Setting, skip: int = 0) -> list[Block]:
    """Each line stands alone, since messages seldom end in full stops."""
    block = Block("paragraph", number, (line,), skip, speaker=setting.speaker, setting=setting)
    return [block] if block.text.strip() else []


def _messages(lines: list[str], heads: list[re.Match[str] | None], offset: int, order: str) -> list[Block]:
    days = [[int(n) for n in re.findall(r"\d+", head["day"])] for head in heads if head and head["day"]]
    if any(first > 12 for first, _, _ in days) or any("." in (head["day"] or "") for head in heads if head):
        order = "dmy"
    elif any(second > 12 for _, second, _ in days):
        order = "mdy"
    blocks, setting = list[Block](), Setting()
    for number, (line, head) in enumerate(zip(lines, heads, strict=True), offset + 1):
        if head:
            is_typed = head["who"] and not _NOT_TYPED.fullmatch(line[head.end() :].strip())
            setting = Setting(date=_when(head, order), speaker=person(head["who"] or ""), aside="" if is_typed else "1")
        blocks += _said(number, line, setting, head.end() if head else 0)
    return blocks


def _when(head: re.Match[str], order: str) -> str:
    """In ISO form, unless nothing tells the day from the month."""
    if not head["day"]:
        return ""
    first, second, third = map(int, re.findall(r"\d+", head["day"]))
    year = first if first > 31 else third % 2000 + 2000
    if first <= 31 and not order and first != second:
        return head["day"] if third > 99 else f"{first}/{second}/{year}"
    month, day = (second, third) if first > 31 else (first, second) if order == "mdy" else (second, first)
    hour, minute = map(int, re.findall(r"\d+", head["time"])[:2])
    hour = hour % 12 + 12 * (head["half"] in "Pp") if head["half"] else hour
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}"


def _cues(lines: list[str], offset: int) -> list[Block]:
    blocks, setting = list[Block](), Setting()
    filled = [(number, line) for number, line in enumerate(lines, offset + 1) if line.strip()]
    is_cue = [*(bool(_CUE.match(line)) for _, line in filled), True]
    for i, (number, line) in enumerate(filled):
        if i and is_cue[i - 1] and not is_cue[i + 1] and len(line.split()) <= 6 and line.rstrip()[-1] not in ".,?!":
            setting = Setting(speaker=person(line))
        elif not is_cue[i] and not (is_cue[i + 1] and line.strip().isdecimal()):
            blocks += _said(number, line, setting)
    return blocks


def _timed_turns(lines: list[str], offset: int) -> list[Block]:
    """An agenda has times too, but they do not start at zero, and no item comes twice."""
    heads = {i: head for i, line in enumerate(lines) if (head := _NAME_AND_TIME.match(line))}
    names = [head["who"] for head in heads.values()]
    is_spaced = all(re.search(r"\S(?:\s\s+|\t)[\d:]+\s*$", head.string) for head in heads.values())
    alone = all(i + 1 not in heads for i in heads) and all(len(name.split()) <= 5 for name in names)
    starts_at_zero = re.search(r"\s0?0:\d\d(?::\d\d)?\s*$", next(iter(heads.values())).string)
    if len(names) < 2 or not alone or not (starts_at_zero or is_spaced and len(set(names)) < len(names)):
        return []
    blocks, setting = list[Block](), Setting()
    for i, line in enumerate(lines):
        if i in heads:
            setting = Setting(speaker=person(heads[i]["who"]))
        else:
            blocks += _said(offset + i + 1, line, setting)
    return blocks
