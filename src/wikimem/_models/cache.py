"""Keeping small JSON values on disk, so that a crash leaves each whole or absent."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any


def user_cache() -> Path:
    """The folder for what all of a user's wikis share."""
    usual = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else os.environ.get("XDG_CACHE_HOME")
    return Path(usual or Path.home() / ".cache") / "wikimem"


def write_json(file: Path, value: Any) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    temporary.write_text(json.dumps(value), encoding="utf-8")
    os.replace(temporary, file)
