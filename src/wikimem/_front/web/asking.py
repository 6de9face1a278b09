"""The viewer's Ask. The page shows what is being read while the model works, and the answer once it is checked."""

from collections.abc import Iterator
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wikimem._front.web.desk import Desk, Exchange
from wikimem._front.web.replies import desk_of, html, in_steps, visit_of
from wikimem._front.web.views import query_of
from wikimem._jobs.site.urls import Visit
from wikimem._wiki.asking import research

_NAMED, _REMEMBERED = 4, 10
_FORGOTTEN = "The earlier questions are no longer kept, so this one stands alone."


def _ask(request: Request) -> Response:
    visit, desk, question = visit_of(request), desk_of(request), query_of(request)
    after = request.query_params.get("after", "")
    last = desk.exchange(after) if after else None
    earlier = (*last.earlier, (last.question, last.answer.answer or ""))[-_REMEMBERED:] if last else ()
    with desk.pages.site() as site:
        told = replace(visit, notice=_FORGOTTEN if after and not last else "")
        frame = site.render("ask", told, question or "Ask", q=question, earlier=earlier)
    return in_steps(frame, _steps(desk, visit, question, earlier), visit) if question else html(frame)


def _steps(desk: Desk, visit: Visit, question: str, earlier: tuple[tuple[str, str], ...]) -> Iterator[str]:
    """No turn is held across a `yield`, since the next step may run in another thread."""
    found = research(desk.finding.session, question, earlier, visit.url.as_of, "")
    with desk.pages.site() as site:
        pages = list(filter(site.title, dict.fromkeys(note.page for note in found.notes)))[:_NAMED]
        step = site.fragment("step", visit, text="Writing an answer from" if pages else "Writing", pages=pages)
    yield step
    answer = found.answer()
    id = desk.keep(Exchange(earlier, question, answer))
    with desk.pages.site() as site:
        step = site.fragment("answer", visit, answer=answer, id=id, q=question)
    yield step


ROUTES = [Route("/ask", _ask)]
