"""One run of `ingest`: which sources need work, the model calls for them, and a plan for each commit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from wikimem._core.errors import BadReply, BudgetSpent, ModelUnavailable, WikimemError, explained
from wikimem._core.markup import escape_inline
from wikimem._core.results import Dropped, IngestReport, Progress, SourceReport
from wikimem._core.values import ChangeSet, hold_key
from wikimem._jobs.ingest import tally
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._jobs.ingest.compile import earlier_quotes, enter
from wikimem._jobs.ingest.judge import Judge
from wikimem._jobs.ingest.placing import Options, place
from wikimem._jobs.ingest.propose import (
    Chunk,
    Reading,
    checked_proposals,
    chunks_of,
    expected_reply_tokens,
    read_chunk,
    request_for,
)
from wikimem._jobs.ingest.screening import screened, secrets_in
from wikimem._jobs.ingest.summaries import basis, summarise
from wikimem._models import Model, Usage
from wikimem._stages.builtin.ground import Proposals
from wikimem._store.draft import Draft, finish
from wikimem._store.history import HOLD, MODEL, SOURCE
from wikimem._store.vault import Vault

# Past this many sources, a run with no model commits them in groups.
_ONE_BY_ONE, _GROUP = 50, 250
# A summary's usual cost, and the pages that a source usually touches. Only for estimates.
_SUMMARY_IN, _SUMMARY_OUT, _PAGES_A_SOURCE = 350, 80, 1.5


@dataclass(eq=False)
class Job:
    arrival: Arrival
    report: SourceReport
    extracts: bool
    options: Options
    usage: Usage = field(default_factory=Usage)
    readings: list[Future[list[Reading]]] = field(default_factory=list)
    proposals: Proposals | None = None
    known: frozenset[str] = frozenset()  # the sentences of the version before


class Ingestion:
    """Writes nothing. Whoever commits a batch calls `plan` for it, under the lock."""

    def __init__(
        self, vault: Vault, model: Model | None, options: Options, progress: Callable[[Progress], None]
    ) -> None:
        self.vault, self.model, self.options, self.progress = vault, model, options, progress
        self.report = IngestReport(model.spec if model else "builtin")
        self.jobs: list[Job] = []
        self.effects: list[tally.Effect] = []
        self._judge = Judge(model) if model else None
        self._summarising = False
        self._chunks = self._chunks_done = 0
        self._stopped_by = WikimemError("The run was stopped.")

    def sort_out(self, arrivals: Sequence[Arrival]) -> None:
        """Reports the sources that need nothing, and makes a job of each other one."""
        draft = Draft(self.vault)
        seen: set[str] = set()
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
                self.jobs.append(Job(arrival, report, placed.needs_extraction, self.options))
                if self.model and placed.status == "revised" and placed.previous:
                    self.jobs[-1].known = earlier_quotes(self.vault, placed.previous)
            if len(arrivals) > 4 * _GROUP:
                arrival.release()
        if sum(job.extracts or self.options.defer for job in self.jobs) > 1:
            for job in self.jobs:
                job.options = replace(job.options, bulk=True)

    def chunks(self, job: Job) -> list[Chunk]:
        return chunks_of(job.arrival.document, self.vault.config.context_tokens, job.known)

    def estimate(self) -> None:
        self.report.estimate = True
        for job in self.jobs:
            job.report.status, job.report.reason = "waiting", "not compiled: this is an estimate"
            if self.model and job.extracts:
                for chunk in self.chunks(job):
                    request = request_for(chunk, self.vault.schema)
                    if not self.model.is_cached(request):
                        self.report.model_calls += 1
                        job.report.tokens_in += request.tokens * 7 // 8
                        job.report.tokens_out += expected_reply_tokens(chunk)
        summaries = round(_PAGES_A_SOURCE * sum(job.extracts for job in self.jobs)) if self.model else 0
        self.report.model_calls += summaries
        self.report.tokens_in = sum(job.report.tokens_in for job in self.jobs) + summaries * _SUMMARY_IN
        self.report.tokens_out = sum(job.report.tokens_out for job in self.jobs) + summaries * _SUMMARY_OUT

    def batches(self, *, together: bool = False) -> Iterator[list[Job]]:
        """The jobs for each commit, with every model call that they need already made."""
        size = (
            len(self.jobs)
            if together
            else 1
            if (self.model and not self.options.defer) or len(self.jobs) <= _ONE_BY_ONE
            else _GROUP
        )
        pool = ThreadPoolExecutor(self.vault.config.parallel)
        try:
            self._start(pool)
            # With nothing to compile, there may still be summaries that a stopped run left unwritten.
            for start in range(0, len(self.jobs) or 1, size or 1):
                batch = [job for job in self.jobs[start : start + size] if self._collect(job)]
                if batch and not self.model:
                    self.progress(Progress("compiling", start, len(self.jobs), self.jobs[start].report.source))
                self._summarising = start + size >= len(self.jobs)
                self._rehearse(batch)
                yield batch
                for job in batch:
                    job.arrival.release()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            if self.model:
                usage = self.model.usage
                self.report.model_calls, self.report.tokens_in, self.report.tokens_out = (
                    usage.calls,
                    usage.tokens_in,
                    usage.tokens_out,
                )

    def _start(self, pool: ThreadPoolExecutor) -> None:
        for job in self.jobs:
            if self.model and job.extracts:
                chunks = self.chunks(job)
                job.readings = [
                    pool.submit(read_chunk, chunk, self.vault.schema, self.model, job.usage) for chunk in chunks
                ]
        self._chunks = sum(len(job.readings) for job in self.jobs)

    def _collect(self, job: Job) -> bool:
        """Waits for the job's replies. Returns whether there is something to commit for it."""
        if not self._judge or not job.extracts:
            return True
        try:
            readings = []
            for future in job.readings:
                self.progress(Progress("extracting", self._chunks_done, self._chunks, job.report.source))
                if future.cancelled():
                    raise self._stopped_by
                readings += future.result()
                self._chunks_done += 1
            job.proposals = checked_proposals(job.arrival.document, readings, self.vault.schema, self._judge.passed)
        except (BadReply, BudgetSpent, ModelUnavailable) as error:
            return self._leave_waiting(job, error)
        finally:
            job.report.tokens_in, job.report.tokens_out = job.usage.tokens_in, job.usage.tokens_out
        job.report.dropped = len(job.proposals.dropped)
        self.report.dropped += [Dropped(job.report.source, text, reason) for text, reason in job.proposals.dropped]
        return True

    def _leave_waiting(self, job: Job, error: WikimemError) -> bool:
        """The source is queued, so that a plain `ingest` resumes. Finished calls are in the reply cache."""
        if not isinstance(error, BadReply):
            self._stop(error)
        job.report.status = "waiting" if isinstance(error, BudgetSpent) else "failed"
        job.report.reason = explained(error)
        job.extracts, job.options = False, replace(job.options, defer=True)
        # A file is safe where it is, so a model that never answered leaves the wiki untouched. Typed text is not.
        answered = self.model is not None and self.model.usage.calls > 0
        return job.arrival.is_typed or answered or not isinstance(error, ModelUnavailable)

    def _stop(self, error: WikimemError) -> None:
        self._stopped_by = error
        self.report.stopped = explained(error)
        for job in self.jobs:
            for future in job.readings:
                future.cancel()

    def _rehearse(self, batch: list[Job]) -> None:
        """Plans once without the lock, only to get the verdicts and summaries into the reply cache."""
        if self.model and not self.report.stopped and not self.options.defer:
            self.vault.refresh()
            try:
                self._fill(Draft(self.vault, self.model.spec), batch, self.model)
            except (BudgetSpent, ModelUnavailable) as error:
                self._stop(error)

    def plan(self, batch: list[Job]) -> ChangeSet:
        draft = Draft(self.vault, self.report.model)
        entered = self.fill(draft, batch)
        verb = "Queue" if all(job.options.defer for job in entered) else "Ingest"
        what = entered[0].report.source if len(entered) == 1 else f"{len(entered)} sources"
        return finish(draft, "ingest", f"{verb} {what}" if entered else "Write summaries")

    def fill(self, draft: Draft, batch: list[Job]) -> list[Job]:
        """Enters the batch, with no model call, and completes the reports of the jobs that it returns."""
        entered = self._fill(draft, batch, self.model.offline() if self.model else None)
        self.effects = list(tally.effects(draft))
        by_source = defaultdict(list)
        for effect in self.effects:
            by_source[effect.source].append(effect)
        for job, id in entered.items():
            source, report = draft.source(id), job.report
            report.added = report.confirmed = report.superseded = report.disputed = 0
            tally.count(report, by_source[id])
            if job.extracts and not source.fed:
                report.reason = "it yields no claim, and is searchable all the same"
            for path, error in draft.blocked.items():
                report.status, report.reason = (
                    "failed",
                    f"{error} Claims for {path} wait on {source.page}. {error.hint}",
                )
            if job.extracts and source.dated == "unknown" and source.path not in self.report.undated:
                self.report.undated.append(source.path)
            draft.log.append(tally.log_entry(draft.layout, report, source.page, by_source[id]))
            draft.trailers += [(SOURCE, source.path), (HOLD, hold_key(source.path, job.arrival.version))]
        draft.trailers.insert(0, (MODEL, self.report.model))
        return list(entered)

    def _fill(self, draft: Draft, batch: list[Job], model: Model | None) -> dict[Job, str]:
        entered = {}
        judge = Judge(model) if model else None
        for job in batch:
            placed = place(draft, job.arrival, job.options)
            job.report.source = placed.path
            if job.options.defer == self.options.defer:
                job.report.status, job.report.reason = placed.status, placed.reason
            if placed.source:
                if job.options.secrets == "allow" and (keys := tuple(secrets_in(draft, job.arrival))):
                    draft.decide("allow", keys, f"what looks like a secret in {escape_inline(placed.path)}")
                enter(draft, job.arrival, placed, job.proposals, judge)
                entered[job] = placed.source.id
        if model and not self.options.defer:
            self._summaries(draft, model)
        return entered

    def _summaries(self, draft: Draft, model: Model) -> None:
        """Pages are marked as they change, and summarised once, with the run's last source."""
        for sheet in list(draft.sheets.values()):
            if sheet.touched and "subject" in sheet.book and basis(draft, sheet) not in ("", sheet.book.get("basis")):
                sheet.book["unsummarised"] = "true"
        if self._summarising:
            draft.having("state", "unsummarised")
            due = [sheet for sheet in draft.sheets.values() if "unsummarised" in sheet.book]
            for done, sheet in enumerate(due):
                if model.is_live:
                    self.progress(Progress("summarising", done, len(due), sheet.path))
                summarise(draft, sheet, model)
