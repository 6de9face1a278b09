"""A run of `ingest` with a model. The stages return values, and the plan for a commit only takes them in."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from wikimem._core.errors import BadReply, BudgetSpent, ModelUnavailable, TasksOpen, WikimemError, explained
from wikimem._core.results import Dropped, Progress
from wikimem._jobs.ingest.compile import reading_hash
from wikimem._jobs.ingest.placing import Options, place
from wikimem._jobs.ingest.run import Ingestion, Job
from wikimem._jobs.ingest.understanding import Case, agree_on_new_pages
from wikimem._jobs.nearest import Finder
from wikimem._jobs.writing import Writing, assignments
from wikimem._models import AGENT, charged_to
from wikimem._stages.cast import Cast
from wikimem._stages.protocols import KnownClaim
from wikimem._store.draft import Draft
from wikimem._store.draft.splitting import split_long_pages
from wikimem._store.vault import Vault

STOPS = (BudgetSpent, ModelUnavailable, TasksOpen)
# This many sources for each parallel call are read before any is judged, so that a server keeps one prompt cached.
_WAVE = 4
# Past this many sources, a run judges them in groups. Their size is fixed, so that no belief depends on `parallel`.
_ONE_BY_ONE, _GROUP = 24, 32
# For estimates: the calls and tokens of all stages, against those of Read alone, and Read's reply against its input.
_CALLS, _TOKENS_IN, _TOKENS_OUT = 5, 4, 0.7


class ModelIngestion(Ingestion):
    def __init__(
        self, vault: Vault, options: Options, progress: Callable[[Progress], None], cast: Cast, finder: Finder
    ) -> None:
        super().__init__(vault, options, progress)
        self.cast, self.finder, self.writing = cast, finder, Writing()
        self.report.model = cast.model.spec
        self.stopped_by: WikimemError | None = None

    def batches(self, *, together: bool = False, writes: bool = True) -> Iterator[list[Job]]:
        """Convert, read, file, judge, write and check. The caller plans and commits each batch that is yielded."""
        if self.options.defer:
            yield from super().batches(together=together)
            return
        jobs = sorted(self.jobs, key=lambda job: job.placed.source.date if job.placed.source else "")
        reader, size = self.cast.models["read"], _GROUP if len(jobs) > _ONE_BY_ONE else 1
        wave = (len(jobs) or 1) if reader.spec == AGENT else size * math.ceil(_WAVE * reader.slots / size)
        batch, draft = list[Job](), Draft(self.vault)
        for done, job in enumerate(jobs):
            if batch and not together and not self.stopped_by:
                yield batch
                self.vault.refresh()
                batch, draft = [], Draft(self.vault)
            if done % wave == 0:
                self._read(draft, jobs[done : done + wave], done)
            if done % size == 0:
                self._file_and_judge(draft, jobs[done : done + size], done)
            if self._is_kept(job):
                batch.append(job)
                if together or self.stopped_by or job is jobs[-1]:  # or else the draft is about to be made anew
                    self.enter(draft, job)
        if writes:
            batch = self._write(draft, batch)
        self._count()
        yield batch

    def _read(self, draft: Draft, wave: list[Job], done: int) -> None:
        jobs = [job for job in wave if job.extracts and not self.cast.needs_no_model(job.arrival.document)]
        reader = None
        with self._calling_for(*jobs):
            reader = self.cast.reader if jobs and not self.stopped_by else None
            if jobs and not reader and not self.stopped_by:
                self.report.notes = [
                    f"{self.report.model} did not pass its exams, so builtin read. See `wikimem doctor`."
                ]
        texts = {job: job.text(draft) for job in jobs if reader}

        def read(job: Job) -> None:
            self.progress(Progress("extracting", done + wave.index(job), len(self.jobs), job.report.source))
            with self._calling_for(job):
                if reader and (not self.stopped_by or isinstance(self.stopped_by, TasksOpen)):
                    job.reading = reader.read(texts[job])

        self.cast.models["read"].each(read, texts)

    def _file_and_judge(self, draft: Draft, group: list[Job], done: int) -> None:
        """Each source is set against the wiki, and against the earlier sources of its group."""
        cases: dict[Job, Case] = {}
        for job in group:
            with self._calling_for(job):
                unfiled = [claim for case in cases.values() for claim in case.claims]
                if case := self._case(draft, job, unfiled):
                    cases[job] = case

        def hold(job: Job) -> None:
            self.progress(Progress("judging", done + group.index(job), len(self.jobs), job.report.source))
            with self._calling_for(job):
                if self.stopped_by and not isinstance(self.stopped_by, TasksOpen):
                    raise self.stopped_by
                cases[job].hold()

        self.cast.models["judge"].each(hold, cases)
        held = [job for job in cases if job.reading]
        with self._calling_for(*held):
            if self.stopped_by and held:  # the group goes on as one, so that it is asked the same again
                raise self.stopped_by
            agree_on_new_pages(draft, self.cast, [cases[job] for job in held])
            for job in held:
                job.reading = cases[job].reading

    def _case(self, draft: Draft, job: Job, unfiled: list[KnownClaim]) -> Case | None:
        if self.stopped_by and job.extracts:
            raise self.stopped_by
        placed = place(draft, job.arrival, job.options)
        if not job.reading or not placed.source:
            return None
        job.report.dropped = len(job.reading.dropped)
        self.report.dropped += [Dropped(job.report.source, text, reason) for text, reason in job.reading.dropped]
        if placed.previous == placed.source and placed.source.reading == reading_hash(job.reading):
            # So a recompile that was stopped goes on where it was.
            job.options, job.extracts = replace(job.options, recompile=False), False
            return None
        return Case(draft, self.cast, self.finder, placed.source, job.text(draft), job.reading, unfiled)

    def _write(self, draft: Draft, batch: list[Job]) -> list[Job]:
        """Each page is written once, with the run's last source, which an agent's open tasks therefore hold back."""
        if self.stopped_by:
            return batch
        split_long_pages(draft)
        marked = (*draft.pages.having("state", "unwritten"), *draft.pages.loaded.values())
        pages = [page for page in dict.fromkeys(marked) if "unwritten" in page.state]
        with self._calling_for():
            if pages and self.cast.writer:
                self.writing.write(self.cast, assignments(draft, pages, self.finder), self.progress)
        if isinstance(self.stopped_by, TasksOpen):
            self.writing = Writing()
            for job in (job for job in batch if job.extracts):
                self._leave_waiting(job, self.stopped_by)
        return batch

    def complete(self, draft: Draft) -> None:
        self.writing.apply(draft)

    @contextmanager
    def _calling_for(self, *jobs: Job) -> Iterator[None]:
        """A bad reply fails these jobs. A model that is down, a spent budget and open tasks stop the run."""
        try:
            with charged_to(jobs[0].usage if jobs else None):
                yield
        except (BadReply, *STOPS) as error:
            if isinstance(error, STOPS):
                self.stopped_by, self.report.stopped = error, explained(error)
            for job in jobs:
                self._leave_waiting(job, error)
        for job in jobs:
            job.report.tokens_in, job.report.tokens_out = job.usage.tokens_in, job.usage.tokens_out

    @staticmethod
    def _leave_waiting(job: Job, error: WikimemError) -> None:
        """The source is queued, so that a plain `ingest` resumes. Finished calls are in the reply cache."""
        job.report.status = "waiting" if isinstance(error, BudgetSpent | TasksOpen) else "failed"
        job.report.reason = explained(error)
        job.extracts, job.reading, job.options = False, None, replace(job.options, defer=True)

    def _is_kept(self, job: Job) -> bool:
        """A file is safe where it is, so a model that never answered leaves the wiki untouched. Typed text is not."""
        is_down = isinstance(self.stopped_by, ModelUnavailable) and not self.cast.model.meter.usage.calls
        return not is_down or job.arrival.is_typed or not job.options.defer

    def _count(self) -> None:
        usage = self.cast.model.meter.usage
        self.report.model_calls, self.report.tokens_in, self.report.tokens_out = (
            usage.calls,
            usage.tokens_in,
            usage.tokens_out,
        )

    def estimate(self) -> None:
        """For a model that has every role. One that only picks sentences costs about a third of that."""
        super().estimate()
        draft, reader = Draft(self.vault), self.cast.reader_if(words_claims=True)
        for job in (job for job in self.jobs if job.extracts and not self.cast.needs_no_model(job.arrival.document)):
            for request in (
                request
                for request in reader.requests(job.text(draft))
                if not self.cast.models["read"].is_cached(request)
            ):
                self.report.model_calls += _CALLS
                job.report.tokens_in += _TOKENS_IN * request.tokens
                job.report.tokens_out += round(_TOKENS_OUT * request.tokens)
        self.report.tokens_in = sum(job.report.tokens_in for job in self.jobs)
        self.report.tokens_out = sum(job.report.tokens_out for job in self.jobs)
