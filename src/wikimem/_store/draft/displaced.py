"""Two clones may each have put another source at one path of raw/. After the merge, each gets a file of its own."""

import posixpath
import re

from wikimem._core.values import Source
from wikimem._store import files, history
from wikimem._store.draft.draft import Draft


def second_path(path: str, version: str) -> str:
    stem, suffix = posixpath.splitext(path)
    return f"{stem}-{version[:4]}{suffix}"


def settle_displaced(draft: Draft) -> None:
    """Whichever way a person settled the conflict, a text that is no longer in raw/ comes back from history."""
    vault = draft.vault
    for path in vault.catalog.shared_raw_paths():
        data, hashes = vault.read(path), vault.catalog.raw_hashes()
        rivals = sorted(vault.sources.all("raw", path), key=lambda s: (s.version != files.hash_of(data), s.id))
        elsewhere = {hash: other for other, hash in hashes.items() if not vault.sources.all("raw", other)}
        homeless = [source for source in rivals if source.version not in elsewhere]
        owner = rivals[0] if rivals[0].version == files.hash_of(data) else next(iter(homeless), None)
        if owner and re.search(rb"(?m)^<{7} ", data or b"") and owner.version != files.hash_of(data):
            draft.files[path] = history.earlier_bytes(vault.git, path, owner.version) or data
        for source in (source for source in rivals if source is not owner):
            _move(draft, source, elsewhere.get(source.version, ""))


def _move(draft: Draft, source: Source, path: str) -> None:
    if path:
        draft.include.append(path)
    else:
        path = second_path(source.path, source.version)
        if data := history.earlier_bytes(draft.vault.git, source.path, source.version):
            draft.files[path] = data
    draft.put_source(source._replace(path=path))
