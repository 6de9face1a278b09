"""One run of `ingest`: which sources need work, the model calls for them, and a plan for each commit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from wikimem._core.errors import WikimemError, explained
from wikimem._core.markup import escape_inline
from wikimem._core.results import IngestReport, Progress, SourceReport
from wikimem._core.values import ChangeSet, hold_key
from wikimem._jobs.ingest import tally
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._jobs.ingest.compile import already_read, enter, source_text
from wikimem._jobs.ingest.pictures import keep_pictures, without_embedded
from wikimem._jobs.ingest.placing import Options, Placement, place
from wikimem._jobs.ingest.screening import screened, secrets_in
from wikimem._models import Usage
from wikimem._stages.builtin.extract import BuiltinReader
from wikimem._stages.protocols import Reading, SourceText
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.finish import touch_successions
from wikimem._store.draft.splitting import split_long_pages
from wikimem._store.history import HOLD, MODEL, SOURCE
from wikimem._store.vault import Vault
from wikimem._store.writer import ignored_error

# Past this many sources, a run with no model commits them in groups.
_ONE_BY_ONE, _GROUP = 50, 250


@dataclass(eq=False)
class Job:
    arrival: Arrival
    report: SourceReport
    extracts: bool
    options: Options
    placed: Placement  # when the run began
    usage: Usage = field(default_factory=Usage)
    reading: Reading | None = None  # a model's; with none, builtin reads when the job is planned
    lost_pictures: list[str] = field(default_factory=list)

    @property
    def passed_over(self) -> str:
        """What of the file has not arrived."""
        unread = self.arrival.document.header.get("unread", "") if self.extracts and self.arrival.is_converted else ""
        problems = [unread, *(f"the picture {link} cannot be kept" for link in self.lost_pictures)]
        return "; ".join(filter(None, problems))

    def text(self, draft: Draft) -> SourceText:
        """For a model, which is shown only what is new in a revision."""
        previous = self.placed.previous if self.placed.status == "revised" else None
        known = already_read(draft, self.arrival, previous) if previous else frozenset()
        return source_text(draft, self.arrival, self.placed, known)


class Ingestion:
    """A run with builtin. It writes nothing: whoever commits a batch calls `plan` for it, under the lock."""

    def __init__(self, vault: Vault, options: Options, progress: Callable[[Progress], None]) -> None:
        self.vault, self.options, self.progress = vault, options, progress
        self.report = IngestReport("builtin")
        self.jobs: list[Job] = []
        self.effects: list[tally.Effect] = []

    def sort_out(self, arrivals: Sequence[Arrival]) -> None:
        """Reports the sources that need nothing, and makes a job of each other one."""
        draft = Draft(self.vault)
        seen: set[str] = set()
        arrivals = without_embedded(arrivals)
        for done, arrival in enumerate(arrivals):
            self.progress(Progress("reading", done, len(arrivals), arrival.label))
            report = SourceReport(arrival.label, "failed")
            self.report.sources.append(report)
            try:
                placed = place(draft, arrival, self.options)
                is_new = placed.source and not (placed.previous and placed.previous.version == arrival.version)
                if is_new and (clean := screened(draft, arrival, self.options.secrets)) is not arrival:
                    arrival, placed = clean, place(draft, clean, self.options)
            except WikimemError as error:
                report.reason = explained(error)
                continue
            report.source, report.status, report.reason = placed.path, placed.status, placed.reason
            if placed.source and str(arrival.file or arrival.places[0]) not in seen:
                seen.add(str(arrival.file or arrival.places[0]))
                self.jobs.append(Job(arrival, report, placed.needs_extraction, self.options, placed))
            if len(arrivals) > 4 * _GROUP:
                arrival.release()
        self._leave_out_ignored()
        if sum(job.extracts or self.options.defer for job in self.jobs) > 1:
            for job in self.jobs:
                job.options = replace(job.options, bulk=True)

    def _leave_out_ignored(self) -> None:
        """One file that git would not commit must not stop the others."""
        ignored = set(self.vault.writer.ignored(job.placed.path for job in self.jobs)) if self.jobs else set()
        for job in (job for job in self.jobs if job.placed.path in ignored):
            is_failure = job.arrival.named or len(ignored) == len(self.jobs)
            job.report.status = "failed" if is_failure else "skipped"
            job.report.reason = explained(ignored_error(job.placed.path))
        self.jobs = [job for job in self.jobs if job.placed.path not in ignored]

    def estimate(self) -> None:
        self.report.estimate = True
        for job in self.jobs:
            job.report.status, job.report.reason = "waiting", "not compiled: this is an estimate"

    def batches(self, *, together: bool = False) -> Iterator[list[Job]]:
        """The jobs for each commit, with every model call that they need already made."""
        size = (len(self.jobs) or 1) if together else 1 if len(self.jobs) <= _ONE_BY_ONE else _GROUP
        for start in range(0, len(self.jobs), size):
            self.progress(Progress("compiling", start, len(self.jobs), self.jobs[start].report.source))
            yield (batch := self.jobs[start : start + size])
            for job in batch:
                job.arrival.release()

    def plan(self, batch: list[Job]) -> ChangeSet:
        draft = Draft(self.vault, self.report.model)
        entered = self.fill(draft, batch)
        self.complete(draft)
        verb = "Queue" if all(job.options.defer for job in entered) else "Ingest"
        what = entered[0].report.source if len(entered) == 1 else f"{len(entered)} sources"
        return finish(draft, "ingest", f"{verb} {what}" if entered else "Write pages")

    def complete(self, draft: Draft) -> None:
        """Puts in what has been written for the pages. builtin writes nothing."""

    def enter(self, draft: Draft, job: Job) -> str:
        """Puts the job into the draft, with no model call. Returns its source's id, or "" if nothing was to do."""
        placed = place(draft, job.arrival, job.options)
        job.report.source = placed.path
        if job.options.defer == self.options.defer:
            job.report.status, job.report.reason = placed.status, placed.reason
        if not placed.source:
            return ""
        if job.options.secrets == "allow" and (keys := tuple(secrets_in(draft, job.arrival))):
            draft.journal.decide("allow", keys, f"what looks like a secret in {escape_inline(placed.path)}")
        reading = job.reading or Reading()
        if placed.needs_extraction and not job.reading:
            reading = BuiltinReader(draft.schema).read(source_text(draft, job.arrival, placed))
        kept, job.lost_pictures = keep_pictures(draft, job.arrival, placed.path)
        source = placed.source._replace(pictures=tuple(sorted({*placed.source.pictures, *kept})))
        enter(draft, job.arrival, replace(placed, source=source), reading)
        if placed.needs_extraction:
            job.arrival.keep_for_the_index()
        return source.id

    def fill(self, draft: Draft, batch: list[Job]) -> list[Job]:
        """Enters the batch, and completes the reports of the jobs that it returns."""
        entered = {job: id for job in batch if (id := self.enter(draft, job))}
        touch_successions(draft)
        split_long_pages(draft)
        self.effects = list(tally.effects(draft))
        by_source = defaultdict(list)
        for effect in self.effects:
            by_source[effect.source].append(effect)
        for job, id in entered.items():
            source, report = draft.sources.get(id), job.report
            report.added = report.confirmed = report.superseded = report.disputed = 0
            tally.count(report, by_source[id])
            if job.extracts and not source.fed:
                report.reason = "it yields no claim, and is searchable all the same"
            if job.passed_over:
                report.reason = f"in part: {job.passed_over}"
            for path, error in draft.pages.blocked.items():
                report.status, report.reason = (
                    "failed",
                    f"{error} Claims for {path} wait on {source.page}. {error.hint}",
                )
            if job.extracts and source.dated == "unknown" and source.path not in self.report.undated:
                self.report.undated.append(source.path)
            draft.journal.log.append(tally.log_entry(draft.layout, report, source.page, by_source[id]))
            draft.journal.trailers += [(SOURCE, source.path), (HOLD, hold_key(source.path, job.arrival.version))]
        draft.journal.trailers.insert(0, (MODEL, self.report.model))
        return list(entered)
