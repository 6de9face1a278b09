"""Wiring lint, and the merge driver."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from wikimem._core.config import FILE
from wikimem._core.results import Finding, LintReport
from wikimem._core.values import ChangeSet
from wikimem._jobs.lint import conflicts
from wikimem._jobs.lint.rules import Linter
from wikimem._stages.builtin import English
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.filing import take_in_edits
from wikimem._store.merging import merge_file
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session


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
    shared = Vault(root, clock, English())
    vault = shared.in_scope(shared.layout.scope_of(page))
    data, clean = merge_file(vault, page, *(file.read_bytes() for file in (base, ours, theirs)))
    ours.write_bytes(data)
    return clean
