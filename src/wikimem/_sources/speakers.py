"""Who speaks, in a text whose turns begin with `Name:`."""

import re
from collections import Counter

from wikimem._sources.blocks import LABELS, ROLES, Block, heading_text

TURN = re.compile(
    r"(?:\[[\d: -]+\] )?[*_]{0,2}(?P<who>[A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*){0,2}|user|human|assistant)"
    r"[*_]{0,2}:[*_]{0,2} +(?=\S)"
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")


def with_speakers(blocks: list[Block]) -> list[Block]:
    turns = [TURN.match(block.text) if block.kind in ("paragraph", "item") else None for block in blocks]
    labels = [
        turn["who"] if turn else heading_text(b).rstrip(":") if b.level else ""
        for b, turn in zip(blocks, turns, strict=True)
    ]
    if {ROLES.get(label.lower()) for label in labels} >= {"User", "Assistant"}:
        return _with_roles(blocks, turns, labels)
    speakers = _speakers([turn for turn in turns if turn])
    return [
        block._replace(speaker=turn["who"].replace("assistant", "Assistant"), skip=block.skip + turn.end())
        if turn and turn["who"] in speakers
        else block
        for block, turn in zip(blocks, turns, strict=True)
    ]


def _speakers(turns: list[re.Match[str]]) -> set[str]:
    """The labels that are names: those that say "I" or "my" and, if any does, those that recur and the assistant."""
    counts = Counter(turn["who"] for turn in turns if turn["who"].lower() not in LABELS)
    personal = {t["who"] for t in turns if t["who"] in counts and _FIRST_PERSON.search(t.string, t.end())}
    if not personal:
        return set()
    return personal | {who for who, count in counts.items() if count > 1 or who.lower() == "assistant"}


def _with_roles(blocks: list[Block], turns: list[re.Match[str] | None], labels: list[str]) -> list[Block]:
    """In a chat with an assistant, a turn lasts until the next one, whatever it holds."""
    speaker, placed = "", []
    for block, turn, label in zip(blocks, turns, labels, strict=True):
        role = ROLES.get(label.lower())
        speaker = role or speaker
        if not (role and block.level):
            placed.append(block._replace(speaker=speaker, skip=block.skip + (turn.end() if turn and role else 0)))
    return placed


def person(display_name: str) -> str:
    """Without what people and apps add to a name in a call or a chat: "(she/her)", "| Acme", a leading tilde."""
    return re.sub(r"^~\s*|\s*(?:[(\[|].*)$", "", " ".join(display_name.split())) or display_name.strip()
