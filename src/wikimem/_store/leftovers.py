"""Git's own lock files. One is removed only if a git of ours died while holding it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wikimem._core.errors import GitError

_ORPHAN_SECONDS = 600
# Git takes its locks as it starts, or after its hooks. A lock made later than this is another program's.
_OURS_SECONDS = 60


def _marker(git_dir: Path) -> Path:
    return git_dir / "wikimem" / "git-running"


@contextmanager
def marked(git_dir: Path) -> Iterator[tuple[int, ...]]:
    """Records that a git of ours runs. The descriptors are for it to inherit, so that it can be waited for."""
    with _marker(git_dir).open("wb") as stream:
        if sys.platform == "win32":
            yield ()
        else:
            import fcntl

            fcntl.flock(stream, fcntl.LOCK_EX)
            yield (stream.fileno(),)
    _marker(git_dir).unlink()


def exist(git_dir: Path) -> bool:
    return _marker(git_dir).exists()


def clear(git_dir: Path) -> None:
    """Call it under wikimem's lock."""
    marker = _marker(git_dir)
    if not marker.exists():
        return
    _wait_for_orphan(marker)
    began = marker.stat().st_mtime
    common = git_dir / (git_dir / "commondir").read_text().strip() if (git_dir / "commondir").exists() else git_dir
    for lock in {*git_dir.glob("*.lock"), *common.glob("config.lock"), *common.glob("refs/heads/**/*.lock")}:
        with suppress(FileNotFoundError):
            if began <= lock.stat().st_mtime <= began + _OURS_SECONDS:
                os.unlink(lock)
    marker.unlink()


def _wait_for_orphan(marker: Path) -> None:
    """A git may outlive the wikimem that started it, and still make its commit."""
    if sys.platform == "win32":
        return
    import fcntl

    deadline = time.monotonic() + _ORPHAN_SECONDS
    with marker.open("rb") as stream:
        while time.monotonic() < deadline:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                time.sleep(0.02)
    raise GitError("A git that an earlier wikimem started is still running.", hint="Stop it, or its hook.")
