"""Undo as a new commit. Sources stay in raw/, and a decision keeps the next run from repeating the change."""

from wikimem._core.errors import GitError, NotFound
from wikimem._core.markup import escape_inline
from wikimem._core.values import ChangeSet, content_hash
from wikimem._store import files, history
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.threeway import merge_versions, skeleton
from wikimem._store.history import HOLD, UNDOES, Entry
from wikimem._store.pages import journals
from wikimem._store.pages.page import decode, encode, parse_page

_NOT_UNDONE = ("init", "edits", "undo", "propose", "erase")


def last_operation(draft: Draft) -> Entry:
    undone: set[str] = set()
    for entry in history.entries(draft.vault, "--topo-order"):
        undone.update(entry.trailers.get(UNDOES, ()))
        operation = entry.commit.operation
        if operation and operation not in _NOT_UNDONE and entry.commit.commit not in undone:
            if entry.parents:
                return entry
            break
    if draft.vault.git.ask("rev-parse", "--is-shallow-repository") == "true":
        raise GitError(
            "This clone is shallow, and the history before its last change is missing.",
            hint="Run `git fetch --unshallow`.",
        )
    raise NotFound("There is nothing to undo.", hint="`wikimem log` shows what has been done.")


def plan_undo(draft: Draft) -> ChangeSet:
    vault, entry = draft.vault, last_operation(draft)
    commit, parent = entry.commit.commit, entry.parents[0]
    restored: dict[str, bytes | None] = {}
    for path in history.changed_paths(vault, parent, commit):
        before, after, now = vault.git.show(parent, path), vault.git.show(commit, path), vault.read(path)
        if not vault.layout.is_page(path) or journals.is_journal(path, decode(after or b"")) or now == before:
            continue
        if now is None and after is not None:
            continue  # a person has deleted or moved it since
        if files.hash_of(now) == files.hash_of(after):
            restored[path] = before
            continue
        sheet, clean = merge_versions(
            draft,
            path,
            after or b"",
            now or b"",
            before if before is not None else encode(skeleton(parse_page(path, decode(after or b"")))),
        )
        if not clean:
            raise GitError(
                f"{path} has been edited in the lines that undo would change.", hint="Correct that page by hand."
            )
        sheet.hash = None if now is None else content_hash(now)
    held = tuple(entry.trailers.get(HOLD, ()))
    earlier = journals.read_decisions(decode(vault.git.show(parent, draft.layout.decisions) or b""))
    made = journals.read_decisions(decode(vault.git.show(commit, draft.layout.decisions) or b""))[len(earlier) :]
    if lifted := tuple(key for decision in made if decision.what in ("decline", "retract") for key in decision.keys):
        draft.decide("lift", lifted, f"what commit {commit[:10]} decided")
    draft.decide("undo", held, f"commit {commit[:10]}, {escape_inline(entry.commit.summary)}")
    draft.log.append(f"**Undid** commit {commit[:10]}, {escape_inline(entry.commit.summary)}.")
    draft.trailers.append((UNDOES, commit))
    draft.files.update(restored)
    draft.reindex = True
    return finish(draft, "undo", f"Undo: {entry.commit.summary}")
