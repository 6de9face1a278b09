"""Anthropic's memory tool. It needs the extra [anthropic].

The model's files under /memories are notes of the wiki, and the wiki's pages are files under /memories/wiki.
"""

import posixpath

from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
from anthropic.types import beta

from wikimem._core.errors import WikimemError, explained
from wikimem._core.results import Note
from wikimem._wiki import Wiki
from wikimem.integrations._shared import checked

__all__ = ["WikiMemoryTool"]

_TOP, _PAGES, _KEYS = "/memories", "/memories/wiki", "anthropic"


def _checked(path: str) -> str:
    """No path ever reaches the disk: it is only a key."""
    clean = posixpath.normpath(path)
    if not f"{clean}/".startswith(f"{_TOP}/"):
        raise ToolError(f"The path {path} is outside {_TOP}.")
    return clean


def _is_page(path: str) -> bool:
    return f"{path}/".startswith(f"{_PAGES}/")


def _writable(path: str) -> str:
    if (clean := _checked(path)) == _TOP or _is_page(clean):
        raise ToolError(f"{clean} cannot be changed. Write a file of your own in {_TOP}, and the wiki will follow it.")
    return clean


class WikiMemoryTool(BetaAbstractMemoryTool):
    def __init__(self, wiki: Wiki, *, defer: bool = False) -> None:
        super().__init__()
        self._wiki, self._defer = wiki, defer

    def execute(self, command: beta.BetaMemoryTool20250818Command) -> str:
        try:
            return str(super().execute(command))
        except WikimemError as error:
            raise ToolError(explained(error)) from None

    def _below(self, path: str) -> list[Note]:
        """The file at a path, or those in that folder."""
        found = self._wiki.notes(key=_KEYS + path) or self._wiki.notes(f"{_KEYS}{path}/")
        if not found and path != _TOP:
            raise ToolError(f"The path {path} does not exist.")
        return found

    def _text(self, path: str) -> str:
        for note in self._wiki.notes(key=_KEYS + path):
            return note.text
        raise ToolError(f"There is no file {path}.")

    def _save(self, path: str, text: str) -> None:
        checked(self._wiki.remember(text, key=_KEYS + path, defer=self._defer))

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = _checked(command.path)
        if _is_page(path):
            text = self._wiki.page(path[len(_PAGES) + 1 :].removesuffix(".md") or "index").text
        elif (notes := self._below(path)) and notes[0].key == _KEYS + path:
            text = notes[0].text
        else:
            listed = sorted(f"{note.key.removeprefix(_KEYS)}\t{len(note.text)} characters" for note in notes)
            pages = [f"{_PAGES}\tthe shared wiki, read-only; view it for its index"] if path == _TOP else []
            return "\n".join([f"The files in {path}:", *listed, *pages])
        first, last = command.view_range or (1, -1)
        lines = list(enumerate(text.split("\n"), 1))[max(first, 1) - 1 : None if last < 0 else last]
        return "\n".join([f"The content of {path}, with line numbers:", *(f"{n:6}\t{line}" for n, line in lines)])

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        self._save(path := _writable(command.path), command.file_text)
        return f"{path} is written."

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        text = self._text(path := _writable(command.path))
        if (count := text.count(command.old_str)) != 1:
            raise ToolError(f"old_str has to occur once in {path}, and occurs {count} times. Nothing was replaced.")
        self._save(path, text.replace(command.old_str, command.new_str))
        return f"{path} is edited."

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        text, at = self._text(path := _writable(command.path)), command.insert_line
        lines = text.removesuffix("\n").split("\n") if text else []
        if not 0 <= at <= len(lines):
            raise ToolError(f"insert_line has to be from 0 to {len(lines)}.")
        self._save(path, "\n".join([*lines[:at], command.insert_text.removesuffix("\n"), *lines[at:], ""]))
        return f"{path} is edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        for note in self._below(path := _writable(command.path)):
            self._wiki.forget(note.key)
        return f"{path} is deleted."

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new = _writable(command.old_path), _writable(command.new_path)
        moves = {new + note.key.removeprefix(_KEYS + old): note for note in self._below(old)}
        for path in (path for path in moves if self._wiki.notes(key=_KEYS + path)):
            raise ToolError(f"{path} exists already.")
        for path, note in moves.items():
            # With its own date, so that a move does not make old facts the newest.
            checked(self._wiki.remember(note.text, key=_KEYS + path, date=note.updated, defer=self._defer))
            self._wiki.forget(note.key)
        return f"{old} is now {new}."

    def clear_all_memory(self) -> str:
        for note in self._below(_TOP):
            self._wiki.forget(note.key)
        return "The files are deleted."
