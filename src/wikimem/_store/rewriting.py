"""Reading every version of the wiki's files, and rewriting git history with git-filter-repo."""

import json
import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from wikimem._core.errors import GitError
from wikimem._store.git import Git

Version = tuple[str, str]  # a path and a blob's id
_ARGUMENTS = 500


@dataclass(frozen=True, slots=True)
class Rewrite:
    blobs: Mapping[Version, bytes | None]  # None drops the file
    messages: Mapping[str, str]


class History:
    """The commits of all branches and tags that touch the wiki."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.commits: dict[str, tuple[str, set[Version]]] = {}
        shown = ("--raw", "-z", "-m", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--relative")
        out = git.run("log", "--all", "--full-history", *shown, "--format=%x01%H%x00%B", "--", ".")
        for record in out.split("\x01")[1:]:
            commit, message, *rest = record.split("\0")
            changes = [
                (rest[i + 1], entry.split()[3])
                for i, entry in enumerate(rest)
                if entry.lstrip("\n")[:3] in (":00", ":10") and " 160000 " not in entry
            ]
            self.commits.setdefault(commit, (message, set()))[1].update(c for c in changes if c[1].strip("0"))
        self.blobs = sorted({version for _, changed in self.commits.values() for version in changed})
        entries = (entry.split(None, 3) for entry in git.run("ls-tree", "-r", "-z", "HEAD").split("\0") if entry)
        self.latest = {(entry[3], entry[2]) for entry in entries}

    def read(self, blob: str) -> bytes:
        return self._git.blob(blob)

    def affected(self, rewrite: Rewrite) -> list[str]:
        return [
            commit
            for commit, (_, changed) in self.commits.items()
            if commit in rewrite.messages or not rewrite.blobs.keys().isdisjoint(changed)
        ]


def check_rewritable(git: Git) -> None:
    """Each of these would keep the erased text, or lose something else."""
    if not find_spec("git_filter_repo"):
        hint = 'Install it: pip install ".[erase]" in wikimem\'s checkout, or the extra [all].'
        raise GitError("Erasing needs git-filter-repo.", hint=hint)
    for holds, problem, hint in (
        (git.ask("rev-parse", "--is-shallow-repository") == "true", "is shallow", "Run `git fetch --unshallow`."),
        (git.ask("stash", "list"), "has a stash", "Apply or drop it first."),
        (git.ask("worktree", "list").count("\n"), "has other worktrees", "Remove them with `git worktree remove`."),
        (not git.ask("symbolic-ref", "-q", "HEAD"), "is on no branch", "Switch to a branch."),
        ((git.dir / "objects/info/alternates").exists(), "borrows objects", "Erase in a full clone."),
    ):
        if holds:
            raise GitError(f"History cannot be rewritten, because this repository {problem}.", hint=hint)


def remove_tree(folder: Path) -> None:
    def unlock(remove: Callable[[str], object], path: str, _: object) -> None:
        os.chmod(path, stat.S_IWRITE)  # Windows keeps git's read-only objects otherwise
        remove(path)

    if folder.exists():
        shutil.rmtree(folder, onerror=unlock)


def rewrite_history(git: Git, history: History, rewrite: Rewrite) -> None:
    """git-filter-repo resets the working tree, so it runs on a mirror, and the branches are then moved in one step."""
    folder, affected = git.dir.resolve() / "wikimem" / "mirror", history.affected(rewrite)
    remove_tree(folder)
    if not affected:
        return
    git.run("clone", "--quiet", "--mirror", str(git.dir.resolve()), str(folder))
    mirror, base = Git(folder), affected[0]
    for start in range(0, len(affected), _ARGUMENTS):
        base = base and git.ask("merge-base", "--octopus", base, *affected[start : start + _ARGUMENTS])
    # Commits from before the source came keep their ids and signatures.
    untouched = [f"^{parent}" for parent in git.ask("rev-parse", f"{base}^@").split()] if base else []
    listing = ("for-each-ref", "--format=%(refname) %(objectname) %(symref)")
    before = dict(line.split() for line in git.run(*listing).splitlines() if len(line.split()) == 2)
    (folder / "blobs").mkdir()
    changes = []
    for number, ((path, blob), data) in enumerate(rewrite.blobs.items()):
        changes.append((git.prefix + path, blob, None if data is None else number))
        (folder / "blobs" / str(number)).write_bytes(data or b"")
    plan = {"changes": changes, "messages": rewrite.messages, "refs": [*before, *untouched]}
    command = [sys.executable, "-P", "-m", "wikimem._store.filtering"]
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    done = subprocess.run(command, input=json.dumps(plan).encode(), cwd=folder, env=env, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise GitError(f"git-filter-repo failed: {''.join(cause)}", hint="Put that right. Any command then goes on.")
    after = dict(line.split()[:2] for line in mirror.run(*listing).splitlines())
    git.run("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", str(folder), *after)
    moves = [f"update {ref} {after[ref]} {old}\n" if ref in after else f"delete {ref}\n" for ref, old in before.items()]
    git.run("update-ref", "--stdin", stdin="".join(moves).encode())
    remove_tree(folder)


def drop_unreachable(git: Git) -> None:
    for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "SQUASH_MSG", "wikimem/message"):
        (git.dir / name).unlink(missing_ok=True)
    git.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git.run("gc", "--quiet", "--prune=now")
