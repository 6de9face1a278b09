"""The ledger's files as lines of JSON, and merging what two sides have made of one value."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from wikimem._core.errors import InvalidFile

T = TypeVar("T")
HINT = "Restore it with `git checkout`. Only wikimem should write the ledger."
_CONTROL = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # that JSON leaves as they are
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_CONFLICT_MARKER = re.compile(r"[<|=>]{7}")


def read_lines(path: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line. Conflict markers are passed over, so that both sides of a conflict count."""
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if line.strip() and not _CONFLICT_MARKER.match(line):
            try:
                yield number, {**json.loads(line)}
            except (ValueError, TypeError, RecursionError):
                raise damaged(path, number) from None


def with_tuples(given: Mapping[str, Any]) -> dict[str, Any]:
    """As the fields of a named tuple."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}


def damaged(path: str, line: int) -> InvalidFile:
    return InvalidFile(path, line, "this line of the ledger is damaged.", hint=HINT)


def write_lines(objects: Iterable[Mapping[str, Any]]) -> str:
    text = "".join(_COMPACT.encode(value) + "\n" for value in objects)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def pick(base: T, ours: T, theirs: T) -> T:
    """The side that changed it, and ours if both did."""
    return theirs if ours == base else ours


def merge_maps(base: Mapping[str, T], ours: Mapping[str, T], theirs: Mapping[str, T]) -> dict[str, T]:
    picked = {key: pick(base.get(key), ours.get(key), theirs.get(key)) for key in {**ours, **theirs}}
    return {key: value for key, value in picked.items() if value is not None}
