"""Frontmatter: read as typed, and patched one key at a time so that every other byte survives."""

import json
import re
from collections.abc import Mapping
from typing import Any

from wikimem._core.errors import InvalidFile

_FRONT = re.compile(r"\A\ufeff?---[ \t]*\r?\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
_PLAIN = re.compile(r"(?:[^\W\d]|\.\.?/)[\w ./+()-]*(?<! )")
# Where a template of Obsidian's has {{date}} as a value, YAML would see a mapping with a mapping for a key.
_PLACEHOLDER = re.compile(r"(?m)(?:(?<=: )|(?<=- )|(?<=\[))\{\{[^{}\n\"']*\}\}(?=[^\"\n]*$)")
_KEYWORDS = frozenset("y n yes no on off true false null".split())
_MAX_NESTING = 100


class Bare(str):
    """A number or a date, written without quotes."""


def split_front(text: str) -> tuple[str, str]:
    match = _FRONT.match(text)
    end = match.end() if match else int(text.startswith("\ufeff"))
    return text[:end], text[end:]


def read_front(front: str, path: str) -> dict[str, Any]:
    """Every scalar is a string, so `no`, `1.10` and `2024-02-01` stay what they say."""
    match = _FRONT.match(front)
    if not match:
        return {}
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    hint = 'Correct the frontmatter. A value with ": " in it needs quotes.'
    # The C parser recurses on the C stack.
    if re.search(rf"(?:[\[{{?-]\s*){{{_MAX_NESTING}}}", match["yaml"].replace("--", "")):
        raise InvalidFile(path, 2, "the frontmatter is nested too deeply.", hint=hint)
    try:
        meta = YAMLHandler().load(
            _PLACEHOLDER.sub("placeholder", match["yaml"]), Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        )
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"the frontmatter is not valid YAML ({getattr(error, 'problem', None) or 'unreadable text'})."
        raise InvalidFile(path, mark.line + 2 if mark else 2, problem, hint=hint) from None
    if meta and not isinstance(meta, dict):
        raise InvalidFile(path, 2, "the frontmatter is not a list of `key: value` lines.", hint=hint)
    return meta or {}


def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def list_of(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]


def _flow(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    text = str(value)
    if isinstance(value, Bare) or (_PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m.group()):04x}", quoted
    )


def _appended(old: str, items: list[Any], newline: str) -> str | None:
    """The entry with items added in the style that it has, or None if it is no list."""
    if last := re.search(r"(?m)^([ \t]*- ).*\n\Z", old):
        return old + "".join(f"{last[1]}{_flow(item)}{newline}" for item in items)
    if end := re.search(r"(?<=[^\s\[,])\s*\](?=[ \t]*(?:#.*)?\r?\n\Z)", old):
        return f"{old[: end.start()]}, {_flow(items)[1:-1]}{old[end.start() :]}"
    return None


def patch_front(front: str, meta: Mapping[str, Any], updates: Mapping[str, Any], newline: str) -> str:
    """Sets each key whose value differs from `meta`. An empty value removes the key."""
    changed = {key: value for key, value in updates.items() if (meta.get(key) or None) != (value or None)}
    if not changed:
        return front
    match = _FRONT.match(front)
    head, body, tail = (
        (front[: match.start("yaml")], match["yaml"], front[match.end("yaml") :].rstrip("\r\n") + newline)
        if match
        else (f"{front}---{newline}", "", f"---{newline}")
    )
    for key, value in changed.items():
        entry = re.search(rf"(?m)^[\"']?{key}[\"']?[ \t]*:.*\n(?:(?:(?:#.*|\r?)\n)*(?:[ \t]|- ).*\n)*", body)
        old, before = entry.group() if entry else "", meta.get(key)
        grown = isinstance(before, list) and isinstance(value, list) and before and value[: len(before)] == before
        new = _appended(old, value[len(meta[key]) :], newline) if grown else None
        if new is None:
            new = _entry(key, value, old, newline)
        body = body[: entry.start()] + new + body[entry.end() :] if entry else body + new
    return head + body + tail


def _entry(key: str, value: Any, old: str, newline: str) -> str:
    bare = re.sub(r'"(?:[^"\\\n]|\\.)*"', "", old)
    remarks = [remark.rstrip("\r") for remark in re.findall(r"(?m)(?:^|[ \t]+)#.*$", bare)]
    if not value:
        return "".join(remark.strip() + newline for remark in remarks)
    if isinstance(value, list) and isinstance(value[0], Mapping):
        lines = [f"{key}:", *(f"  - {_flow(item)}" for item in value)]
    else:
        lines = [f"{key}: {_flow(value)}"]
    if remarks and remarks[0][0] != "#":
        lines[0] += remarks.pop(0)
    return "".join(line + newline for line in lines + remarks)
