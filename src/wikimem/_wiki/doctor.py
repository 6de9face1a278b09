"""Checking that everything wikimem depends on works."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from wikimem._core.config import ROLES
from wikimem._core.errors import WikimemError
from wikimem._core.layout import PROMPTS
from wikimem._core.results import Check
from wikimem._search.searcher import Searcher
from wikimem._stages.cast import Cast
from wikimem._stages.model.prompting import mistakes
from wikimem._store.vault import Vault
from wikimem._wiki import connecting

# What a model does with each role, and what happens without it.
_ROLES = {
    "read": ("it picks the claims", "builtin reads"),
    "file": ("it chooses each claim's page", "claims go to the page of their subject's name"),
    "judge": ("it retires claims", "builtin reads and judges"),
    "check": ("it words claims, and vouches for sentences", "claims and answers are quotes"),
    "write": ("it writes articles", "pages list their claims"),
    "answer": ("it answers", "builtin quotes"),
}
# The lesser exam that follows a failed one, and what passing it allows.
_LESSER = {
    "judge": ("doubt", "it only raises doubts"),
    "check": ("caution", "claims are quotes, and answers are brief"),
}


def _check(name: str, test: Callable[[], str], failure: str = "error") -> Check:
    try:
        return Check(name, "ok", test())
    except WikimemError as error:
        return Check(name, failure, str(error), error.hint)


def doctor(vault: Vault, cast: Cast | None, answerer: Cast | None, searcher: Searcher) -> Iterator[Check]:
    def git() -> str:
        vault.writer.check_ready()
        vault.writer.check_paths([vault.layout.pages + "page.md", vault.layout.raw + "source.md"])
        return vault.git.run("version").strip()

    def reachable(cast: Cast) -> str:
        models = dict.fromkeys(cast.models.values())
        for model in models:
            model.backend.check()
        return ", ".join(f"{model.spec} is there" for model in models)

    def embedding() -> str:
        name = vault.config.embedding_model
        return (
            "none: search is by keyword only"
            if name == "none"
            else f"{name}, {len(searcher.embedder.query('test'))} dimensions"
        )

    yield _check("git", git)
    yield Check("schema", "ok", f"{len(vault.schema.types)} page types, {len(vault.schema.attributes)} attributes")
    yield from (Check("prompts", "warning", *mistake) for mistake in mistakes(vault.root / PROMPTS))
    problems = vault.pages.problems()
    yield from (Check("pages", "error", f"{p.file}:{p.line}: {p.message}", "Correct that line.") for p in problems)
    if not problems:
        yield Check("pages", "ok", f"all {len(vault.pages.readable())} can be read")
    if cast is None:
        yield Check(
            "model",
            "ok",
            "builtin, which calls no LLM",
            "To catch changes in any words, and for articles and written answers, set model in wikimem.toml.",
        )
        yield Check("exam", "ok", "no model to examine")
    else:
        yield (check := _check("model", lambda: reachable(cast)))
        if check.state == "ok":
            yield from _exams(cast, ROLES if answerer and answerer.model.spec == cast.model.spec else ROLES[:-1])
    if answerer and (cast is None or answerer.model.spec != cast.model.spec):
        yield (check := _check("answer model", lambda: reachable(answerer)))
        yield from (
            replace(role, name="answer model's role")
            for role in _exams(answerer, ("answer",) if check.state == "ok" else ())
            if role.name != "exam"
        )
    yield from connecting.checks(vault)
    yield _check("embedding", embedding, "warning")
    yield _check(
        "index",
        lambda: f"{searcher.update().size} claims, notes and passages",
    )


def _exams(cast: Cast, roles: Sequence[str]) -> list[Check]:
    """One line for all of them, and one for each role."""
    try:
        checks = [_role(cast, role) for role in roles]
    except WikimemError as error:
        return [Check("exam", "error", str(error), error.hint)]
    if failed := [check.name for check in checks if check.state != "ok"]:
        hint = "A larger model may pass. `roles` in wikimem.toml grants a role without its exam."
        return [Check("exam", "warning", f"not passed for {', '.join(failed)}", hint), *checks]
    return [Check("exam", "ok", "passed for every role"), *checks]


def _role(cast: Cast, role: str) -> Check:
    granted, withheld = _ROLES[role]
    if role == "write" and not cast.has("check"):
        return Check(role, "warning", f"{withheld}, since it may not check")
    if (result := cast.exams[role].result(role)).passed:
        return Check(role, "ok", f"{granted} ({result.detail})")
    lesser, allowed = _LESSER.get(role, ("", ""))
    if lesser and (second := cast.exams[role].result(lesser)).passed:
        return Check(role, "warning", f"{allowed} ({result.detail}; {second.detail})")
    return Check(role, "warning", f"{withheld} ({result.detail})")
