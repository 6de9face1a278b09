"""Recovering from a merge that git made without wikimem's merge driver."""

import re

from wikimem._core.values import content_hash
from wikimem._store.draft.displaced import second_path
from wikimem._store.merging import merge_file
from wikimem._store.pages.page import decode, encode
from wikimem._store.vault import Vault

_CONFLICT = re.compile(r"(?ms)^<{7} .*?\n(.*?)(?:^\|{7}.*?\n.*?)?^={7}\r?\n(.*?)^>{7} [^\n]*\n?")


def unmerged(vault: Vault) -> dict[str, tuple[bytes, bool]]:
    """For a merge that is under way: each conflicted page, merged from git's three versions, and whether cleanly.

    Two sources that came to one path are both kept.
    """
    listed = vault.git.ask("diff", "--name-only", "--diff-filter=U", "--relative", "-z", "--", *vault.layout.pathspecs)
    merged: dict[str, tuple[bytes, bool]] = {}
    for path in filter(None, listed.split("\0")):
        base, ours, theirs = (vault.git.show(f":{stage}", path) for stage in (1, 2, 3))
        if vault.layout.is_source(path) and base is None and ours is not None and theirs is not None:
            merged |= {path: (ours, True), second_path(path, content_hash(theirs)): (theirs, True)}
        elif vault.layout.is_ledger(path) or (ours is not None and theirs is not None and vault.layout.is_page(path)):
            merged[path] = merge_file(vault, path, base or b"", ours or b"", theirs or b"")
    return merged


def committed_conflicts(vault: Vault) -> dict[str, bytes]:
    """Pages of ours in which the markers were committed. With no base to go by, whatever either side has is kept."""
    found = {}
    journals = vault.catalog.bookkeeping_files()
    for path in [*journals, *(problem.file for problem in vault.pages.problems() if "conflict" in problem.message)]:
        text = decode(vault.read(path) or b"")
        if _CONFLICT.search(text):
            data, clean = merge_file(
                vault, path, b"", encode(_CONFLICT.sub(r"\1", text)), encode(_CONFLICT.sub(r"\2", text))
            )
            if clean:
                found[path] = data
    return found
