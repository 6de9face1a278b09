"""Applying a change set as one commit, or not at all. docs/architecture.md gives the write order."""

import base64
import difflib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from wikimem._core.errors import GitError, StalePlan
from wikimem._core.layout import Layout
from wikimem._core.markup import printable
from wikimem._core.values import ChangeSet, digest
from wikimem._store import files, leftovers
from wikimem._store.git import Git, find_git_dir, nul_joined
from wikimem._store.pages.page import split_lines

OPERATION, SCOPE, AGENT = "Wikimem-Operation", "Wikimem-Scope", "Wikimem-Agent"
SET_ASIDE = "wikimem/set-aside"  # in the git folder
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
# More paths than this could overflow a command line.
_NAMED = 50
_LARGE_INDEX = 500_000  # bytes, or about 5,000 files
_LOCK_WAIT_SECONDS, _BUSY_SECONDS = 600, 0.5


def ignored_error(path: str) -> GitError:
    hint = f"`git check-ignore -v {path}` shows the rule to remove."
    return GitError(f"Git ignores {path}, so it cannot be committed.", hint=hint)


class Writer:
    def __init__(self, git: Git, layout: Layout, agent: str = "") -> None:
        self._git, self._root, self.layout, self.agent = git, git.root, layout, agent

    def _message(self, summary: str, trailers: Iterable[tuple[str, str]] = ()) -> str:
        given = [(key, " ".join(value.split())) for key, value in (*trailers, (SCOPE, self.layout.scope)) if value]
        return printable("\n".join([summary, "", *(f"{key}: {value}" for key, value in given)])) + "\n"

    def _message_of(self, changes: ChangeSet) -> str:
        return self._message(changes.summary, [(OPERATION, changes.operation), *changes.trailers, (AGENT, self.agent)])

    def _identity(self, now: str) -> dict[str, str]:
        if self._git.acting:
            return self._git.identity(now, by_person=True) | self._git.acting_identity()
        return self._git.identity(now) | ({"GIT_AUTHOR_NAME": f"{self.agent} via wikimem"} if self.agent else {})

    @cached_property
    def _journal(self) -> Path:
        # Several wikis may share one repository.
        place = os.path.relpath(self._root, self._git.dir)
        return self._git.dir / "wikimem" / f"journal-{digest(place)}.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Queues behind other writers, and first settles whatever a dead one left."""
        from filelock import FileLock, Timeout

        if not (os.access(self._root, os.W_OK) and os.access(self._git.dir, os.W_OK)):
            raise GitError(f"{self._root} is read-only.", hint="Make the change in a clone of your own.")
        self._journal.parent.mkdir(exist_ok=True)
        try:
            with FileLock(self._journal.with_name("lock"), timeout=_LOCK_WAIT_SECONDS):
                self._settle_journal()
                yield
        except Timeout:
            raise GitError(
                "Another wikimem has held the lock for ten minutes.", hint="Wait for it, or stop it."
            ) from None

    @property
    def pending_erasure(self) -> Path:
        return self._journal.with_name(self._journal.name.replace("journal", "erase"))

    def has_pending_erasure(self) -> bool:
        return bool(find_git_dir(self._root)) and self.pending_erasure.exists()

    def recover(self) -> None:
        """Lets a reader wait out a commit in progress, or roll back one that was cut short."""
        is_writable = find_git_dir(self._root) and os.access(self._git.dir, os.W_OK)
        if is_writable and (self._journal.exists() or leftovers.exist(self._git.dir)):
            with self.locked():
                pass

    def check_ready(self) -> None:
        for marker, what in _UNDER_WAY.items():
            if (self._git.dir / marker).exists():
                raise GitError(f"A git {what} is under way.", hint=f"Finish it, or run `git {what} --abort`.")
        # An editor's git integration takes the lock for a moment now and then.
        deadline = time.monotonic() + _BUSY_SECONDS
        while (self._git.dir / "index.lock").exists():
            if time.monotonic() < deadline:
                time.sleep(0.02)
                continue
            hint = "Wait for the other git program. If none is running, delete that file."
            raise GitError(f"Git is busy: {self._git.dir / 'index.lock'} exists.", hint=hint)

    def commit(self, changes: ChangeSet, now: str) -> str:
        """Call it under `locked`. Raises StalePlan if a file is not as it was planned against."""
        paths = sorted({*changes.writes, *changes.include})
        self.check_ready()
        self.check_paths(paths)
        self._check_fresh(changes)
        self._git.install_merge_driver()  # a clone does not inherit it
        self._commit_hand_edits(paths, now)
        before = self._check_fresh(changes)
        journal = {
            "head": self._git.head(),
            "paths": paths,
            "before": {
                path: data if data is None else base64.b64encode(data).decode() for path, data in before.items()
            },
            "after": {path: files.hash_of(data) for path, data in changes.writes.items()},
        }
        files.write(self._journal, json.dumps(journal).encode(), durable=True)
        try:
            for path, data in changes.writes.items():
                files.write(self._root / path, data, check=partial(self._check_unchanged, path, before[path]))
            amend = changes.amends == journal["head"] != ""
            self._commit_paths(paths, None if amend else self._message_of(changes), self._identity(now))
        except GitError as error:
            if self._git.head() == journal["head"] and (copies := self._undo_hook(changes, before)):
                error.hint += f" What was written into its files meanwhile is kept in {copies}."
            self._settle_journal()
            raise
        except BaseException:
            self._settle_journal()
            raise
        self._journal.unlink()
        return self._git.head()

    def _undo_hook(self, changes: ChangeSet, before: Mapping[str, bytes | None]) -> Path | None:
        """A hook may reformat our files before it refuses. New words may be a person's, so they are set aside."""
        folder, is_used = self._git.dir / SET_ASIDE / str(time.time_ns()), False
        for path, ours in changes.writes.items():
            if (found := files.read(self._root / path)) not in (ours, before[path]):
                if found and re.findall(rb"\w+", found) != re.findall(rb"\w+", ours or b""):
                    files.write(folder / path, found)
                    is_used = True
                files.write(self._root / path, before[path])
        return folder if is_used else None

    def _check_unchanged(self, path: str, data: bytes | None) -> None:
        if files.read(self._root / path) != data:
            raise StalePlan(f"{path} changed while wikimem was writing.", hint="Run the command again.")

    def uncommitted_pages(self) -> list[str]:
        return list(filter(self.layout.is_page, self._git.dirty(self.layout.pathspecs[0])))

    def commit_hand_edits(self, now: str) -> list[str]:
        """Commits every page that people have changed, under their name."""
        with self.locked():
            edited = self.uncommitted_pages()
            self.commit_pages(edited, now)
        return edited

    def commit_pages(self, edited: list[str], now: str) -> None:
        """Call it under `locked`."""
        if edited:
            self.check_ready()
            self._commit_hand_edits(edited, now)

    def commit_to_branch(self, changes: ChangeSet, branch: str, description: str, now: str) -> str:
        """Commits on a new branch, and leaves the working tree and the index alone."""
        self._commit_hand_edits(list(changes.writes), now)
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index")), **self._identity(now)}
            self._git.run("read-tree", "HEAD", env=env)
            entries = []
            for path, data in {**{p: files.read(self._root / p) for p in changes.include}, **changes.writes}.items():
                blob = self._git.run("hash-object", "-w", "--stdin", "--path", path, stdin=data or b"").strip()
                entries.append(f"{'0' if data is None else '100644'} {blob}\t{self._git.prefix}{path}")
            self._git.run("update-index", "-z", "--index-info", stdin=nul_joined(entries), env=env)
            tree = self._git.run("write-tree", env=env).strip()
            message = self._message_of(changes).replace("\n\n", f"\n\n{printable(description).strip()}\n\n", 1)
            commit = self._git.run("commit-tree", tree, "-p", "HEAD", stdin=message.encode(), env=env).strip()
        self._git.run("update-ref", f"refs/heads/{branch}", commit)
        return commit

    def resolve(self, merged: Mapping[str, bytes], settled: list[str]) -> None:
        """Writes the pages of a merge that is under way, and stages the settled ones."""
        with self.locked():
            for path, data in merged.items():
                files.write(self._root / path, data)
            self._git.run("update-index", "--add", "-z", "--stdin", stdin=nul_joined(settled))

    def diff(self, changes: ChangeSet) -> str:
        parts: list[str] = []
        for path, data in sorted(item for item in changes.writes.items() if not item[0].startswith(self.layout.ledger)):
            sides = (files.read(self._root / path), data)
            old, new = (split_lines((side or b"").decode(errors="replace")) for side in sides)
            names = ["/dev/null" if side is None else f"{mark}/{path}" for mark, side in zip("ab", sides, strict=True)]
            parts += (
                line if line.endswith("\n") else line + "\n"
                for line in difflib.unified_diff(old, new, names[0], names[1])
            )
        return "".join(parts)

    def check_paths(self, paths: list[str]) -> None:
        for folder in {(self._root / path).parent for path in paths}:
            if not folder.resolve().is_relative_to(self._root) and folder.name != "workflows":
                raise GitError(f"{folder} leads out of the wiki.", hint="Replace that link with a folder.")
        for path in self.ignored(paths):
            raise ignored_error(path)

    def ignored(self, paths: Iterable[str]) -> list[str]:
        """A tracked file is never ignored. Only the index tells that, and a large one is slow to read."""
        _, found, _ = self._git.attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=nul_joined(paths))
        _, found, _ = self._git.attempt("check-ignore", "-z", "--stdin", stdin=found) if found else (0, b"", "")
        return [os.fsdecode(path) for path in found.split(b"\0")[:-1]]

    def _check_fresh(self, changes: ChangeSet) -> dict[str, bytes | None]:
        found = {path: files.read(self._root / path) for path in {*changes.expected, *changes.writes}}
        for path, expected in changes.expected.items():
            if files.hash_of(found[path]) != expected:
                raise StalePlan(f"{path} keeps changing while wikimem plans.", hint="Run the command again.")
        return {path: found[path] for path in changes.writes}

    def _commit_hand_edits(self, paths: Iterable[str], now: str) -> None:
        """A person's pending edit goes in first, under their name, so that our commit shows only our change."""
        pages, top = list(filter(self.layout.is_page, paths)), self.layout.pathspecs[0]
        dirty = self._git.dirty(*(pages if len(pages) <= _NAMED else [top])) if pages else {}
        edited = [path for path in pages if path in dirty]
        if any(dirty[path] in ("??", "A ") for path in edited):  # perhaps a rename: take its other half too
            gone = (path for path, status in self._git.dirty(top).items() if "D" in status and path not in edited)
            edited += filter(self.layout.is_page, list(gone))
        if edited and self._git.head():
            what = edited[0] if len(edited) == 1 else f"{len(edited)} pages"
            self._commit_paths(edited, self._message(f"Edit {what} by hand"), self._git.identity(now, by_person=True))

    def _commit_paths(self, paths: list[str], message: str | None, env: dict[str, str]) -> None:
        """With no message they join the last commit."""
        present = [path for path in paths if (self._root / path).exists()]
        if present != paths:  # a person's deletion may have been committed a moment ago
            known = {*present, *self._git.ask("ls-files", "-z", "--with-tree=HEAD").split("\0")}
            paths = [path for path in paths if path in known]
        self._git.run("update-index", "--add", "-z", "--stdin", stdin=nul_joined(present))
        wording = ("--amend", "--no-edit") if message is None else ("-F", self._message_file(message))
        options = ("--quiet", "--allow-empty", *wording)
        only = () if present == paths and self._may_commit_whole_index(paths) else ("--only", *_FROM_STDIN)
        self._git.run("commit", *options, *only, stdin=nul_joined(paths), env=env)

    def _may_commit_whole_index(self, paths: list[str]) -> bool:
        """For `--only` git builds a second index, which in a large repository takes longer than all the rest."""
        index = self._git.dir / "index"
        if not index.exists() or index.stat().st_size < _LARGE_INDEX:
            return False
        status, staged, _ = self._git.attempt(
            "diff-index", "--cached", "--ignore-submodules=none", "--name-only", "-z", "HEAD"
        )
        ours = {os.fsencode(self._git.prefix + path) for path in paths}
        return not status and ours.issuperset(staged.split(b"\0")[:-1])

    def _message_file(self, message: str) -> str:
        path = self._journal.with_name("message")
        path.write_bytes(message.encode("utf-8", "replace"))
        return str(path)

    def _settle_journal(self) -> None:
        """If the commit was made, the work stands. If not, each file that still holds our bytes is put back."""
        leftovers.clear(self._git.dir)
        data = files.read(self._journal)
        if data is None:
            return
        journal = json.loads(data)
        since = f"{journal['head']}..HEAD" if journal["head"] else "HEAD"
        if not self._git.ask("log", "--format=%H", f"--grep=^{OPERATION}: ", since, "--", "."):
            for path, before in journal["before"].items():
                if files.hash_of(files.read(self._root / path)) == journal["after"][path]:
                    files.write(self._root / path, None if before is None else base64.b64decode(before))
        for folder in {(self._root / path).parent for path in journal["paths"]}:
            for temporary in folder.glob(".wikimem-*.tmp"):
                temporary.unlink()
        self._git.attempt("reset", "--quiet", *_FROM_STDIN, stdin=nul_joined(journal["paths"]))
        self._journal.unlink()
