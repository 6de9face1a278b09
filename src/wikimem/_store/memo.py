"""What has lately been parsed. A command reads one file for its plan, for the catalogue and for the index."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")
# Parsed, a text takes about ten times its size.
_CHARACTERS = 12_000_000


class Memo:
    """For each file it keeps the text of its bytes, and the structure of its text."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, type], tuple[str | bytes, Any]] = OrderedDict()
        self._size = 0

    def parsed(self, path: str, content: str | bytes, parse: Callable[[], T]) -> T:
        """Calls `parse` unless the file had this very content the last time. Nobody may change the result."""
        key = path, type(content)
        old, result = self._kept.get(key, ("", None))
        if result is None or old != content:
            result = parse()
        self._kept[key] = content, result
        self._kept.move_to_end(key)
        self._size += len(content) - len(old)
        while self._size > _CHARACTERS:
            self._size -= len(self._kept.popitem(last=False)[1][0])
        return cast("T", result)
