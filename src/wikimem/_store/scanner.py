"""Telling which pages and sources have changed."""

import os
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wikimem._core.layout import Layout
from wikimem._store import files

# The kernel reports no change that another machine makes to a network mount.
_TRUSTED_SECONDS = 30
_LOCAL = frozenset("btrfs ext2 ext3 ext4 f2fs overlay tmpfs xfs zfs".split())


def _is_local(root: Path) -> bool:
    try:
        mounts = [line.split()[1:3] for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
    except OSError:
        return False
    above = [(len(point), n, kind) for n, (point, kind) in enumerate(mounts) if root.is_relative_to(point)]
    below = [kind for point, kind in mounts if Path(point).is_relative_to(root)]
    return bool(above) and _LOCAL.issuperset([max(above)[2], *below]) and " " not in str(root)


class Scanner:
    """On Linux it can ask inotify what changed since the last scan. Elsewhere every scan visits every file.

    watchdog would not do here: it delivers events later, from a thread, so a search could miss the edit before it.
    """

    def __init__(self, root: Path, layout: Layout, ignored: Callable[[str], bool]) -> None:
        self._root, self._layout, self._ignored = root, layout, ignored
        self._inotify: Any = None
        self._folders: dict[int, str] = {}
        self._scanned, self._is_local = 0.0, False

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None

    def _counts(self, path: str) -> bool:
        if self._layout.is_ledger(path):
            return True
        ours = self._layout.is_source(path) or self._layout.is_page(path)
        return ours and files.is_unicode(path) and not self._ignored(path)

    def differing(self, known: dict[str, int], *, watch: bool) -> dict[str, int | None]:
        """Visits every file. Gives the stamps that are not the `known` ones, with None for a file that is gone."""
        layout, now, found, unseen = self._layout, time.time_ns(), dict[str, int | None](), dict(known)
        self._scanned = time.monotonic()
        if watch and not self._inotify and sys.platform == "linux":
            self._start()
        for top in (layout.ledger, layout.raw):
            for folder in ("", *(top[: i + 1] for i, char in enumerate(top) if char == "/")):
                self._enter(folder)  # to see `top` itself come or go
        for top in (layout.ledger, *((layout.pages, layout.raw) if layout.pages else ("",))):
            for path, entry in files.walk(str(self._root / top), top, self._enter):
                if path in unseen or self._counts(path):
                    try:
                        stamp = files.stamp(entry.stat(), now)
                    except FileNotFoundError:
                        continue
                    if unseen.pop(path, 0) != stamp or not stamp:
                        found[path] = stamp
        return found | dict.fromkeys(unseen)

    def changes(self) -> dict[str, int | None] | None:
        """The stamps of the files that may have changed, with None for one that is gone. None if it cannot say."""
        if not self._inotify:
            return None
        from inotify_simple import flags

        events, paths = self._inotify.read(timeout=0), set()
        if not self._is_local and time.monotonic() - self._scanned > _TRUSTED_SECONDS:
            return None
        for event in events:
            if event.name and files.is_hidden(event.name) and event.name != ".ledger":
                continue
            if event.mask & (flags.ISDIR | flags.Q_OVERFLOW | flags.IGNORED) or event.wd not in self._folders:
                return None
            paths.add(self._folders[event.wd] + event.name)
        return {path: self._stamp(path) for path in paths if self._counts(path)}

    def _stamp(self, path: str) -> int | None:
        try:
            found = os.lstat(self._root / path)
        except OSError:
            return None
        return files.stamp(found, time.time_ns()) if stat.S_ISREG(found.st_mode) else None

    def _start(self) -> None:
        from inotify_simple import INotify

        try:
            self._inotify, self._is_local = INotify(), _is_local(self._root)
        except OSError:  # too many instances
            self._inotify = None

    def _enter(self, folder: str) -> bool:
        if folder.startswith(self._layout.foreign):
            return False
        if self._inotify:
            from inotify_simple import flags

            mask = flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
            try:
                self._folders[self._inotify.add_watch(self._root / folder, mask)] = folder
            except FileNotFoundError:
                pass
            except OSError:  # too many watches
                self.close()
        return True
