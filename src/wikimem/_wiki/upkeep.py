"""Wiring consolidate and lint."""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from wikimem._core.config import FILE
from wikimem._core.errors import ModelUnavailable, explained
from wikimem._core.results import Action, Consolidation, Finding, LintReport
from wikimem._core.values import ChangeSet
from wikimem._jobs.answer.audit import audit
from wikimem._jobs.consolidate.markdown import as_markdown
from wikimem._jobs.consolidate.sweep import Sweep
from wikimem._jobs.ingest.arrivals import unsettled
from wikimem._jobs.ingest.placing import Options
from wikimem._jobs.ingest.run import Ingestion, Job
from wikimem._jobs.ingest.tally import counted
from wikimem._jobs.lint import conflicts
from wikimem._jobs.lint.rules import Linter
from wikimem._models import Model
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.filing import take_in_edits
from wikimem._store.draft.threeway import merge_file
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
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
    vault, progress, searcher = session.vault, session.progress, session.searcher
    model, compiles = None if no_model else session.model(), not no_model or session.model_spec == "builtin"
    run = Ingestion(vault, model, Options(), progress)
    run.sort_out(unsettled(vault))
    if not compiles:
        for job in run.jobs:
            job.report.status, job.report.reason = "waiting", "it waits for a pass with a model"
        run.jobs = []
    [batch] = run.batches(together=True)
    used = vault.usage.used_within(vault.config.unused_days, vault.clock())
    sweeps: list[Sweep] = []

    def plan(model: Model | None) -> ChangeSet:
        sweeps[:] = [_sweep(vault, run, batch, model, used)]
        return finish(sweeps[0].draft, "consolidate", f"Consolidate, {sweeps[0].today}")

    failure = run.report.stopped
    if model and not failure:
        try:
            plan(model)  # without the lock, to get the replies into the cache
        except ModelUnavailable as error:
            failure = explained(error)
    change = vault.apply(lambda: plan(model.offline() if model else None), dry_run=dry_run)
    vault.refresh()
    report = sweeps[0].report
    report.commit, report.diff, report.pages, report.error = change.commit, change.diff, change.pages, failure
    report.audit = audit(vault, searcher, sweeps[0].protected, [*sweeps[0].questions, *vault.usage.questions()])
    if model:
        report.model_calls, report.tokens_in, report.tokens_out = (
            model.usage.calls,
            model.usage.tokens_in,
            model.usage.tokens_out,
        )
    if not change.pages:
        report.changed = []
    return report


def _sweep(vault: Vault, run: Ingestion, batch: list[Job], model: Model | None, used: set[str] | None) -> Sweep:
    draft = Draft(vault, run.report.model if batch or model else "")
    report = Consolidation(draft.now[:10], sources=run.report.sources)
    take_in_edits(draft)
    report.changed += [
        Action("edited", path, "a person's edit or a merge is taken in")
        for path, sheet in draft.sheets.items()
        if sheet.touched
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
    sweep = Sweep(draft, report, model, used)
    sweep.run()
    return sweep


def lint(session: Session, *, fix: bool, dry_run: bool) -> LintReport:
    reports = []
    for each in session.with_scopes():
        with each.fresh() as vault:
            reports.append(_lint(vault, fix, dry_run))
    diffs = [report.diff for report in reports if report.diff is not None]
    commit = next((report.commit for report in reversed(reports) if report.commit), None)
    return LintReport(
        _ordered([f for report in reports for f in report.findings]), commit, "".join(diffs) if diffs else None
    )


def _lint(vault: Vault, fix: bool, dry_run: bool) -> LintReport:
    found = list(Linter(Draft(vault)).findings())
    if not fix:
        return LintReport(_ordered(found))
    if merged := conflicts.unmerged(vault):
        # The merge is the person's to commit.
        clean = {path: data for path, (data, is_clean) in merged.items() if is_clean}
        diff = vault.writer.diff(ChangeSet("lint", "", clean, {})) if dry_run else None
        if not dry_run:
            vault.writer.resolve({path: data for path, (data, _) in merged.items()}, list(clean))
        said = {
            True: "It is merged and staged. Finish with `git commit`.",
            False: "Two people changed the same lines. Settle the markers by hand.",
        }
        return LintReport(
            [Finding(path, 1, "conflict", said[path in clean], fixed=path in clean and not dry_run) for path in merged],
            diff=diff,
        )

    def plan() -> ChangeSet:
        draft = Draft(vault)
        draft.files |= conflicts.committed_conflicts(vault)
        take_in_edits(draft)
        list(Linter(draft).findings())
        draft.reindex = True
        return finish(draft, "lint", "Make safe repairs")

    change = vault.apply(plan, dry_run=dry_run)
    if not change.commit:
        return LintReport(_ordered(found), diff=change.diff)
    vault.refresh()
    record_edits(vault)
    left = list(Linter(Draft(vault)).findings())
    remaining = {(f.file, f.rule, f.message) for f in left}
    fixed = [replace(f, fixed=True) for f in found if (f.file, f.rule, f.message) not in remaining]
    return LintReport(_ordered(fixed + left), change.commit)


def _ordered(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.severity != "error", f.file, f.line))


def merge_driver(base: Path, ours: Path, theirs: Path, path: Path, clock: Callable[[], str]) -> bool:
    """What git calls for a page that both sides changed. The result replaces `ours`. Returns whether it is clean."""
    root = next(folder for folder in path.resolve().parents if (folder / FILE).is_file())
    page = path.resolve().relative_to(root).as_posix()
    vault = Vault(root, clock, Vault(root, clock).layout.scope_of(page))
    vault.refresh(locked=True)
    data, clean = merge_file(vault, page, *(file.read_bytes() for file in (base, ours, theirs)))
    ours.write_bytes(data)
    return clean
