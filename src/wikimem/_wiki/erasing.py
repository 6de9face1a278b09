"""Wiring `erase`. Each step can be repeated, so the next command finishes an erasure that was cut short."""

import posixpath
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace

from wikimem._core.errors import GitError, NotFound, UsageError, WikimemError
from wikimem._core.results import Erasure
from wikimem._core.values import ChangeSet
from wikimem._jobs.erase.lineage import Archive
from wikimem._jobs.erase.past import plan_rewrite
from wikimem._jobs.erase.phrases import Phrases
from wikimem._jobs.erase.remains import files_with, remains
from wikimem._jobs.erase.removal import Removal, plan_removal
from wikimem._jobs.erase.target import Target, named_source, of_scope, of_source
from wikimem._store import clocks, files, remotes, rewriting
from wikimem._store.vault import Vault
from wikimem._store.versions import History
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session


def erase(session: Session, name: str | None, yes: bool) -> Erasure:
    if name is not None and not name.strip():
        raise UsageError("The name of the source is empty.", hint="Name one, or leave it out to erase the whole scope.")
    if not name and not session.vault.layout.scope:
        raise UsageError("Nothing is named to erase.", hint="Name a source, or a whole scope with --scope.")
    with session.fresh(writing=True) as vault, closing(vault.git):
        rewriting.check_rewritable(vault.git)
        preview = _preview(archive := _archive(vault), removal := _plan(archive, name))
        if not name and not preview.removed and not preview.commits:
            raise NotFound(f"The scope {vault.layout.scope} holds nothing.", hint="Check its name in raw/scopes/.")
        if not yes:
            return preview
        record_edits(vault)
        with vault.writer.locked():
            silent = remotes.fetch_all(vault.git)
            vault.before_commit(ChangeSet("erase", "", {}, {}))
        vault.refresh()
        preview = _preview(archive := _archive(vault), removal := _plan(archive, name))
        files.write(vault.writer.pending_erasure, removal.target.dumps(), durable=True)
        left = finish_erasure(session)
        commands = list(remotes.push_commands(vault.git))
        return replace(preview, erased=True, left=left, commands=commands, unreachable=silent)


def _archive(vault: Vault) -> Archive:
    return Archive(vault, History(vault.git, vault.config.max_source_mb * 1e6))


def _plan(archive: Archive, name: str | None) -> Removal:
    return plan_removal(archive, of_source(archive, named_source(archive, name)) if name else of_scope(archive))


def _preview(archive: Archive, removal: Removal) -> Erasure:
    vault, target, writes = archive.vault, removal.target, {**removal.untracked, **removal.changes.writes}
    removed = sorted(path for path, data in writes.items() if data is None)
    rewritten = sorted(path for path in writes.keys() - removed if path.endswith(".md"))
    claims = list(clocks.claims(vault, everything=True)) if target.is_scope else {e.claim for e in removal.evidence}
    steps = archive.history.commits.values()
    commits = sum(any(target.takes(version.path) for version in step.written) for step in steps)
    mentions = files_with(Phrases(target.sentences | target.shared), archive, writes)
    left = files_with(target.phrases, archive, writes)
    return Erasure(False, removed, rewritten, len(claims), commits, mentions, vault.git.ask("remote").split(), left)


def finish_erasure(session: Session) -> list[str]:
    """Returns the places where something is left. If a step is refused, the erasure is given up and blocks nothing."""
    pending = session.vault.writer.pending_erasure
    if not (data := files.read(pending)):
        return []
    target = Target.loads(data)
    with closing(session.vault.in_scope(target.scope)) as vault, closing(vault.git):
        try:
            vault.apply(lambda: plan_removal(_archive(vault), target).changes)
            with vault.writer.locked():
                # Another process may have finished it.
                return _erase_the_past(session, vault, target) if pending.exists() else []
        except WikimemError as error:
            pending.unlink(missing_ok=True)
            hint = "Put that right, then run `wikimem erase` again."
            raise GitError(f"The erasure is not complete. {error}", hint=hint) from None


def _erase_the_past(session: Session, vault: Vault, target: Target) -> list[str]:
    vault.refresh(locked=True)
    for path, data in (untracked := plan_removal(_archive(vault), target).untracked).items():
        files.write(vault.root / path, data)
    _remove_empty_folders(vault, [*target.files, *target.folders, *untracked])
    vault.refresh(locked=True)
    archive = _archive(vault)
    rewriting.rewrite_history(vault.git, archive.history, plan_rewrite(archive, target))
    vault.git.close()
    rewriting.drop_unreachable(vault.git)
    left = remains(_archive(vault), target)
    vault.close()
    session.close()
    rewriting.remove_tree(vault.shared_cache)
    vault.writer.pending_erasure.unlink()
    return left


def _remove_empty_folders(vault: Vault, paths: Iterable[str]) -> None:
    """The name of a scope's folder, or of a source's, gives something away."""
    for folder in sorted({posixpath.dirname(path) for path in paths}, key=len, reverse=True):
        while "/" in folder and not folder.startswith(".."):
            with suppress(OSError):
                (vault.root / folder).rmdir()
            folder = posixpath.dirname(folder)
