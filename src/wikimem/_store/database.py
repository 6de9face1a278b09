"""Opening the SQLite files that serve as caches."""

import sqlite3
import time
from pathlib import Path

# Matches the items of one JSON list, however many: SQLite limits the number of parameters.
AMONG = "IN (SELECT value FROM json_each(?))"
_BUSY_SECONDS = 600
_CACHE = "PRAGMA cache_size=-32000"  # in KB: with the usual 2 MB, a bulk ingest writes each page of an index many times


def identity(path: Path) -> int:
    """Changes when the file is deleted, also if another process has made it again."""
    try:
        return path.stat().st_ino or 1
    except FileNotFoundError:
        return 0


def open_database(path: Path, tables: str) -> sqlite3.Connection:
    """A damaged cache is started afresh."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline, replaced = time.monotonic() + _BUSY_SECONDS, False
    while True:
        db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            db.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {_CACHE}; {tables}")
            return db
        except sqlite3.DatabaseError as error:
            db.close()
            # Two processes that create the file at once get "locked" without the usual wait.
            if "locked" in str(error) and time.monotonic() < deadline:
                time.sleep(0.02)
            elif replaced or isinstance(error, sqlite3.OperationalError):
                raise
            else:
                replaced = True
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{path}{suffix}").unlink(missing_ok=True)
