"""Every version of every file that a repository holds, whatever has become of its path."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wikimem._store import files
from wikimem._store.git import Git

_NOT_FILES_OF_PEOPLE = (".git", ".wikimem", "node_modules")


class Version(NamedTuple):
    path: str  # from the wiki's root, so one elsewhere in the repository starts with ../
    blob: str = ""  # empty for the file on disk


@dataclass(slots=True)
class Step:
    """What a commit changed. Pending changes are a step too."""

    message: str = ""
    written: set[Version] = field(default_factory=set)
    added: set[Version] = field(default_factory=set)
    removed: set[Version] = field(default_factory=set)


class History:
    """It includes the commits that no branch leads to any more, and the hidden and ignored files of the wiki."""

    def __init__(self, git: Git, largest: float) -> None:
        """Files on disk that have more bytes than `largest` are left out."""
        self._git = git
        steps = self._steps()
        self.commits = {id: steps[id] for id in git.run("rev-list", "--all").split() if id in steps}
        listed = (entry.split(None, 3) for entry in git.run("ls-tree", "-rz", "--full-tree", "HEAD").split("\0")[:-1])
        self.latest = {Version(self._from_root(path), id) for _, kind, id, path in listed if kind == "blob"}
        self.on_disk = set(files_below(git.root, largest))
        committed = {version.path for version in self.latest}
        pending = Step(
            added={Version(path) for path in self.on_disk - committed},
            removed={version for version in self.latest if not self.exists(version.path)},
        )
        self.steps = [*steps.values(), pending]
        self.versions = sorted({*map(Version, self.on_disk), *(v for step in self.steps for v in step.written)})
        self.tracked = committed.union(git.run("ls-files", "-z").split("\0")[:-1])

    def read(self, version: Version) -> bytes:
        return self._git.blob(version.blob) if version.blob else files.read(self._git.root / version.path) or b""

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._git.root / path)

    def _from_root(self, path: str) -> str:
        prefix = self._git.prefix
        return path.removeprefix(prefix) if path.startswith(prefix) else posixpath.relpath(f"/{path}", f"/{prefix}")

    def _steps(self) -> dict[str, Step]:
        commits = "".join(f"{id}\n" for id, kind in objects(self._git) if kind == "commit")
        shown = ("--raw", "-z", "-m", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-relative")
        out = self._git.run("log", "--no-walk", "--stdin", *shown, "--format=%x01%H%x00%B", stdin=commits.encode())
        steps: dict[str, Step] = {}
        for record in out.split("\x01")[1:]:
            commit, message, *rest = record.split("\0")
            step = steps.setdefault(commit, Step(message))
            for entry, path in zip(rest[::2], map(self._from_root, rest[1::2]), strict=False):
                old_mode, new_mode, old, new, status = entry.strip(":\n").split()
                if new_mode.startswith("10"):
                    step.written.add(Version(path, new))
                    step.added |= {Version(path, new)} if status == "A" else set()
                elif old_mode.startswith("10"):
                    step.removed.add(Version(path, old))
        return steps


def objects(git: Git) -> list[tuple[str, str]]:
    """The id and the type of every object, reachable or not."""
    lines = git.run("cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objecttype)").splitlines()
    return [(id, kind) for id, kind in map(str.split, lines)]


def files_below(top: Path, largest: float, skipped: tuple[str, ...] = _NOT_FILES_OF_PEOPLE) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        is_environment = "pyvenv.cfg" in names
        below[:] = [name for name in below if name not in skipped and not is_environment]
        for file in (Path(folder, name) for name in names if name not in skipped):
            if file.is_file() and not file.is_symlink() and file.stat().st_size <= largest:
                yield file.relative_to(top).as_posix()
