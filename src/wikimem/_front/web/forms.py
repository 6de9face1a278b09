"""What the viewer's forms do. Each is one commit under the person's name."""

import hmac
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from wikimem._core.errors import Forbidden, NotFound, StalePlan, UsageError
from wikimem._core.text.words import squeeze
from wikimem._core.values import LIVE
from wikimem._front.web.replies import caller_of, desk_of, html, office_of, visit_of
from wikimem._jobs.review import amending
from wikimem._jobs.site import changes
from wikimem._store import clocks, history
from wikimem._store.vault import Vault
from wikimem._wiki import correcting
from wikimem._wiki.asking import saved

Form = Mapping[str, str]
_RECENT = 50  # commits, among which one that a form has made already is looked for
_CHANGED = "That item has changed since you saw it, so nothing was decided. Here it is as it stands now."
_SETTLED = "That item was settled already, so nothing more was decided."
_AGENTS = "Use the API to remember or correct, or sign in with a token made with --person."


def check_token(request: Request, given: str) -> None:
    expected = office_of(request).form_token(request.state.grant)
    if not hmac.compare_digest(given.encode("utf-8", "replace"), expected.encode()):
        raise Forbidden("This form is out of date.", hint="Go back, and load its page again.")


def _show(request: Request, view: str, commit: str | None) -> Response:
    return RedirectResponse(visit_of(request).url(view, done=commit or ""), 303)


def _made_already(vault: Vault, id: str, verb: str = "") -> str:
    """The commit in which the same form was taken before, as after a double click, or ""."""
    for entry in history.entries(vault, f"--max-count={_RECENT}"):
        named = [*entry.commit.summary.split(), *(value for own in entry.trailers.values() for value in own)]
        if id in named:
            return entry.commit.commit if entry.commit.summary.startswith(verb) else ""
    return ""


def _review(request: Request, vault: Vault, form: Form) -> Response:
    id, verdict = form.get("id", ""), form.get("verdict")
    if verdict not in ("accept", "reject"):
        raise UsageError("That is no decision.", hint="Use the buttons on the review page.")
    try:
        change = correcting.decide(vault, id, verdict == "accept", False, form.get("seen", "").split())
    except (NotFound, StalePlan) as error:
        is_gone, desk = isinstance(error, NotFound), desk_of(request)
        done = _made_already(vault, id) if is_gone else ""
        with desk.pages.site() as site:
            visit = replace(visit_of(request), notice=_SETTLED if is_gone else _CHANGED, done=done)
            return html(changes.review(site, visit, desk.queue(site)), 200 if is_gone else 409)
    return _show(request, "review", change.commit)


def _undo(request: Request, vault: Vault, form: Form) -> Response:
    if not (id := form.get("id", "")):
        raise UsageError("No change is named.", hint="Use the button on a change.")
    return _show(request, "changes", _made_already(vault, id, "Undo") or correcting.undo(vault, id, False).commit)


def _note(request: Request, vault: Vault, form: Form) -> Response:
    path = form.get("id", "")
    change = correcting.apply(vault, partial(amending.plan_note, path=path, text=form.get("text", "")))
    return _show(request, f"page/{path}", change.commit)


def _claim(request: Request, vault: Vault, form: Form) -> Response:
    id, text = form.get("id", ""), form.get("text", "")
    match form.get("verdict"):
        case "fix":
            verb, plan = "Correct", partial(amending.plan_fix, id=id, text=text)
        case "reject":
            verb, plan = "Reject", partial(amending.plan_rejection, id=id)
        case "confirm":
            verb, plan = "Confirm", partial(amending.plan_confirmation, id=id)
        case _:
            raise UsageError("That is no decision.", hint="Use the buttons on a claim.")
    if not (homes := vault.catalog.paths("claim", id)):
        raise NotFound(f"There is no claim {id}.", hint="It may have been deleted, or belong to the shared part.")
    try:
        commit = correcting.apply(vault, plan).commit
    except StalePlan:
        # Someone else's fix must not pass for this one.
        said = {words for c in clocks.claims(vault, homes) if c.status in LIVE for words in (c.text, c.value)}
        if not (commit := _made_already(vault, id, verb)) or (verb == "Correct" and squeeze(text) not in said):
            raise
    return _show(request, f"page/{homes[0]}", commit)


def _save(request: Request, vault: Vault, form: Form) -> Response:
    desk = desk_of(request)
    exchange = desk.exchange(form.get("id", ""))
    if not exchange or exchange.answer.answer is None:
        raise NotFound("That answer is no longer kept.", hint="Ask the question again, and save it then.")
    before = vault.git.head()
    path = saved(desk.pages.session, exchange.question, exchange.answer).saved
    return _show(request, f"page/{path}", vault.git.head() if vault.git.head() != before else "")


def _form(path: str, act: Callable[[Request, Vault, Form], Response]) -> Route:
    def submit(request: Request, form: Form) -> Response:
        caller = caller_of(request)
        request.state.typed = form.get("text", "") if form.get("verdict", "fix") == "fix" else ""
        check_token(request, form.get("token", ""))
        caller.check_writes()
        if caller.grant.kind != "person":
            raise Forbidden("A person's word outranks every source, so an agent's token cannot give it.", hint=_AGENTS)
        with desk_of(request).pages.session.acting(caller.grant.name) as vault:
            return act(request, vault, form)

    async def respond(request: Request) -> Response:
        async with request.form(max_files=0) as form:
            return await run_in_threadpool(submit, request, {name: str(value) for name, value in form.items()})

    return Route(path, respond, methods=["POST"])


ROUTES = [
    _form("/review", _review),
    _form("/undo", _undo),
    _form("/note", _note),
    _form("/claim", _claim),
    _form("/save", _save),
]
