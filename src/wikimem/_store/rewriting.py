"""Rewriting git history with git-filter-repo."""

import json
import os
import posixpath
import shutil
import stat
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from wikimem._core.errors import GitError, install_hint
from wikimem._store import files
from wikimem._store.git import Git
from wikimem._store.versions import History, Version
from wikimem._store.writer import SET_ASIDE

_ARGUMENTS = 500
_REWRITTEN = "wikimem/rewritten"


@dataclass(frozen=True, slots=True)
class Rewrite:
    blobs: Mapping[Version, bytes | None]  # None drops the file
    messages: Mapping[str, str]


def check_rewritable(git: Git) -> None:
    """Each of these would keep the erased text, or lose something else."""
    if not find_spec("git_filter_repo"):
        hint = install_hint("erase")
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


def rewritten_commits(git: Git) -> set[str]:
    """The old ids of the commits that erasures have changed. A remote may still have them."""
    return set((files.read(git.dir / _REWRITTEN) or b"").decode().split())


def remove_tree(folder: Path) -> None:
    def unlock(remove: Callable[[str], object], path: str, _: object) -> None:
        os.chmod(path, stat.S_IWRITE)  # Windows keeps git's read-only objects otherwise
        remove(path)

    if folder.exists():
        shutil.rmtree(folder, onerror=unlock)


def rewrite_history(git: Git, history: History, rewrite: Rewrite) -> None:
    """git-filter-repo resets the working tree, so it runs on a mirror, and the branches are then moved in one step."""
    folder = git.dir.resolve() / "wikimem" / "mirror"
    affected = [
        commit
        for commit, step in history.commits.items()
        if commit in rewrite.messages or not rewrite.blobs.keys().isdisjoint(step.written)
    ]
    remove_tree(folder)
    if not affected:
        return
    git.run("clone", "--quiet", "--mirror", str(git.dir.resolve()), str(folder))
    base = affected[0]
    for start in range(0, len(affected), _ARGUMENTS):
        base = base and git.ask("merge-base", "--octopus", base, *affected[start : start + _ARGUMENTS])
    # Commits from before the source came keep their ids and signatures.
    untouched = [f"^{parent}" for parent in git.ask("rev-parse", f"{base}^@").split()] if base else []
    listing = ("for-each-ref", "--format=%(refname) %(objectname) %(symref)")
    before = dict(line.split() for line in git.run(*listing).splitlines() if len(line.split()) == 2)
    (folder / "blobs").mkdir()
    changes = []
    for number, ((path, blob), data) in enumerate(rewrite.blobs.items()):
        changes.append((posixpath.normpath(git.prefix + path), blob, None if data is None else number))
        (folder / "blobs" / str(number)).write_bytes(data or b"")
    plan = {"changes": changes, "messages": rewrite.messages, "refs": [*before, *untouched]}
    command = [sys.executable, "-P", "-m", "wikimem._store.filtering"]
    # With safe.bareRepository=explicit, git works in a mirror only if it is named.
    env = {name: value for name, value in os.environ.items() if name != "GIT_WORK_TREE"} | {"GIT_DIR": "."}
    done = subprocess.run(command, input=json.dumps(plan).encode(), cwd=folder, env=env, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise GitError(f"git-filter-repo failed: {''.join(cause)}", hint="Put that right.")
    after = dict(line.split()[:2] for line in git.run(f"--git-dir={folder}", *listing).splitlines())
    git.run("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", str(folder), *after)
    moves = [f"update {ref} {after[ref]} {old}\n" if ref in after else f"delete {ref}\n" for ref, old in before.items()]
    files.write(git.dir / _REWRITTEN, "\n".join(sorted(rewritten_commits(git).union(affected))).encode())
    git.run("update-ref", "--stdin", stdin="".join(moves).encode())
    remove_tree(folder)


def drop_unreachable(git: Git) -> None:
    for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "SQUASH_MSG", "wikimem/message"):
        (git.dir / name).unlink(missing_ok=True)
    remove_tree(git.dir / "wikimem" / "mirror")
    remove_tree(git.dir / SET_ASIDE)
    git.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git.run("gc", "--quiet", "--prune=now")
