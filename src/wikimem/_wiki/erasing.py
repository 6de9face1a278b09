"""Wiring `erase`. Each step can be repeated, so the next command finishes an erasure that was cut short."""

import posixpath
from contextlib import closing, suppress

from wikimem._core.errors import NotFound, UsageError, WikimemError
from wikimem._core.results import Erasure
from wikimem._core.values import ChangeSet, Source
from wikimem._jobs.erase.removal import mentions, plan_removal
from wikimem._jobs.erase.scrubbing import plan_rewrite
from wikimem._jobs.erase.target import Target, of_scope, of_source
from wikimem._jobs.review.retracting import find_source
from wikimem._store import clocks, files, rewriting
from wikimem._store.draft import Draft
from wikimem._store.pages.sources import source_id
from wikimem._store.rewriting import History
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session


def erase(session: Session, name: str | None, yes: bool) -> Erasure:
    if name is not None and not name.strip():
        raise UsageError("The name of the source is empty.", hint="Name one, or leave it out to erase the whole scope.")
    if not name and not session.vault.layout.scope:
        raise UsageError("Nothing is named to erase.", hint="Name a source, or a whole scope with --scope.")
    with session.fresh(writing=True) as vault, closing(vault.git):
        rewriting.check_rewritable(vault.git)
        if yes:
            record_edits(vault)
            with vault.writer.locked():
                vault.before_commit(ChangeSet("erase", "", {}, {}))
            vault.refresh()
        history = History(vault.git)
        target = of_source(vault, history, _source(vault, history, name)) if name else of_scope(vault.layout)
        result = _preview(vault, history, target, yes)
        if not result.removed and not result.commits:
            raise NotFound(f"The scope {target.scope} holds nothing.", hint="Check its name in raw/scopes/.")
        if yes:
            pending = vault.writer.pending_erasure
            files.write(pending, target.dumps(), durable=True)
            try:
                _remove(vault, target)
            except WikimemError:
                pending.unlink()  # git refused, and nothing has changed
                raise
            finish_erasure(session)
        return result


def _source(vault: Vault, history: History, name: str) -> Source:
    try:
        return find_source(Draft(vault), name)
    except NotFound:
        if vault.layout.is_source(name) and any(path == name for path, _ in history.blobs):
            return Source(source_id(name, ""), name)  # only history has it
        raise


def _tracked(vault: Vault) -> list[str]:
    return vault.git.run("ls-files", "-z", "--", *vault.layout.pathspecs).split("\0")[:-1]


def _present(vault: Vault, target: Target) -> set[str]:
    below = (file for folder in target.folders for file in (vault.root / folder).rglob("*"))
    paths = {*target.files, *(file.relative_to(vault.root).as_posix() for file in below)}
    ours = (
        path
        for path in paths
        if posixpath.normpath(path) == path and path.startswith((vault.layout.raw, vault.layout.pages))
    )
    return {path for path in ours if vault.holds(path) and ".git" not in path.split("/")}


def _preview(vault: Vault, history: History, target: Target, erased: bool) -> Erasure:
    changes, evidence = plan_removal(Draft(vault), target, _tracked(vault))
    removed = _present(vault, target) | {path for path, data in changes.writes.items() if data is None}
    claims = len({e.claim for e in evidence}) if target.sources else len(list(clocks.claims(vault, everything=True)))
    commits = sum(any(target.takes(path) for path, _ in changed) for _, changed in history.commits.values())
    pages = sorted(filter(vault.layout.is_page, changes.writes.keys() - removed))
    still = mentions(vault, target, changes, evidence)
    return Erasure(erased, sorted(removed), pages, claims, commits, still, vault.git.ask("remote").split())


def _remove(vault: Vault, target: Target) -> None:
    vault.apply(lambda: plan_removal(Draft(vault), target, _tracked(vault))[0])


def finish_erasure(session: Session) -> None:
    pending = session.vault.writer.pending_erasure
    if not (data := files.read(pending)):
        return
    target = Target.loads(data)
    with closing(session.vault.in_scope(target.scope)) as vault:
        _remove(vault, target)
        with vault.writer.locked(), closing(vault.git):
            if not pending.exists():  # another process has finished it
                return
            for path in _present(vault, target):
                files.write(vault.root / path, None)
            for folder in (folder for top in target.folders for folder in (top, posixpath.dirname(top[:-1]))):
                if folder in target.folders and (vault.root / folder).resolve().is_relative_to(vault.root):
                    rewriting.remove_tree(vault.root / folder)
                with suppress(OSError):
                    (vault.root / folder).rmdir()
            vault.refresh(locked=True)
            history = History(vault.git)
            rewriting.rewrite_history(vault.git, history, plan_rewrite(vault, history, target))
            vault.git.close()
            rewriting.drop_unreachable(vault.git)
            vault.close()
            session.close()
            rewriting.remove_tree(vault.shared_cache)
            pending.unlink()
