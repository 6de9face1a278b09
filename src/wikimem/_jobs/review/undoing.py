"""Undo as a new commit. Sources stay in raw/, and a decision keeps the next run from repeating the change."""

from wikimem._core.errors import GitError, NotFound
from wikimem._core.markup import escape_inline
from wikimem._core.values import ChangeSet
from wikimem._jobs.review.amending import NOTE
from wikimem._store import files, history, migration
from wikimem._store.draft import Draft, finish
from wikimem._store.format1.parser import occurs_in
from wikimem._store.history import HOLD, UNDOES, Entry
from wikimem._store.merging import merge_file
from wikimem._store.pages import journals
from wikimem._store.pages.jsonlines import merge_maps, pick
from wikimem._store.pages.ledger import Ledger, Row, merge_ledgers
from wikimem._store.pages.page import decode
from wikimem._store.pages.sources import read_source
from wikimem._store.vault import Vault

_NOT_UNDONE = ("init", "edits", "undo", "propose", "erase")
# By path, the bytes before and after a commit.
_Versions = dict[str, tuple[bytes | None, bytes | None]]


def last_operation(draft: Draft, commit: str) -> Entry:
    """The one that is named, or the latest of the user's own. After a pull, the latest of all may be a colleague's."""
    git, undone, open_entries = draft.vault.git, set[str](), list[Entry]()
    for entry in history.entries(draft.vault, "--topo-order"):
        undone.update(entry.trailers.get(UNDOES, ()))
        operation = entry.commit.operation
        if operation and operation not in _NOT_UNDONE and entry.commit.commit not in undone and entry.parents:
            open_entries.append(entry)
    if commit:
        wanted = git.ask("rev-parse", "--verify", "-q", "--end-of-options", f"{commit}^{{commit}}")
        for entry in (entry for entry in open_entries if entry.commit.commit == wanted):
            return entry
        raise NotFound(f"{commit!r} is no change of wikimem's that can be undone.", hint="`wikimem log` lists them.")
    for own in (history.made_here, history.committed_by_user):
        commits = own(git)
        for entry in (entry for entry in open_entries if entry.commit.commit in commits):
            return entry
    if open_entries:
        latest = open_entries[0].commit
        hint = f"To take back someone else's “{latest.summary}”, run `wikimem undo {latest.commit[:10]}`."
        raise NotFound("There is nothing of yours to undo.", hint=hint)
    if draft.vault.git.ask("rev-parse", "--is-shallow-repository") == "true":
        raise GitError(
            "This clone is shallow, and the history before its last change is missing.",
            hint="Run `git fetch --unshallow`.",
        )
    raise NotFound("There is nothing to undo.", hint="`wikimem log` shows what has been done.")


def plan_undo(draft: Draft, named: str) -> ChangeSet:
    vault, entry = draft.vault, last_operation(draft, named)
    commit, parent = entry.commit.commit, entry.parents[0]
    if entry.commit.operation == migration.OPERATION:
        return _undo_migration(vault, entry)
    _take_back(draft, parent, commit, entry.commit.operation)
    held = tuple(entry.trailers.get(HOLD, ()))
    earlier = journals.read_decisions(decode(vault.git.show(parent, draft.layout.decisions) or b""))
    made = journals.read_decisions(decode(vault.git.show(commit, draft.layout.decisions) or b""))[len(earlier) :]
    if lifted := tuple(key for decision in made if decision.what in ("decline", "retract") for key in decision.keys):
        draft.journal.decide("lift", lifted, f"what was decided in “{escape_inline(entry.commit.summary)}”")
    draft.journal.decide("undo", held, f"“{escape_inline(entry.commit.summary)}”")
    draft.journal.log.append(f"**Undid** “{escape_inline(entry.commit.summary)}”.")
    draft.journal.trailers.append((UNDOES, commit))
    draft.reindex = True
    return finish(draft, "undo", f"Undo: {entry.commit.summary}")


def _take_back(draft: Draft, parent: str, commit: str, operation: str | None) -> None:
    """Files that nobody has changed since get their old bytes. A page that has been edited is written again."""
    vault, layout = draft.vault, draft.layout
    changed = history.changed_paths(vault, parent, commit)
    versions = {
        path: (vault.git.show(parent, path), vault.git.show(commit, path))
        for path in changed
        if not layout.is_source(path)
    }
    ledgers = [path for path in versions if layout.is_ledger(path) and not layout.recorded_page(path)]
    for path in ledgers:
        draft.files[path] = _ledger_taken_back(vault, path, *versions[path])
    for page in dict.fromkeys(layout.recorded_page(path) or path for path in versions if path not in ledgers):
        _take_back_page(draft, page, versions, ledgers, (commit, parent), operation)


def _ledger_taken_back(vault: Vault, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
    if files.hash_of(vault.read(path)) == files.hash_of(after):
        return before
    return merge_file(vault, path, after or b"", vault.read(path) or b"", before or b"")[0]


def _take_back_page(
    draft: Draft, page: str, versions: _Versions, ledgers: list[str], commits: tuple[str, str], operation: str | None
) -> None:
    """`commits` are the one that is undone and its parent."""
    vault, own_files = draft.vault, (page, draft.layout.record_of(page))
    before, after = versions.get(page, (None, None))
    if journals.is_journal(page, decode(after or b"")) or (vault.read(page) is None and after is not None):
        return  # a person has deleted or moved it since
    if _are_as_left(vault, own_files, commits[0]):
        draft.files |= {path: versions[path][0] for path in own_files if path in versions}
    elif operation == NOTE:
        draft.files[page] = _without_note(page, vault.read(page) or b"", before or b"", after or b"")
    elif occurs_in(decode(after or b"")):
        draft.files[page] = _format1_page_taken_back(vault, page, before, after)
    else:
        _rewind(draft, page, commits, ledgers)


def _are_as_left(vault: Vault, paths: tuple[str, ...], commit: str) -> bool:
    return all(files.hash_of(vault.read(path)) == files.hash_of(vault.git.show(commit, path)) for path in paths)


def _format1_page_taken_back(vault: Vault, page: str, before: bytes | None, after: bytes | None) -> bytes:
    return merge_file(vault, page, after or b"", vault.read(page) or b"", before or b"<!-- wikimem unsettled -->\n")[0]


def _without_note(path: str, now: bytes, before: bytes, after: bytes) -> bytes:
    old, lines = set(before.splitlines()), now.splitlines(keepends=True)
    added = (line for line in after.splitlines(keepends=True) if line.rstrip(b"\r\n") not in old)
    note = next((line for line in added if line.strip() and not line.startswith(b"#")), b"")
    if note not in lines:
        raise GitError(f"The note on {path} has been edited since.", hint="Take it out in an editor.")
    at = lines.index(note)
    return b"".join(lines[: at - lines[at - 1].isspace()] + lines[at + 1 :])


def _rewind(draft: Draft, path: str, commits: tuple[str, str], ledgers: list[str]) -> None:
    """Takes back what changed from the second of the commits to the first, and keeps what has been done since."""
    vault, page = draft.vault, draft.pages.get(path).touch()
    after, before = (history.page_at(vault, commit, path) for commit in commits)
    filed = (
        [e for ledger in ledgers for home, e in history.evidence_at(vault, commit, ledger) if home == path]
        for commit in commits
    )
    left, wanted, now = (Ledger(rows={e.key: Row(path, e) for e in side}) for side in (*filed, page.evidence.values()))
    page.evidence = {key: row.evidence for key, row in merge_ledgers(left, now, wanted).rows.items()}
    page.state = merge_maps(
        after.state,
        page.state,
        before.state or {key: after.state[key] for key in ("subject", "file") if key in after.state},
    )
    page.meta["protected_since"] = pick(
        after.meta.get("protected_since"), page.stored.meta.get("protected_since"), before.meta.get("protected_since")
    )
    if source := read_source(before, draft.layout.sources):
        draft.sources.put(source)


def _undo_migration(vault: Vault, entry: Entry) -> ChangeSet:
    """Of every scope. The journals keep their lines."""
    commit, parent = entry.commit.commit, entry.parents[0]
    writes, expected = {}, {}
    for path in filter(
        None, vault.git.run("diff", "--name-only", "--no-renames", "--relative", "-z", parent, commit).split("\0")
    ):
        now = vault.read(path)
        if files.hash_of(now) == files.hash_of(vault.git.show(commit, path)):
            writes[path], expected[path] = vault.git.show(parent, path), files.hash_of(now)
        elif not journals.is_journal(path, decode(now or b"")):
            hint = f"Restore it with `git checkout {commit[:10]} -- {path}`, or keep format 2."
            raise GitError(f"{path} has changed since the migration, so that cannot be undone.", hint=hint)
    return ChangeSet("undo", f"Undo: {entry.commit.summary}", writes, expected, ((UNDOES, commit),))
