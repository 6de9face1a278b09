"""From a request to the visit that views need, and from pages and errors to responses."""

import sqlite3
from collections.abc import Iterator, Mapping
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from wikimem._core.errors import Forbidden, ModelUnavailable, NotFound, UsageError, WikimemError
from wikimem._core.text.dates import parse_when
from wikimem._front.web.desk import Desk
from wikimem._front.web.office import Caller, Office
from wikimem._jobs.site.site import bare_page
from wikimem._jobs.site.urls import Urls, Visit

EXPECTED = (WikimemError, OSError, sqlite3.Error)
_STATUSES = {NotFound: 404, UsageError: 400, Forbidden: 403, ModelUnavailable: 503}
_STEPS = "<!--steps-->"


def is_for_programs(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/mcp", "/a2a")))


def office_of(request: Request) -> Office:
    office: Office = request.state.office
    return office


def caller_of(request: Request) -> Caller:
    return Caller.choosing(request.state.grant, request.query_params.get("scope"))


def check_parameters(request: Request, *known: str) -> None:
    """A mistyped `scope` must not send a private note to the default one."""
    for name in request.query_params.keys() - {"scope", *known}:
        hint = f"The address takes {', '.join(['scope', *known])}." + " The rest goes in the body." * (not known)
        raise UsageError(f"{name!r} is no parameter of this address.", hint=hint)


def desk_of(request: Request) -> Desk:
    return office_of(request).desk(caller_of(request))


def visit_of(request: Request) -> Visit:
    caller, query = caller_of(request), request.query_params
    grant, day = caller.grant, query.get("as_of")
    as_of = parse_when(day, "The date")[:10] if day else ""
    urls = Urls(request.scope["path"][1:], as_of=as_of, scope=caller.scope if len(grant.read) > 1 else "")
    token, name = office_of(request).form_token(grant), grant.name if grant.id else ""
    return Visit(urls, token, caller.may_write and grant.kind == "person", name, grant.read, query.get("done", ""))


def number(request: Request, name: str) -> int:
    given = request.query_params.get(name, "")[:9]
    return int(given) if given.isdecimal() else 0


def html(text: str, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(text.encode("utf-8", "replace"), status, headers, "text/html")


def in_steps(frame: str, steps: Iterator[str], visit: Visit) -> Response:
    """Sends a page's top at once, and then each step as it is ready. A browser shows them with no script."""
    top, bottom = frame.split(_STEPS)

    def parts() -> Iterator[str]:
        yield top
        try:
            yield from steps
        except EXPECTED as error:
            yield bare_page("failure", visit, "", error=as_ours(error))
        yield bottom

    # The header keeps nginx from holding the steps back.
    encoded = (part.encode("utf-8", "replace") for part in parts())
    return StreamingResponse(encoded, headers={"X-Accel-Buffering": "no"}, media_type="text/html")


def as_ours(error: Exception) -> WikimemError:
    """Without the path that a system's message has, which may be that of another scope."""
    if isinstance(error, WikimemError):
        return error
    cause = error.strerror if isinstance(error, OSError) else error
    return WikimemError(f"A file cannot be used: {cause}.", hint="`wikimem doctor` on the server may say why.")


def status_of(error: Exception) -> int:
    return _STATUSES.get(type(error), 409) if isinstance(error, WikimemError) else 500


def refusal(request: Request, status: int, error: WikimemError, headers: Mapping[str, str] | None = None) -> Response:
    """It shows nothing of the wiki."""
    if is_for_programs(request):
        text = str(error).encode("utf-8", "replace").decode()
        return JSONResponse({"error": text, "hint": error.hint, "kind": type(error).__name__}, status, headers)
    return html(bare_page("error", Visit(Urls()), HTTPStatus(status).phrase, error=error, typed=""), status, headers)


def failure(request: Request, error: Exception) -> Response:
    """With what the person had typed into the form, so that it is not lost."""
    status, told = status_of(error), as_ours(error)
    if is_for_programs(request) or not request.state.grant:
        return refusal(request, status, told)
    typed = getattr(request.state, "typed", "")
    try:
        with desk_of(request).pages.site() as site:
            page = site.render("error", visit_of(request), HTTPStatus(status).phrase, error=told, typed=typed)
    except EXPECTED:  # the scope, the date, the settings or the schema is what is wrong
        return refusal(request, status, told)
    return html(page, status)
