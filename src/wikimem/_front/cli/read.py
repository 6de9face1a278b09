"""The commands that look things up: ask, search, claims, why and context."""

import sys
from itertools import groupby
from typing import Annotated

import typer

from wikimem._core.results import Answer, Why
from wikimem._core.text.words import plural
from wikimem._front.cli.app import AsOf, Json, KnownAt, ModelSpec, Scope, app, examples, open_wiki
from wikimem._front.cli.output import note, place, say, say_claim, say_doubts, say_json, say_quotes, shorten


@app.command(epilog=examples('ask "Who leads Atlas?"', 'ask "Who leads Atlas?" --as-of 2026-04-01'))
def ask(
    context: typer.Context,
    question: str,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    save: Annotated[bool, typer.Option("--save", help="File the answer as a page.")] = False,
    model: ModelSpec = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Answer with citations, or say that the wiki does not know.

    On a terminal, a model then takes follow-up questions.
    """
    wiki, history = open_wiki(context, scope, model=model), list[tuple[str, str]]()
    while True:
        answer = wiki.ask(question, as_of=as_of, known_at=known_at, save=save and not history, history=history)
        say_json(answer) if as_json else _say_answer(answer)
        history.append((question, answer.answer or ""))
        goes_on = (
            not as_json and answer.model not in ("builtin", "agent") and sys.stdin.isatty() and sys.stdout.isatty()
        )
        if goes_on:
            say("\nFollow-up (Enter to end): ", "bold", end="")
        if not goes_on or not (question := sys.stdin.readline().strip()):
            return


def _say_answer(answer: Answer) -> None:
    if answer.answer is None:
        say("The wiki does not know: that is not in the wiki.")
        return
    numbers, text, at = {citation: n for n, citation in enumerate(answer.evidence, 1)}, answer.answer, 0
    for sentence in answer.sentences:
        end = text.index(sentence.text, at) + len(sentence.text)
        say(f"{text[at:end]} {''.join(f'[{numbers[citation]}]' for citation in sentence.evidence)}", end="")
        at = end
    say("\n")
    for citation, number in numbers.items():
        say_quotes([citation], f"  [{number}] ")
    if answer.saved:
        note(f"Saved as {answer.saved}.")
    if answer.model == "builtin":
        note("Quoted by builtin, which calls no LLM.")


@app.command(epilog=examples('search "launch date" -n 5', "search INV-2041 --mode keyword --json"))
def search(
    context: typer.Context,
    query: str,
    limit: Annotated[int, typer.Option("-n", "--limit", min=0, help="How many hits.")] = 10,
    mode: Annotated[str, typer.Option(help="hybrid, keyword or vector.")] = "hybrid",
    as_of: AsOf = None,
    kind: Annotated[
        str | None, typer.Option("--type", help="Only pages of this type, or `source` for passages.")
    ] = None,
    tag: Annotated[str | None, typer.Option(help="Only pages and sources with this tag.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only what is dated on or after this day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Only what is dated on or before this day.")] = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Find claims, notes and source passages."""
    hits = open_wiki(context, scope).search(
        query, limit, mode, as_of=as_of, type=kind, tag=tag, since=since, until=until
    )
    if as_json:
        say_json({"hits": hits})
        return
    if hits and all(hit.loose for hit in hits):
        note("Nothing has these words. These are only loose matches.")
    for hit in hits:
        marks = [hit.kind, hit.status if hit.status != "current" else "", hit.date, "loose match" if hit.loose else ""]
        say(f"{hit.title} ({', '.join(filter(None, marks))})", "bold")
        say(f"  {shorten(hit.text, 320)}")
        say_doubts(hit.doubts, "  ")
        places = [hit.page] * (hit.kind == "claim") + [place(citation) for citation in hit.evidence[:3]]
        say(f"  {'  '.join(dict.fromkeys(places))}", "dim")
    if not hits:
        note("Nothing found.")


@app.command(epilog=examples("claims Atlas --all"))
def claims(
    context: typer.Context,
    page: Annotated[str | None, typer.Argument(metavar="[PAGE]")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Superseded and rejected claims too.")] = False,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """List what the wiki believes."""
    found = open_wiki(context, scope).claims(page, all=everything, as_of=as_of, known_at=known_at)
    if as_json:
        say_json({"claims": found})
        return
    for (subject, path), group in groupby(found, lambda claim: (claim.subject, claim.page)):
        say(f"{subject} ({path})", "bold")
        for claim in group:
            say_claim(claim)
    if not found:
        note("No claims.")


@app.command(epilog=examples("why k3f9x2ab", "why Atlas"))
def why(
    context: typer.Context,
    target: Annotated[str, typer.Argument(metavar="CLAIM|PAGE")],
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Show a claim's evidence and history, or what depends on a page."""
    result = open_wiki(context, scope).why(target)
    if as_json:
        say_json(result)
        return
    say(result.page, "bold")
    _why_claim(result) if result.claim else _why_page(result)
    if commit := result.commit:
        say(f"Commit: {commit.commit[:10]}, {commit.at[:10]}, {commit.summary}")


@app.command("context", epilog=examples("context --tokens 800", 'context "deploying Atlas" --scope user/alice'))
def context_(
    context: typer.Context,
    question: Annotated[str, typer.Argument(metavar="[QUESTION]", show_default=False)] = "",
    tokens: Annotated[int, typer.Option(min=0, metavar="N", help="The budget.")] = 1500,
    format: Annotated[str, typer.Option(help="markdown or toon.")] = "markdown",
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Print what to know at the start of a conversation."""
    bundle = open_wiki(context, scope).context(question, tokens=tokens, format=format)
    if as_json:
        say_json(bundle)
    elif bundle.text:
        say(bundle.text, end="")
    else:
        note("Nothing in the wiki bears on this and fits the budget.")


def _why_claim(result: Why) -> None:
    assert result.claim and result.confidence
    say_claim(result.claim)
    say("Evidence:")
    say_quotes(result.claim.evidence)
    parts = result.confidence
    life = f"half-life {parts.half_life_days} days" if parts.half_life_days else "no decay"
    say(f"Confidence {parts.value:.2f} is the product of:")
    trusts = parts.independent_sources
    say(f"  support {parts.support:.2f}, from {plural(len(trusts), 'independent source')} (trust: {', '.join(trusts)})")
    say(f"  freshness {parts.freshness:.2f}, {plural(parts.age_days, 'day')} old, {life}")
    say(f"  standing {parts.standing:.2f}, which is halved by a dispute and for a maybe")
    for heading, others in (
        ("Replaced:", result.replaced),
        ("Replaced by:", [result.replaced_by]),
        ("Disputed by:", result.disputes),
    ):
        for i, other in enumerate(filter(None, others)):
            say("" if i else heading, end="" if i else "\n")
            say_claim(other)
            say_quotes(other.evidence, "    ")


def _why_page(result: Why) -> None:
    if result.gravity is not None:
        guard = (
            "pinned"
            if result.pinned
            else f"protected since {result.protected_since}"
            if result.protected_since
            else "not protected"
        )
        say(f"Gravity {result.gravity:.2f}; {guard}.")
    for heading, paths in (
        ("Sources", result.sources),
        ("Pages whose links would break without it", result.dependants),
        ("Pages that it alone connects", result.stranded),
    ):
        say(f"{heading}:{'' if paths else ' none'}")
        for path in paths:
            say(f"  {path}")
