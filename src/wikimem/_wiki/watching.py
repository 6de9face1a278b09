"""`watch`. An event only wakes it. What it does follows from the files, so its own writes leave it nothing to do."""

import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.polling import PollingObserver

from wikimem._core.errors import UsageError, WikimemError, explained
from wikimem._jobs.ingest.arrivals import unsettled
from wikimem._jobs.ingest.placing import Options
from wikimem._jobs.ingest.tally import counted
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.ingesting import Delivery, ingest
from wikimem._wiki.session import Session
from wikimem._wiki.upkeep import consolidate

# A file counts as written once it has been still for the first of these, or for the second if it is still open.
_STILL_SECONDS, _OPEN_SECONDS = 2.0, 30.0
_TICK_SECONDS, _FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.2, 2.0, 60.0
Stamp = tuple[int, int]


class _Events(FileSystemEventHandler):
    def __init__(self, root: Path, sees_closing: bool) -> None:
        self._root, self._sees_closing = root, sees_closing
        self.woken = threading.Event()
        self.open: set[Path] = set()

    def on_any_event(self, event: FileSystemEvent) -> None:
        paths = [Path(str(path)) for path in (event.src_path, event.dest_path) if path]
        if event.event_type in ("opened", "closed_no_write"):
            return
        if event.event_type == "modified" and self._sees_closing and not event.is_directory:
            self.open.add(paths[0])
        elif event.event_type != "created":
            self.open.difference_update(paths)
        if any(not part.startswith(".") for path in paths for part in path.relative_to(self._root).parts[:1]):
            self.woken.set()


class _Watcher:
    def __init__(self, session: Session, events: _Events, tell: Callable[[str], None]) -> None:
        self._session, self._events, self._tell = session, events, tell
        self._seen: dict[Path, tuple[Stamp, float]] = {}
        self._tried: dict[Path, Stamp] = {}
        self.is_waiting = False  # for a file to be still

    def _stamp(self, file: Path) -> Stamp:
        try:
            stat = file.stat()
        except OSError:
            return -1, 0
        return stat.st_size, stat.st_mtime_ns

    def _is_still(self, file: Path) -> bool:
        stamp, now = self._stamp(file), time.monotonic()
        if self._seen.setdefault(file, (stamp, now))[0] != stamp:
            self._seen[file] = stamp, now
        still = now - self._seen[file][1] >= (_OPEN_SECONDS if file in self._events.open else _STILL_SECONDS)
        self.is_waiting |= not still
        return still

    def catch_up(self) -> None:
        self.is_waiting, outage = False, None
        for session in self._session.with_scopes():
            with session.fresh(writing=True) as vault:
                if self._commit_edits(vault):
                    outage = self._ingest(session, vault) or outage
                vault.refresh()
                session.searcher.update()
        if outage:
            raise WikimemError(outage)

    def _commit_edits(self, vault: Vault) -> bool:
        """Returns False while someone is still typing."""
        edited = vault.writer.uncommitted_pages()
        if sum(not self._is_still(vault.root / path) for path in edited):
            return False
        for path in vault.writer.commit_hand_edits(vault.clock()) if edited else ():
            self._tell(f"edited    {path}")
        record_edits(vault)
        return True

    def _ingest(self, session: Session, vault: Vault) -> str | None:
        """Returns why the model stopped, if it did. A file that fails for its own reasons waits until it changes."""
        stamps = {a: self._stamp(a.file) for a in unsettled(vault) if a.file}
        ready = [a for a in stamps if a.file and self._tried.get(a.file) != stamps[a] and self._is_still(a.file)]
        if not ready:
            return None
        run = session.ingestion(Options(), session.cast())
        report = ingest(run, ready, Delivery())
        cut_short = {job.report.source for job in run.jobs if report.stopped}
        for arrival, source in zip(ready, report.sources, strict=True):
            if not (source.source in cut_short and source.status in ("failed", "waiting")):
                self._tried[vault.root / arrival.label] = stamps[arrival]
                self._tell(f"{source.status:9} {source.source}: {source.reason or counted(source) or 'nothing new'}")
        return report.stopped

    def consolidate_if_due(self, hours: float) -> None:
        """The time of the last pass is kept in a file, so that restarts do not put the next one off."""
        marker = self._session.vault.cache / "consolidated"
        if marker.exists() and (self.is_waiting or time.time() - marker.stat().st_mtime < hours * 3600):
            return
        if marker.exists():
            report = consolidate(self._session, no_model=False, dry_run=False)
            self._tell(f"consolidated: {report.error or f'{len(report.pages)} files changed'}")
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def watch(session: Session, stop: threading.Event, tell: Callable[[str], None], hours: float, poll: bool) -> None:
    if hours < 0:
        raise UsageError("The interval cannot be negative.", hint="Give a number of hours, or 0 for never.")
    root = session.vault.root
    events = _Events(root, sys.platform == "linux" and not poll)
    observer, watcher = PollingObserver() if poll else Observer(), _Watcher(session, events, tell)
    observer.schedule(events, str(root), recursive=True)
    observer.start()
    events.woken.set()
    tell(f"Watching {root}")
    pause, resume, last_error = _FIRST_RETRY_SECONDS, 0.0, ""
    try:
        while not stop.wait(_TICK_SECONDS):
            try:
                if time.monotonic() < resume:
                    continue
                if events.woken.is_set() or watcher.is_waiting or last_error:
                    events.woken.clear()
                    watcher.catch_up()
                if hours:
                    watcher.consolidate_if_due(hours)
                pause, last_error = _FIRST_RETRY_SECONDS, ""
            except (WikimemError, OSError, sqlite3.Error) as error:
                said = explained(error)
                if said != last_error:
                    tell(f"waiting: {said} Watching goes on.")
                resume, pause, last_error = time.monotonic() + pause, min(2 * pause, _LAST_RETRY_SECONDS), said
    finally:
        observer.stop()
        observer.join()
