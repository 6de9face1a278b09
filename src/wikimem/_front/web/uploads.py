"""Files that are dropped into the viewer. They are compiled to the end, even if the browser leaves."""

import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wikimem._core.errors import UsageError
from wikimem._core.results import IngestReport, Progress
from wikimem._front.web.forms import check_token
from wikimem._front.web.replies import caller_of, desk_of, html, in_steps, office_of, visit_of
from wikimem._jobs.ingest.arrivals import from_upload
from wikimem._jobs.ingest.placing import Options
from wikimem._wiki.ingesting import Delivery, ingest_arrivals

_MOST_FILES = 50
_DOING = {
    "reading": "Opening",
    "examining": "Testing",
    "extracting": "Reading",
    "judging": "Comparing with what is known:",
    "compiling": "Filing",
    "writing": "Writing",
    "indexing": "Indexing",
    "embedding": "Indexing",
}
Files = list[tuple[str, bytes]]


def _frame(request: Request, names: list[str]) -> str:
    caller_of(request).check_writes()
    with desk_of(request).pages.site() as site:
        return site.render("upload", visit_of(request), "Add a file", names=names)


def _form(request: Request) -> Response:
    return html(_frame(request, []))


async def _upload(request: Request) -> Response:
    caller_of(request).check_writes()
    async with request.form(max_files=_MOST_FILES) as form:
        check_token(request, str(form.get("token", "")))
        sent = [part for part in form.getlist("file") if isinstance(part, UploadFile)]
        files = [(part.filename, await part.read()) for part in sent if part.filename]
    if not files:
        raise UsageError("No file came with the form.", hint="Choose one, and add it again.")
    frame = await run_in_threadpool(_frame, request, [name for name, _ in files])
    return in_steps(frame, _start(request, files), visit_of(request))


def _start(request: Request, files: Files) -> Iterator[str]:
    events: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()

    def ingest() -> IngestReport:
        with office_of(request).writing(caller_of(request)) as session:
            session.progress = events.put
            arrivals = [from_upload(session.vault, name, data) for name, data in files]
            return ingest_arrivals(session, arrivals, Options(), Delivery())

    worker = ThreadPoolExecutor(1)
    job = worker.submit(ingest)
    job.add_done_callback(lambda _: events.put(None))
    worker.shutdown(wait=False)

    def steps() -> Iterator[str]:
        visit, desk = visit_of(request), desk_of(request)
        while event := events.get():
            count = f" ({event.done + 1} of {event.total})" if event.total > 1 else ""
            with desk.pages.site() as site:
                text = f"{_DOING.get(event.stage, event.stage)} {site.title(event.detail) or event.detail}{count}"
                step = site.fragment("step", visit, text=text.strip())
            yield step
        report = job.result()
        with desk.pages.site() as site:
            told = [desk.chronicle.tell(site.entry(commit)) for commit in report.commits]
            step = site.fragment("uploaded", visit, report=report, told=told)
        yield step

    return steps()


ROUTES = [Route("/upload", _form), Route("/upload", _upload, methods=["POST"])]
