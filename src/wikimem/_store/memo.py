"""What has lately been parsed. A command reads one file for its plan, for the catalogue and for the index."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")
# Parsed, a text takes about ten times its size.
_CHARACTERS = 12_000_000


class Memo:
    def __init__(self) -> None:
        self._kept: OrderedDict[str, tuple[str, Any]] = OrderedDict()
        self._size = 0

    def parsed(self, path: str, text: str, parse: Callable[[], T]) -> T:
        """Calls `parse` unless the file had this very text the last time. Nobody may change the result."""
        old, result = self._kept.get(path, ("", None))
        if result is None or old != text:
            result = parse()
        self._kept[path] = text, result
        self._kept.move_to_end(path)
        self._size += len(text) - len(old)
        while self._size > _CHARACTERS:
            self._size -= len(self._kept.popitem(last=False)[1][0])
        return cast("T", result)
