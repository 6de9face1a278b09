"""The JSON schemas of replies: building them, and finding where a reply departs from one."""

import json
import re
from collections.abc import Iterable
from typing import Any

Shape = dict[str, Any]
TEXT: Shape = {"type": "string"}
FLAG: Shape = {"type": "boolean"}
_TYPES = {"string": str, "boolean": bool, "integer": int, "array": list, "object": dict}


def record(required: dict[str, Shape], optional: dict[str, Shape] | None = None) -> Shape:
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def listing(item: Shape, most: int = 0, fewest: int = 0) -> Shape:
    bounds = {"maxItems": most, "minItems": fewest}
    return {"type": "array", "items": item, **{name: bound for name, bound in bounds.items() if bound}}


def choice(values: Iterable[str]) -> Shape:
    return {"type": "string", "enum": list(dict.fromkeys(values))}


def number_up_to(last: int) -> Shape:
    return {"type": "integer", "minimum": 1, "maximum": max(last, 1)}


def json_in(text: str) -> Any:
    """The first JSON object, whatever preamble or code fence surrounds it."""
    for start in list(re.finditer(r"\{", text))[:5]:
        try:
            return json.JSONDecoder().raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue
    raise ValueError("it holds no JSON object")


def departure(value: Any, shape: Shape, place: str = "the reply") -> str:
    """The first thing in which the value departs from a shape built here, or "". Extra keys and items are let be."""
    if type(value) is not _TYPES[shape["type"]]:
        return f"{place} must be of type {shape['type']}"
    if "enum" in shape and value not in shape["enum"]:
        return f"{place} must be one of {', '.join(shape['enum'])}"
    if "maximum" in shape and not shape["minimum"] <= value <= shape["maximum"]:
        return f"{place} must be from {shape['minimum']} to {shape['maximum']}"
    parts = []
    if isinstance(value, dict):
        if missing := [key for key in shape["required"] if key not in value]:
            return f"{place} lacks the key {missing[0]!r}"
        given = {key for key in value if value[key] is not None or key in shape["required"]}
        parts = [(value[key], part, f"{place}.{key}") for key, part in shape["properties"].items() if key in given]
    elif isinstance(value, list):
        parts = [(item, shape["items"], f"{place}[{i}]") for i, item in enumerate(value)]
    return next(filter(None, (departure(*part) for part in parts)), "")


def objects(reply: Any, key: str) -> list[dict[str, Any]]:
    """The objects in a list of the reply. Raises an error that makes the model try again if there is no such list."""
    if not isinstance(reply[key], list):
        raise TypeError(f"{key} is not a list")
    return [item for item in reply[key] if isinstance(item, dict)]


def text_at(item: dict[str, Any], key: str) -> str:
    return " ".join(str(item[key]).split()) if type(item.get(key)) in (str, int, float) else ""


def positions(item: dict[str, Any], key: str, count: int) -> list[int]:
    """The numbers under a key, which count from 1, as positions in a list of `count` things."""
    given = item[key] if isinstance(item.get(key), list) else [item.get(key)]
    numbers = (int(text) for text in map(str, given) if text.isdecimal() and len(text) < 9)
    return [number - 1 for number in dict.fromkeys(numbers) if 1 <= number <= count]
