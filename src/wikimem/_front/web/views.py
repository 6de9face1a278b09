"""The viewer's routes that only read."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from wikimem._front.web.replies import desk_of, html, number, visit_of
from wikimem._jobs.site import changes, finding, graph, home, reading
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.urls import ASSETS, Visit

_QUERY_CHARACTERS = 2000


def _view(path: str, show: Callable[[Request, Site, Visit], str]) -> Route:
    def respond(request: Request) -> Response:
        visit = visit_of(request)
        with desk_of(request).pages.site() as site:
            return html(show(request, site, visit))

    return Route(path, respond)


def _one(kind: str, show: Callable[[Site, Visit, str], str]) -> Route:
    return _view(f"/{kind}/{{which:path}}", lambda request, site, at: show(site, at, request.path_params["which"]))


def _home(request: Request, site: Site, visit: Visit) -> str:
    kind, chronicle = request.query_params.get("type", ""), desk_of(request).chronicle
    lately = [] if kind or visit.url.as_of else chronicle.lately()
    return home.home(site, visit, kind, number(request, "skip"), lately)


def _graph(request: Request, site: Site, visit: Visit) -> str:
    return graph.graph(site, visit, request.query_params.get("page", ""))


def _changes(request: Request, site: Site, visit: Visit) -> str:
    return changes.changes(site, visit, desk_of(request).chronicle, number(request, "skip"))


def _diff(request: Request, site: Site, visit: Visit) -> str:
    return changes.diff(site, visit, desk_of(request).chronicle, request.path_params["which"])


def _review(request: Request, site: Site, visit: Visit) -> str:
    return changes.review(site, visit, desk_of(request).queue(site))


def query_of(request: Request) -> str:
    return request.query_params.get("q", "").strip()[:_QUERY_CHARACTERS]


def _search(request: Request) -> Response:
    visit, reader, query = visit_of(request), desk_of(request).finding, query_of(request)
    with reader.site() as site:
        found = finding.find(site, query, visit.url.as_of, typing=False)
        reader.session.record_use(hit.page for hit in found.hits)
        return html(finding.search(site, visit, query, found))


def _suggest(request: Request) -> Response:
    visit = visit_of(request)
    with desk_of(request).finding.site() as site:
        found = finding.find(site, query_of(request), visit.url.as_of, typing=True)
        return html(site.fragment("results", visit, found=found))


def _asset(request: Request) -> Response:
    return FileResponse(ASSETS / request.scope["path"][1:])


ROUTES = [
    _view("/", _home),
    _one("page", reading.page),
    _one("timeline", reading.timeline),
    _one("claim", reading.claim),
    _one("source", reading.source),
    _view("/graph", _graph),
    _view("/changes", _changes),
    _view("/diff/{which:path}", _diff),
    _view("/review", _review),
    Route("/search", _search),
    Route("/suggest", _suggest),
    Route("/style.css", _asset),
    Route("/viewer.js", _asset),
]
