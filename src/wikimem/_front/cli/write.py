"""The commands that add to a wiki: init, ingest, remember and import."""

import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from wikimem._core.results import IngestReport, SourceReport
from wikimem._core.text.words import plural
from wikimem._front.cli.app import Agent, Date, DryRun, Json, ModelSpec, Scope, Secrets, app, examples, open_wiki
from wikimem._front.cli.output import note, say, say_json, shorten
from wikimem._wiki import Wiki

_LISTED = 40
_BUILTIN = (
    "builtin stores, searches and quotes, but it does not understand: it misses most changes in ordinary notes,\n"
    "writes lists and no articles, and knows only English."
)
_COUNTS = ("added", "confirmed", "superseded", "disputed", "dropped")


@app.command(
    epilog=examples("init notes --model ollama:qwen3:8b", "init . --preset code --wiki-folder docs/wiki --github")
)
def init(
    context: typer.Context,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None,
    preset: Annotated[str, typer.Option(help="team, research or code.")] = "team",
    model: Annotated[str | None, typer.Option(metavar="SPEC", help="The model to write to the config.")] = None,
    github: Annotated[bool, typer.Option("--github", help="Add a workflow that consolidates nightly.")] = False,
    wiki_folder: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where the pages go. In a vault of notes it is '.'.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a wiki, in a new or an existing git repository."""
    wiki = Wiki.init(
        folder or context.obj.folder or ".",
        preset=preset,
        model=model or context.obj.model,
        github=github,
        wiki_folder=wiki_folder,
    )
    from wikimem._models.discovery import hosted_models

    suggestions = list(hosted_models()) if wiki.model == "builtin" or wiki.model.startswith("ollama:") else []
    if as_json:
        say_json({"root": str(wiki.root), "model": wiki.model, "suggestions": [s._asdict() for s in suggestions]})
        return
    model = "builtin, which calls no LLM" if wiki.model == "builtin" else wiki.model
    say(f"The wiki at {wiki.root} is ready. Its model is {model}.")
    if github:
        say("The nightly workflow is in .github/workflows/. It needs the repository variable WIKIMEM_INSTALL.")
    if wiki.model == "builtin":
        say(_BUILTIN, "yellow")
    if suggestions:
        say("Nothing leaves this machine unless you pick a hosted model, which is then sent your sources. To do so:")
    elif wiki.model == "builtin":
        say("To add a model, run `wikimem init --model SPEC` there. `wikimem --help` lists the forms of SPEC.")
    for number, (spec, reason) in enumerate(suggestions):
        say(
            f"  wikimem init {shlex.quote(str(wiki.root))} --model {spec}   # {'' if number else 'suggested: '}{reason}"
        )
    say("Next: `wikimem ingest FILE_OR_FOLDER` in that folder. SCHEMA.md holds its rules.")


@app.command(
    epilog=examples("ingest meetings/ report.pdf", "ingest papers/ --estimate", "ingest - --date 2026-06-09 < note.txt")
)
def ingest(
    context: typer.Context,
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH|URL|-]...")] = None,
    date: Date = None,
    trust: Annotated[str | None, typer.Option(metavar="LEVEL", help="low, normal or high.")] = None,
    defer: Annotated[bool, typer.Option("--defer", help="Only queue the sources.")] = False,
    review: Annotated[bool, typer.Option("--review", help="Put the changes on a branch.")] = False,
    recompile: Annotated[bool, typer.Option("--recompile", help="Compile unchanged sources again.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what it would cost.")] = False,
    max_tokens: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Stop, resumably, within this budget.")
    ] = None,
    dry_run: DryRun = False,
    secrets: Secrets = "refuse",
    agent: Agent = None,
    model: ModelSpec = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Compile files, folders, URLs or stdin.

    With no path, it takes whatever is new or changed in raw/.
    """
    wiki, named = open_wiki(context, scope, agent, model=model), paths or []
    text = sys.stdin.buffer.read() if "-" in named else None
    report = wiki.ingest(
        [path for path in named if path != "-"], text=text, date=date, trust=trust, defer=defer, review=review,
        recompile=recompile, estimate=estimate, max_tokens=max_tokens, secrets=secrets, dry_run=dry_run,
    )  # fmt: skip
    _report(report, as_json)


@app.command(epilog=examples('remember "Priya Nair leads Atlas."', 'remember "I prefer tea." --scope user/alice'))
def remember(
    context: typer.Context,
    text: str,
    subject: Annotated[str | None, typer.Option(help="With --attribute and --value, no model is needed.")] = None,
    attribute: Annotated[str | None, typer.Option(help="Such as lead.")] = None,
    value: Annotated[str | None, typer.Option(help="Such as Priya Nair.")] = None,
    date: Date = None,
    dry_run: DryRun = False,
    secrets: Secrets = "refuse",
    agent: Agent = None,
    model: ModelSpec = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Store a piece of text as a source, and compile it."""
    _report(
        open_wiki(context, scope, agent, model=model).remember(
            text, subject=subject, attribute=attribute, value=value, date=date, secrets=secrets, dry_run=dry_run
        ),
        as_json,
    )


@app.command("import", epilog=examples("import memory.jsonl", "import assistant.af --scope agent/research"))
def import_(
    context: typer.Context,
    file: Path,
    dry_run: DryRun = False,
    secrets: Secrets = "refuse",
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Take in an export of wikimem, Mem0, Letta or MCP memory."""
    _report(open_wiki(context, scope).import_(file, secrets=secrets, dry_run=dry_run), as_json)


def _report(report: IngestReport, as_json: bool) -> None:
    failed = [source for source in report.sources if source.status == "failed"]
    if as_json:
        say_json(report)
    elif report.diff is not None:
        say(report.diff or "Nothing would change.\n", end="")
    else:
        _summary(report)
    reasons = [
        s.reason if s.source in s.reason or s.reason == report.stopped else f"{s.source}: {s.reason}" for s in failed
    ]
    for reason in dict.fromkeys(filter(None, [*reasons, report.stopped])):
        note(reason if reason == report.stopped and not failed and report.sources else f"Error: {reason}")
    if failed or report.stopped:
        raise typer.Exit(1)


def _counts(sources: list[SourceReport]) -> str:
    return ", ".join(
        f"{total:,} {name}"
        for name in _COUNTS
        if (total := sum(getattr(s, name) for s in sources)) or name != "disputed"
    )


def _summary(report: IngestReport) -> None:
    for source in _listed(report.sources):
        say(_source_line(source, report), "red" if source.status == "failed" else "")
    for dropped in report.dropped[:5]:
        say(f"dropped   {shorten(dropped.text, 80)} ({dropped.reason})", "dim")
    _say_totals(report.sources)
    for remark in report.notes:
        say(remark, "yellow")
    if report.undated:
        names = ", ".join(report.undated[:10]) + (" and more" if len(report.undated) > 10 else "")
        say(f"Undated, so they supersede nothing: {names}. `ingest FILE --date D` dates one.", "yellow")
    say(_cost_line(report))
    if report.branch:
        say(f"\n{report.description}\nRead it with `git diff HEAD...{report.branch}`.")
        say(f"Then run `wikimem review accept {report.branch}`, or `reject`.")


def _listed(sources: list[SourceReport]) -> list[SourceReport]:
    """The sources that get a line each. Of many, only those that failed or were skipped do."""
    if len(sources) <= _LISTED:
        return sources
    return [source for source in sources if source.status in ("failed", "skipped")][:_LISTED]


def _source_line(source: SourceReport, report: IngestReport) -> str:
    parts = [_counts([source])] if source.status in ("compiled", "revised", "proposed") else []
    parts += [f"{source.tokens_in:,} tokens in, {source.tokens_out:,} out"] if source.tokens_in else []
    parts += [source.reason] if source.reason not in ("", report.stopped) and source.status != "failed" else []
    return f"{source.status:9} {source.source}{': ' if parts else ''}{'; '.join(parts)}"


def _say_totals(sources: list[SourceReport]) -> None:
    if len(sources) != 1:
        statuses = ", ".join(f"{count:,} {status}" for status, count in Counter(s.status for s in sources).items())
        say(f"{plural(len(sources), 'source')}: {statuses}." if sources else "Nothing is new or changed in raw/.")
    if pages := sorted({page for source in sources for page in source.pages}):
        say(f"Claims: {_counts(sources)}; on {', '.join(pages) if len(pages) <= 4 else plural(len(pages), 'page')}.")


def _cost_line(report: IngestReport) -> str:
    if report.model == "builtin":
        return "Model: builtin, which calls no LLM; 0 tokens."
    cost = f"{plural(report.model_calls, 'call')}, {report.tokens_in:,} tokens in and {report.tokens_out:,} out"
    return f"Model: {report.model}, {'about ' * report.estimate}{cost}."
