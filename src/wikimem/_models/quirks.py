"""What a model has shown that it needs, kept so that no later run pays to find it out again."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from wikimem._models.cache import write_json


class Quirks:
    def __init__(self, file: Path) -> None:
        self._file, self._known, self._turn = file, set[str](), threading.Lock()
        with suppress(OSError, ValueError, TypeError):
            self._known = set(json.loads(file.read_bytes()))

    def __contains__(self, quirk: str) -> bool:
        return quirk in self._known

    def add(self, quirk: str) -> None:
        with self._turn:
            self._known.add(quirk)
            write_json(self._file, sorted(self._known))
