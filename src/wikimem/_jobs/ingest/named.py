"""Notes that a program keeps under keys of its own. Saving one again is a revision of its file in raw/."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from wikimem._core.errors import InvalidFile, UsageError
from wikimem._core.frontmatter import patch_front, read_front, split_front
from wikimem._core.results import Note
from wikimem._core.text.names import slug
from wikimem._core.values import Source, digest
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._store.vault import Vault

_LONGEST_KEY = 1000


def _folder(vault: Vault) -> str:
    return f"{vault.layout.raw}remembered/named/"


def _place(vault: Vault, key: str) -> tuple[str, Source | None]:
    """A key may hold anything, so only its slug and its hash reach the path. A forgotten note keeps its file."""
    stem = f"{_folder(vault)}{slug(key, 50)}-{digest(key)}"
    for path in (f"{stem}.md" if n == 1 else f"{stem}-{n}.md" for n in count(1)):
        source = vault.sources.at(path)
        if not source or source.state != "retracted":
            return path, source
    raise AssertionError("the candidates do not end")


def _read(vault: Vault, path: str) -> tuple[dict[str, Any], str]:
    front, text = split_front((vault.read(path) or b"").decode(errors="replace"))
    return read_front(front, path), text


def _note(vault: Vault, source: Source) -> Note:
    meta, text = _read(vault, source.path)
    try:
        data = json.loads(meta.get("key_data", "null"))
        return Note(meta["key"], text, data, source.path, meta["key_created"], meta["key_saved"])
    except (KeyError, ValueError, TypeError):
        hint = "Restore its frontmatter with git, or retract it."
        raise InvalidFile(source.path, 1, "the key of this note is damaged.", hint=hint) from None


def find_note(vault: Vault, key: str) -> Note | None:
    source = _place(vault, key)[1]
    return _note(vault, source) if source else None


def notes(vault: Vault, prefix: str) -> Iterator[Note]:
    kept = (source for source in vault.catalog.sources_below(_folder(vault)) if source.state != "retracted")
    return (note for note in (_note(vault, source) for source in kept) if note.key.startswith(prefix))


def named_arrival(vault: Vault, key: str, text: str, data: Any, fields: Mapping[str, str]) -> Arrival:
    """Each change has a number, so that a return to an earlier text is a change too."""
    if not 0 < len(key) <= _LONGEST_KEY:
        raise UsageError("That cannot be a key.", hint=f"Give one of 1 to {_LONGEST_KEY} characters.")
    try:
        kept = {"key": key, **fields, "key_data": "" if data is None else json.dumps(data, ensure_ascii=False)}
    except (TypeError, ValueError) as error:
        raise UsageError(f"The data is not JSON ({error}).", hint="Give lists, dicts, strings and numbers.") from None
    path, source = _place(vault, key)
    old, now = _read(vault, path)[0] if source else {}, vault.clock()

    def written(number: object, saved: str) -> bytes:
        about = {"key_created": old.get("key_created", now), "key_saved": saved, "key_revision": number}
        return (patch_front("", {}, kept | about, "\n") + text).encode("utf-8", "replace")

    number = str(old.get("key_revision", ""))
    given = written(number, old.get("key_saved", ""))
    if given != vault.read(path):
        given = written(str(int(number) + 1 if number.isdecimal() else 1), now)
    return Arrival(vault, path, (path,), given=given, in_raw=True)
