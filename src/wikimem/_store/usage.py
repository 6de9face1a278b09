"""Which pages get used, and which questions get asked. It is local, and never committed."""

from collections.abc import Iterable
from pathlib import Path

from wikimem._core.text.dates import days_between
from wikimem._store.database import open_database

_TABLES = """
CREATE TABLE IF NOT EXISTS used (path TEXT PRIMARY KEY, day TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS days (day TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS questions (question TEXT PRIMARY KEY, at TEXT) WITHOUT ROWID;
"""
_QUESTIONS = 200


class UsageLog:
    def __init__(self, cache: Path) -> None:
        self.file = cache / "usage.db"
        self._db = open_database(self.file, _TABLES)

    def close(self) -> None:
        self._db.close()

    def record(self, now: str, paths: Iterable[str], question: str = "") -> None:
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("INSERT OR IGNORE INTO days VALUES (?)", (now[:10],))
            db.executemany("REPLACE INTO used VALUES (?, ?)", [(path, now[:10]) for path in paths])
            if question:
                db.execute("REPLACE INTO questions VALUES (?, ?)", (question.encode("utf-8", "replace").decode(), now))
                db.execute(
                    "DELETE FROM questions WHERE question NOT IN"
                    " (SELECT question FROM questions ORDER BY at DESC LIMIT ?)",
                    (_QUESTIONS,),
                )

    def used_within(self, days: int, now: str) -> set[str] | None:
        """None unless the record reaches back that far and the wiki has been used here meanwhile."""
        first, last = self._db.execute("SELECT min(day), max(day) FROM days").fetchone()
        if not first or days_between(first, now) < days or days_between(last, now) > days:
            return None
        return {path for path, day in self._db.execute("SELECT * FROM used") if days_between(day, now) <= days}

    def questions(self) -> list[str]:
        return [row[0] for row in self._db.execute("SELECT question FROM questions ORDER BY at DESC")]
