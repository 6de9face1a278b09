"""Telling what a file is by its content and its own name, since people move and rename the folders above it."""

import posixpath
import re

from wikimem._store.pages.journals import is_journal

_PAGE = re.compile(r"(?m)^revision: .?r\w{4}\b|^<!-- wikimem \w+=")
_LISTING = re.compile(r'\{"type": "entity", "name": |\{"id": [^\n]*"stored": \{"format": ')


def is_in_raw(path: str) -> bool:
    return "/raw/" in f"/{path}"


def is_ledger(path: str) -> bool:
    """Of a source, or the record of a page."""
    return "/.ledger/" in f"/{path}" and path.endswith(".jsonl")


def is_record(path: str) -> bool:
    return is_ledger(path) and ".ledger/pages/" in path


def is_page(text: str) -> bool:
    return bool(_PAGE.search(text))


def is_export(path: str, text: str) -> bool:
    """In one of the formats that make a single file."""
    is_index = re.match(r"# .*\n\n> .*\n\n## .*\n\n- \[.*\]\(\S+\.md\)", text)
    return bool(_LISTING.match(text) or (is_index and posixpath.splitext(path)[1] == ".txt"))


def is_written_by_wikimem(path: str, text: str) -> bool:
    return is_ledger(path) or is_journal(path, text) or is_page(text) or is_export(path, text)
