"""Checking that everything wikimem depends on works."""

from collections.abc import Callable, Iterator

from wikimem._core.errors import WikimemError
from wikimem._core.results import Check
from wikimem._jobs.ingest.judge import EXAM, Judge
from wikimem._models import Model
from wikimem._search.searcher import Searcher
from wikimem._store.vault import Vault


def _check(name: str, test: Callable[[], str], failure: str = "error") -> Check:
    try:
        return Check(name, "ok", test())
    except WikimemError as error:
        return Check(name, failure, str(error), error.hint)


def doctor(vault: Vault, model: Model | None, answerer: Model | None, searcher: Searcher) -> Iterator[Check]:
    def git() -> str:
        vault.writer.check_ready()
        vault.writer.check_paths([vault.layout.pages + "page.md", vault.layout.raw + "source.md"])
        return vault.git.run("version").strip()

    def reachable(model: Model) -> str:
        model.backend.check()
        return f"{model.spec} is there"

    def embedding() -> str:
        name = vault.config.embedding_model
        return (
            "none: search is by keyword only"
            if name == "none"
            else f"{name}, {len(searcher.embedder.query('test'))} dimensions"
        )

    yield _check("git", git)
    yield Check("schema", "ok", f"{len(vault.schema.types)} page types, {len(vault.schema.attributes)} attributes")
    problems = vault.problems()
    yield from (Check("pages", "error", f"{p.file}:{p.line}: {p.message}", "Correct that line.") for p in problems)
    if not problems:
        yield Check("pages", "ok", f"all {len(vault.page_paths())} can be read")
    if model is None:
        yield Check(
            "model",
            "ok",
            "builtin, which calls no LLM",
            "For summaries and written answers, set model in wikimem.toml.",
        )
        yield Check("exam", "ok", "no model to examine: unsure pairs go to `wikimem review`")
    else:
        yield (check := _check("model", lambda: reachable(model)))
        if check.state == "ok":
            yield _exam(Judge(model))
    if answerer and (model is None or answerer.spec != model.spec):
        yield _check("answer model", lambda: reachable(answerer))
    yield _check("embedding", embedding, "warning")
    yield _check(
        "index",
        lambda: f"{searcher.update().size} claims, notes and passages",
    )


def _exam(judge: Judge) -> Check:
    check = _check("exam", lambda: f"{judge.score} of {len(EXAM)} right")
    if check.state != "ok":
        return check
    if judge.passed():
        return Check("exam", "ok", f"passed, {check.detail}: the model judges unsure pairs")
    detail = f"not passed, wrong at question {judge.score + 1} of {len(EXAM)}: the model does not judge"
    return Check("exam", "warning", detail, "Unsure pairs go to `wikimem review`. A larger model may pass.")
