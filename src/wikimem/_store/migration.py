"""From format 1 to format 2, for the whole wiki in one commit."""

from contextlib import closing

from wikimem._core import config
from wikimem._core.text.decoding import decoded
from wikimem._core.values import ChangeSet
from wikimem._store import files
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.filing import take_in_edits
from wikimem._store.vault import Vault

OPERATION = "migrate"


def migrate_before(vault: Vault, changes: ChangeSet) -> bool:
    """Call it under the lock. Returns whether it has migrated. An undo is let through: it may be of the migration."""
    if vault.config.format >= config.FORMAT or changes.operation == "undo":
        return False
    settings = vault.read(config.FILE)
    writes: dict[str, bytes | None] = {
        config.FILE: config.with_setting(decoded(settings or b""), "format", config.FORMAT).encode()
    }
    expected = {config.FILE: files.hash_of(settings)}
    for scope in ("", *vault.scopes()):
        with closing(vault.in_scope(scope)) as part:
            part.refresh(locked=True)
            # Or undoing the migration would undo these too.
            part.writer.commit_pages(part.writer.uncommitted_pages(), vault.clock())
            planned = _plan(Draft(part))
            writes, expected = writes | dict(planned.writes), expected | dict(planned.expected)
    with closing(vault.in_scope("")) as shared:
        shared.writer.commit(
            ChangeSet(OPERATION, f"Migrate the wiki to format {config.FORMAT}", writes, expected), vault.clock()
        )
    return True


def _plan(draft: Draft) -> ChangeSet:
    take_in_edits(draft)
    for page in draft.pages.having("state", "format1"):
        page.touch()
    draft.reindex = bool(draft.pages.loaded)
    return finish(draft, OPERATION, "")
