"""Putting back claims that an editor wiped out by saving a page that it had loaded before they were added."""

from wikimem._core.errors import InvalidFile
from wikimem._core.values import ChangeSet, content_hash
from wikimem._store.draft.threeway import merge_file
from wikimem._store.pages.page import decode, parse_page
from wikimem._store.recent import Overwrite
from wikimem._store.vault import Vault


def plan_restoring(vault: Vault, overwrites: list[Overwrite]) -> ChangeSet:
    writes, expected = {}, {}
    for found in filter(lambda found: _is_accident(vault, found), overwrites):
        data, clean = merge_file(vault, found.path, found.base, found.saved, found.lost)
        if clean:
            writes[found.path], expected[found.path] = data, content_hash(found.saved)
    return ChangeSet("edits", "Restore claims that a save from an old buffer removed", writes, expected)


def _is_accident(vault: Vault, found: Overwrite) -> bool:
    """Git also brings back old versions: with their sources' pages, or exactly as they were committed."""
    try:
        base, lost = (parse_page(found.path, decode(data)).evidence for data in (found.base, found.lost))
    except InvalidFile:
        return False
    known = {e.key for e in base}
    if not any(e.key not in known and e.key in vault.source(e.source).fed for e in lost):
        return False
    return found.saved != vault.git.show(":0", found.path) or found.saved != found.base
