"""Wiring consolidate."""

from collections.abc import Callable
from dataclasses import fields

from wikimem._core.errors import BudgetSpent, TasksOpen, explained
from wikimem._core.results import Action, Consolidation
from wikimem._core.values import ChangeSet
from wikimem._jobs.answer.audit import audit
from wikimem._jobs.consolidate.editing import apply_findings
from wikimem._jobs.consolidate.inspecting import Findings, by_weight, inspect, inspected_hash
from wikimem._jobs.consolidate.markdown import as_markdown
from wikimem._jobs.consolidate.sweep import Sweep
from wikimem._jobs.ingest.arrivals import unsettled
from wikimem._jobs.ingest.placing import Options
from wikimem._jobs.ingest.run import Ingestion, Job
from wikimem._jobs.ingest.tally import counted
from wikimem._jobs.ingest.with_model import STOPS, ModelIngestion
from wikimem._jobs.writing import assignments
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.filing import take_in_edits
from wikimem._store.vault import Vault
from wikimem._wiki.session import Session


def consolidate(session: Session, *, no_model: bool, dry_run: bool) -> Consolidation:
    """The shared part, and then each scope, has a pass of its own. They make one report."""
    passes = []
    for each in session.with_scopes():
        with each.fresh(writing=True):
            passes.append(_one_pass(each, no_model, dry_run))
    report = passes[0]
    for other in passes[1:]:
        for name in (f.name for f in fields(report) if isinstance(getattr(report, f.name), list | int)):
            setattr(report, name, getattr(report, name) + getattr(other, name))
        report.commit, report.error = other.commit or report.commit, report.error or other.error
        report.diff = (report.diff or "") + (other.diff or "") if dry_run else None
    report.markdown = as_markdown(report)
    return report


def _one_pass(session: Session, no_model: bool, dry_run: bool) -> Consolidation:
    vault, cast = session.vault, None if no_model else session.cast()
    run = session.ingestion(Options(), cast)
    run.sort_out(unsettled(vault))
    if no_model and session.model_spec != "builtin":
        for job in run.jobs:
            job.report.status, job.report.reason = "waiting", "it waits for a pass with a model"
        run.jobs = []
    used, findings, sweeps = vault.usage.used_within(vault.config.unused_days, vault.clock()), Findings(), list[Sweep]()
    if isinstance(run, ModelIngestion):
        [batch] = run.batches(together=True, writes=False)
        _edit(run, lambda: _sweep(vault, run, batch, findings, used).draft, findings)
    else:
        batch = next(run.batches(together=True), [])

    def plan() -> ChangeSet:
        sweeps[:] = [_sweep(vault, run, batch, findings, used)]
        return finish(sweeps[0].draft, "consolidate", f"Consolidate, {sweeps[0].today}")

    if isinstance(run, ModelIngestion) and isinstance(run.stopped_by, TasksOpen):
        return Consolidation(vault.clock()[:10], error=run.report.stopped)  # the pass is one commit, once they are done
    change = vault.apply(plan, dry_run=dry_run)
    vault.refresh()
    report = sweeps[0].report
    report.commit, report.diff, report.pages, report.error = (
        change.commit,
        change.diff,
        change.pages,
        run.report.stopped,
    )
    report.audit = audit(vault, session.searcher, sweeps[0].protected, [*sweeps[0].questions, *vault.usage.questions()])
    if cast:
        usage = cast.model.meter.usage
        report.model_calls, report.tokens_in, report.tokens_out = usage.calls, usage.tokens_in, usage.tokens_out
    if not change.pages:
        report.changed = []
    return report


def _edit(run: ModelIngestion, rehearse: Callable[[], Draft], findings: Findings) -> None:
    """An editor's and a writer's work, within the budget. Inspection may take half of it."""
    cast, budget = run.cast, run.vault.config.consolidate_tokens
    if run.stopped_by:
        return
    try:
        cast.model.backend.check()
        editor, writer = cast.editor, cast.writer
        cast.model.meter.budget = cast.model.meter.spent + budget
        if editor:
            inspect(rehearse(), cast.models["judge"], editor, run.finder, budget // 2, findings, run.progress)
        if writer:
            draft = rehearse()
            run.writing.write(cast, assignments(draft, by_weight(draft), run.finder, budget // 2), run.progress)
    except BudgetSpent:
        findings.left = max(findings.left, 1)
    except STOPS as error:
        run.stopped_by, run.report.stopped = error, explained(error)


def _sweep(vault: Vault, run: Ingestion, batch: list[Job], findings: Findings, used: set[str] | None) -> Sweep:
    draft = Draft(vault, run.report.model if batch or isinstance(run, ModelIngestion) else "")
    report = Consolidation(draft.now[:10], sources=run.report.sources)
    take_in_edits(draft)
    report.changed += [
        Action("edited", path, "a person's edit or a merge is taken in")
        for path, page_draft in draft.pages.loaded.items()
        if page_draft.touched
    ]
    entered = [job.report for job in run.fill(draft, batch)] if batch else []
    for source in run.report.sources:
        if source.status in ("failed", "waiting"):
            (report.needs_person if source.status == "failed" else report.held).append(
                Action(source.status, source.source, source.reason)
            )
        elif source in entered:
            report.changed.append(
                Action(source.status, source.source, source.reason or counted(source) or "nothing new")
            )
    sweep = Sweep(draft, report, used)
    apply_findings(sweep, findings)
    sweep.run()
    for page in map(draft.pages.get, findings.pages):
        page.state["inspected"] = inspected_hash(draft, page)
    for page in run.writing.apply(draft) if isinstance(run, ModelIngestion) else ():
        if page.operations:
            sweep.changed("written", page, "it had claims that no sentence stated")
    return sweep
