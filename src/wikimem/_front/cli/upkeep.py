"""The commands about history and health."""

import os
from pathlib import Path
from typing import Annotated

import typer

from wikimem._core.results import Change, Finding
from wikimem._core.text.words import plural
from wikimem._front.cli.app import DryRun, Json, ModelSpec, Scope, app, examples, open_wiki
from wikimem._front.cli.output import note, say, say_change, say_json

_LISTED = 40


@app.command(epilog=examples("log --since 2026-06-01"))
def log(
    context: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Also list the beliefs that changed from this day on.")
    ] = None,
    limit: Annotated[int, typer.Option("-n", "--limit", min=1, help="How many commits, without --since.")] = 20,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Show what changed."""
    result = open_wiki(context, scope).log(since=since, limit=limit)
    if as_json:
        say_json(result)
        return
    for commit in result.commits:
        say(f"{commit.commit[:10]}  {commit.at[:10]}  {commit.summary}  ({commit.model or commit.author})")
    if since:
        say(f"\n{plural(len(result.changes), 'belief')} changed since {since}{':' if result.changes else '.'}", "bold")
    for change in result.changes:
        claim = change.claim
        say(f"  {claim.id}  {change.before or 'new'} -> {change.after or 'removed'}  {claim.subject}: {claim.text}")


@app.command(epilog=examples("status"))
def status(context: typer.Context, scope: Scope = None, as_json: Json = False) -> None:
    """Show the wiki's size, and what is waiting."""
    result = open_wiki(context, scope).status()
    if as_json:
        say_json(result)
        return
    say(f"{result.root}, with the model {result.model}", "bold")
    claims = ", ".join(f"{count:,} {name}" for name, count in result.claims.items())
    say(f"{plural(result.pages, 'page')} from {plural(result.sources, 'source')}. Claims: {claims}.")
    for heading, paths in (("Waiting for `wikimem ingest`", result.waiting), ("Edited by hand", result.edited)):
        if paths:
            say(f"{heading}: {', '.join(paths[:10])}{f' and {len(paths) - 10:,} more' if len(paths) > 10 else ''}")
    if result.to_review:
        say(f"Waiting for `wikimem review`: {plural(result.to_review, 'item')}")
    for problem in result.problems:
        say(f"{problem.file}:{problem.line}: {problem.message}", "red")


@app.command(epilog=examples("doctor"))
def doctor(context: typer.Context, model: ModelSpec = None, scope: Scope = None, as_json: Json = False) -> None:
    """Check git, the pages, the models and the index."""
    checks = open_wiki(context, scope, model=model).doctor()
    if as_json:
        say_json({"checks": checks})
    for check in () if as_json else checks:
        say(
            f"{check.state:8}{check.name}: {check.detail}{f'. {check.hint}' if check.hint else ''}".replace(
                ".. ", ". "
            ),
            {"warning": "yellow", "error": "red"}.get(check.state, ""),
        )
    if any(check.state == "error" for check in checks):
        raise typer.Exit(1)


@app.command(epilog=examples("consolidate --dry-run", "consolidate --no-model --report report.md"))
def consolidate(
    context: typer.Context,
    no_model: Annotated[bool, typer.Option("--no-model", help="Call no LLM: do only what needs none.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the report as markdown.")] = False,
    report_file: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Also write the markdown report here.")
    ] = None,
    dry_run: DryRun = False,
    model: ModelSpec = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Make one pass of upkeep, in one commit.

    It compiles waiting sources, then protects, promotes, decays, audits and merges.
    """
    from wikimem._jobs.consolidate.markdown import sections

    report = open_wiki(context, scope, model=model).consolidate(no_model=no_model, dry_run=dry_run)
    if report_file:
        report_file.write_text(report.markdown, encoding="utf-8")
    if as_json:
        say_json(report)
    elif markdown:
        say(report.markdown)
    else:
        tell = note if dry_run else say
        for heading, actions in sections(report):
            tell(f"{heading} ({len(actions)})")
            for action in actions[:_LISTED]:
                what = f"{action.kind} {action.page}".strip()
                tell(f"  {what}: {action.detail}" + (f" [{action.id}]" if action.id else ""))
            if len(actions) > _LISTED:
                tell(f"  and {len(actions) - _LISTED:,} more, which --json lists")
        say_change(Change("Consolidated", report.pages, report.commit, report.diff), False)
    if report.error:
        note(f"Error: {report.error}")
    if report.error or any(source.status == "failed" for source in report.sources):
        raise typer.Exit(1)


@app.command(epilog=examples("lint --fix"))
def lint(
    context: typer.Context,
    fix: Annotated[bool, typer.Option("--fix", help="Make the safe repairs.")] = False,
    dry_run: DryRun = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Find broken links, missing quotes and more.

    Errors give exit 1.
    """
    wiki = open_wiki(context, scope)
    report = wiki.lint(fix=fix, dry_run=dry_run)
    left = [finding for finding in report.findings if not finding.fixed]
    errors = sum(finding.severity == "error" for finding in left)
    if as_json:
        say_json(report)
    elif report.diff is not None:
        say(report.diff or "Nothing would change.\n", end="")
    else:
        for f in report.findings:
            if os.environ.get("GITHUB_ACTIONS") == "true" and not f.fixed:
                say(_annotation(f, wiki.root))
            else:
                say(
                    f"{f.file}:{f.line}: {'fixed' if f.fixed else f.severity}: {f.message} [{f.rule}]",
                    "red" if f in left and f.severity == "error" else "",
                )
        say(f"{plural(errors, 'error')}, {plural(len(left) - errors, 'warning')}.")
    if errors:
        raise typer.Exit(1)


def _annotation(finding: Finding, root: Path) -> str:
    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in text)

    top = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    file = (root / finding.file).relative_to(top if root.is_relative_to(top) else root).as_posix()
    place, message = escaped(file, "%\r\n:,"), escaped(finding.message, "%\r\n")
    return f"::{finding.severity} file={place},line={finding.line},title={finding.rule}::{message}"


@app.command(hidden=True)
def merge_driver(base: Path, ours: Path, theirs: Path, path: Path) -> None:
    """Called by git to merge a page."""
    from wikimem._wiki import linting
    from wikimem._wiki.session import clock

    raise typer.Exit(0 if linting.merge_driver(base, ours, theirs, path, clock) else 1)
