"""The commands that correct a wiki: retract, merge, review, undo and erase."""

import sys
from typing import Annotated

import typer

from wikimem._core.errors import UsageError, WikimemError
from wikimem._core.results import Erasure, ReviewItem
from wikimem._core.text.words import plural
from wikimem._front.cli.app import DryRun, Json, Scope, app, examples, open_wiki
from wikimem._front.cli.output import say, say_change, say_claim, say_json, say_quotes
from wikimem._wiki import Wiki


@app.command(epilog=examples("retract raw/rumours.md"))
def retract(
    context: typer.Context, source: str, dry_run: DryRun = False, scope: Scope = None, as_json: Json = False
) -> None:
    """Take a source's evidence off every page."""
    say_change(open_wiki(context, scope).retract(source, dry_run=dry_run), as_json)


@app.command(epilog=examples('merge "Atlas project" "Project Atlas"'))
def merge(
    context: typer.Context, page: str, into: str, dry_run: DryRun = False, scope: Scope = None, as_json: Json = False
) -> None:
    """Move the claims of one page into another. Links keep working."""
    say_change(open_wiki(context, scope).merge(page, into, dry_run=dry_run), as_json)


@app.command(epilog=examples("undo --dry-run", "undo 3f9c2ab"))
def undo(
    context: typer.Context,
    commit: Annotated[str | None, typer.Argument(metavar="[COMMIT]")] = None,
    dry_run: DryRun = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Take back your latest change, or the one named, as a new commit."""
    say_change(open_wiki(context, scope).undo(commit, dry_run=dry_run), as_json)


@app.command(epilog=examples("review", "review accept k3f9x2ab"))
def review(
    context: typer.Context,
    verdict: Annotated[str | None, typer.Argument(metavar="[accept|reject]")] = None,
    id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    dry_run: DryRun = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Decide disputes, unsure pairs, merges and branches."""
    if verdict and (verdict not in ("accept", "reject") or not id):
        raise UsageError(
            "A decision is `review accept ID` or `review reject ID`.", hint="`wikimem review` lists the ids."
        )
    wiki = open_wiki(context, scope)
    if id:
        say_change((wiki.accept if verdict == "accept" else wiki.reject)(id, dry_run=dry_run), as_json)
    elif as_json:
        say_json({"items": wiki.review()})
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _interactively(wiki, dry_run)
    else:
        items = wiki.review()
        for item in items:
            _show(item)
        say("Decide with `wikimem review accept ID` or `reject ID`." if items else "Nothing to review.")


def _show(item: ReviewItem) -> None:
    say(f"{item.id}  {item.kind}  {item.summary}", "bold")
    for claim in item.claims:
        say_claim(claim)
        say_quotes(claim.evidence[-2:], "    ")
    say(f"  accept: {item.accept}; reject: {item.reject}\n")


def _interactively(wiki: Wiki, dry_run: bool) -> None:
    seen: set[str] = set()
    # One decision can settle several items, so the list is read again after each.
    while item := next((item for item in wiki.review() if item.id not in seen), None):
        seen.add(item.id)
        _show(item)
        choice = typer.prompt("[a]ccept, [r]eject, [s]kip or [q]uit", default="s").strip().lower()[:1]
        if choice == "q":
            return
        if choice in ("a", "r"):
            say_change((wiki.accept if choice == "a" else wiki.reject)(item.id, dry_run=dry_run), False)
    say("Nothing more to review." if seen else "Nothing to review.")


@app.command(epilog=examples("erase raw/medical.md", "erase --scope user/alice --yes"))
def erase(
    context: typer.Context,
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the preview.")] = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Remove a source or a scope, from git history too.

    It shows a preview and asks first. It cannot be undone.
    """
    wiki = open_wiki(context, scope)
    result = wiki.erase(source, yes=yes and not dry_run)
    say_json(result) if as_json else _show_erasure(result)
    if not result.erased and not dry_run:
        if as_json or not sys.stdin.isatty() or not typer.confirm("Erase it, and rewrite history?"):
            raise WikimemError("Nothing is erased.", hint="Give --yes to go ahead.")
        result = wiki.erase(source, yes=True)
    if result.erased and not as_json:
        _show_next_steps(result)
    if result.erased and result.left:
        hint = "Take it out of those files by hand, and out of their history with `git filter-repo --replace-text`."
        raise WikimemError(f"Some of its text is still in {', '.join(result.left)}.", hint=hint)


def _show_next_steps(result: Erasure) -> None:
    if not result.left:
        say("Erased from the pages, the caches and this repository's history.", "bold")
    if result.commands:
        say("\n  ".join(["The remotes still have it. To overwrite each of their branches, run:", *result.commands]))
        say("Then ask their host to purge old objects and pull requests.")
    for remote in result.unreachable:
        say(f"{remote} did not answer, so it may have other branches. List them with git ls-remote, and delete those.")
    say("Every other clone, backup and export still has it. Delete those and clone afresh: a pull brings it back.")


def _show_erasure(result: Erasure) -> None:
    for heading, paths in (
        ("Files that go", result.removed),
        ("Files that are rewritten", result.pages),
        ("Files that stay, since another source says the same", [p for p in result.mentions if p not in result.left]),
        ("Files of yours that quote it, and are not changed", [p for p in result.mentions if p in result.left]),
    ):
        if paths:
            say("\n  ".join([f"{heading}:", *paths]))
    say(f"It feeds {plural(result.claims, 'claim')}, and is in {plural(result.commits, 'commit')}.")
    say("Every commit since then gets a new id, and the reflog is emptied.")
