"""A scope's writes. Each is stored and made searchable while its caller waits, and compiled afterwards."""

import json
import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from wikimem._core.errors import NotFound, WikimemError, explained
from wikimem._core.results import IngestReport, SourceReport
from wikimem._core.values import digest
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._jobs.ingest.placing import Options
from wikimem._store import files
from wikimem._wiki.ingesting import Delivery, ingest_arrivals
from wikimem._wiki.session import Session

T = TypeVar("T")
QUEUE = "compiling"  # a folder in the scope's cache, with a file for each source, so that a restart goes on
_BATCH, _RETRY_SECONDS = 20, 60
# For this long after the clerk has brought the index up to date, a search may rely on that.
_FRESH_SECONDS = 2.0
_log = logging.getLogger("wikimem")


@dataclass(frozen=True, slots=True)
class Signer:
    name: str
    is_person: bool


@dataclass(slots=True)
class _Job:
    source: str
    signer: Signer
    done: Future[IngestReport] = field(default_factory=Future)
    not_before: float = 0.0


class Clerk:
    def __init__(self, like: Session) -> None:
        self._storing, self._compiling = like.another(), like.another()
        self._changed, self._is_closed = threading.Condition(), False
        self._queued: dict[str, _Job] = {}
        self._running: dict[str, _Job] = {}
        self._fresh_until, self._worker = 0.0, threading.Thread()
        for file in sorted((like.vault.cache / QUEUE).glob("*.json")):
            source, *signer = json.loads(file.read_bytes())
            self._enqueue(_Job(source, Signer(*signer)))

    def keeps_fresh(self) -> bool:
        return time.monotonic() < self._fresh_until

    def close(self) -> None:
        """What is being compiled is left to go on at the next start."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._storing.close()

    def change(self, signer: Signer, make: Callable[[Session], T]) -> T:
        """Runs a change that calls no model."""
        with self._storing.signed(signer.name, is_person=signer.is_person):
            self._fresh_until = time.monotonic() + _FRESH_SECONDS
            result = make(self._storing)
            self._index(self._storing)
        return result

    def store(self, signer: Signer, defer: Callable[[Session], IngestReport], seconds: float) -> IngestReport:
        """`defer` queues one source. With some `seconds`, the report is of its compiling, if that ends within them."""
        report = self.change(signer, defer)
        for source in (source.source for source in report.sources if source.status == "waiting"):
            files.write(self._marker(source), json.dumps([source, signer.name, signer.is_person]).encode())
            job = self._enqueue(_Job(source, signer))
            if wait([job.done], seconds).done:
                return replace(job.done.result(), commits=report.commits + job.done.result().commits)
        return report

    def compiled(self, source: str, seconds: float) -> SourceReport:
        with self._changed:
            job = self._queued.get(source) or self._running.get(source)
        if job and wait([job.done], seconds).done:
            return job.done.result().sources[0]
        with self._storing.fresh() as vault:
            for known in vault.sources.all("raw", source):
                is_waiting = job or source in vault.catalog.uncompiled(everything=False)
                return SourceReport(source, "waiting" if is_waiting else known.state)
        raise NotFound(f"There is no source {source}.", hint="Give the path that the write returned.")

    def _marker(self, source: str) -> Path:
        return self._storing.vault.cache / QUEUE / f"{digest(source, size=12)}.json"

    def _index(self, session: Session) -> None:
        with session.fresh():
            session.searcher.prepare()
        self._fresh_until = time.monotonic() + _FRESH_SECONDS

    def _enqueue(self, job: _Job) -> _Job:
        with self._changed:
            queued = self._queued.get(job.source)
            if queued and not queued.not_before:
                queued.signer = job.signer
                return queued
            self._queued[job.source] = job
            self._changed.notify()
            if not self._worker.is_alive():
                self._worker = threading.Thread(target=self._work, daemon=True)
                self._worker.start()
            return job

    def _take(self) -> list[_Job]:
        """The oldest job that is due, with others of its signer. Empty once the clerk is closed."""
        with self._changed:
            while not self._is_closed:
                now = time.monotonic()
                if due := [job for job in self._queued.values() if job.not_before <= now]:
                    batch = [job for job in due if job.signer == due[0].signer][:_BATCH]
                    self._running = {job.source: self._queued.pop(job.source) for job in batch}
                    return batch
                soonest = min((job.not_before - now for job in self._queued.values()), default=math.inf)
                self._changed.wait(min(soonest, _RETRY_SECONDS))
        return []

    def _work(self) -> None:
        while batch := self._take():
            try:
                report = self._compile(batch)
            except Exception as error:  # nobody else would hear of it, and the queue has to go on
                is_expected = isinstance(error, WikimemError | OSError | sqlite3.Error)
                _log.warning(
                    "Compiling failed, and will be tried again: %s", explained(error), exc_info=not is_expected
                )
                reason = explained(error) if isinstance(error, WikimemError) else "The server's log has the cause."
                report = IngestReport("", [SourceReport(job.source, "failed", reason) for job in batch], stopped=reason)
            for job, own in zip(batch, report.sources, strict=True):
                self._finish(job, own, report)
        self._compiling.close()

    def _compile(self, batch: list[_Job]) -> IngestReport:
        session, signer = self._compiling, batch[0].signer
        with session.signed(signer.name, is_person=signer.is_person) as vault:
            # Not named, so that one which was undone meanwhile stays undone.
            arrivals = [
                Arrival(vault, job.source, (job.source,), vault.root / job.source, in_raw=True, named=False)
                for job in batch
            ]
            report = ingest_arrivals(session, arrivals, Options(), Delivery())
            self._index(session)
        return report

    def _finish(self, job: _Job, own: SourceReport, report: IngestReport) -> None:
        """What a model that is down has left is tried again. Any other failure waits for the next `ingest`."""
        with self._changed:
            self._running.pop(job.source, None)
            told = replace(own, status="waiting") if own.status == "failed" else own  # it is stored all the same
            dropped = [item for item in report.dropped if item.source == job.source]
            job.done.set_result(replace(report, sources=[told], dropped=dropped))
            if own.status == "failed" and report.stopped:
                later = time.monotonic() + _RETRY_SECONDS
                self._queued.setdefault(job.source, _Job(job.source, job.signer, not_before=later))
            elif job.source not in self._queued:
                self._marker(job.source).unlink(missing_ok=True)
