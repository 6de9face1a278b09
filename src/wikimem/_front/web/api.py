"""The JSON API. No route takes a path on the server, or a URL."""

import json
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from wikimem._core import results
from wikimem._core.errors import NotFound, UsageError
from wikimem._front.web import replies
from wikimem._front.web.office import Caller, Office
from wikimem._front.web.served import Served

_ABOUT = "Long-term memory in a markdown wiki. An error has the keys `error`, `hint` and `kind`."
Question = Annotated[str, Field(max_length=10_000)]
Day = Annotated[str | None, Field(description="A date, such as 2026-06-09.")]
Wait = Annotated[bool, Field(description="Answer once it is compiled, or after ten minutes.")]
RequestKey = Annotated[str, Header(max_length=200, description="A write that comes again with it is stored once.")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Search(_Body):
    query: Question
    limit: int = Field(10, ge=0, le=1000)
    mode: Literal["hybrid", "keyword", "vector"] = "hybrid"
    as_of: Day = None
    type: str | None = None
    tag: str | None = None
    since: Day = None
    until: Day = None


class Ask(_Body):
    question: Question
    as_of: Day = None
    known_at: Day = None
    history: list[tuple[str, str]] = Field([], max_length=50, description="Earlier questions, with their answers.")
    save: bool = False


class Recall(_Body):
    question: Question = ""
    tokens: int = Field(1500, ge=0, le=100_000)
    format: Literal["markdown", "toon"] = "markdown"


class Remember(_Body):
    text: str
    subject: str | None = None
    attribute: str | None = None
    value: str | None = None
    date: Day = None
    key: str | None = Field(None, description="Names the note. Another text under the same key revises it.")
    data: Any = Field(None, description="Any JSON to keep with a named note.")
    secrets: Literal["refuse", "redact"] = "refuse"
    wait: Wait = False


class Correct(_Body):
    claim: str
    text: str
    value: str | None = None
    wait: Wait = False


class Error(BaseModel):
    error: str
    hint: str
    kind: str


class _Calls:
    """The guard has checked the token already. It is named here for the description."""

    def __init__(
        self,
        request: Request,
        _: Annotated[object, Depends(HTTPBearer(auto_error=False))],
        scope: Annotated[str | None, Query(description='"shared", or one such as user/alice.')] = None,
    ) -> None:
        replies.check_parameters(request, *(field.alias for field in request.scope["route"].dependant.query_params))
        self._office, self.caller = replies.office_of(request), Caller.choosing(request.state.grant, scope)

    def __call__(self, *, wait: bool = False, request: str = "") -> Served:
        return Served(self._office, self.caller, wait=wait, request=request)


Open = Annotated[_Calls, Depends()]
_REFUSED = (
    "400 is a malformed call, 401 a wrong token, 403 a scope without a grant, and 404 something that is not there."
)
router = APIRouter(prefix="/api", responses={"4XX": {"model": Error, "description": _REFUSED}})


@router.post("/search")
def search(wiki: Open, given: Search) -> list[results.Hit]:
    """Ranked claims, notes and source passages."""
    return wiki().search(**given.model_dump())


@router.get("/search")
def search_by_address(wiki: Open, query: Question, limit: Annotated[int, Query(le=1000)] = 10) -> list[results.Hit]:
    return wiki().search(query, limit)


@router.post("/ask")
def ask(wiki: Open, given: Ask) -> results.Answer:
    """An answer with checked citations. `answer` is null if the wiki does not know."""
    if given.save:
        wiki.caller.check_writes()
    answer = wiki().ask(**given.model_dump(exclude={"save"}))
    return wiki().save(given.question, answer) if given.save and answer.answer is not None else answer


@router.post("/context")
def context(wiki: Open, given: Recall) -> results.Context:
    """What to know at the start of a conversation, within a budget of tokens."""
    return wiki().context(**given.model_dump())


@router.get("/page")
def page(wiki: Open, name: str) -> results.Page:
    """A page's markdown, by its title or its path in the wiki."""
    return wiki().page(name)


@router.get("/claims")
def claims(
    wiki: Open, page: str | None = None, all: bool = False, as_of: Day = None, known_at: Day = None
) -> list[results.Claim]:
    return wiki().claims(page, all=all, as_of=as_of, known_at=known_at)


@router.get("/why")
def why(wiki: Open, target: str) -> results.Why:
    """The evidence and history of a claim, or a page's sources."""
    return wiki().why(target)


@router.get("/log")
def log(wiki: Open, since: Day = None, limit: int = 20) -> results.Log:
    return wiki().log(since=since, limit=limit)


@router.get("/review")
def review(wiki: Open) -> list[results.ReviewItem]:
    """What needs a person."""
    return wiki().review()


def _accepted(report: results.IngestReport, response: Response) -> results.IngestReport:
    response.status_code = 202 if any(source.status == "waiting" for source in report.sources) else 200
    return report


_STORED: dict[int | str, dict[str, Any]] = {
    202: {"model": results.IngestReport, "description": "Stored and searchable, and not yet compiled."}
}


@router.post("/remember", responses=_STORED)
def remember(wiki: Open, given: Remember, response: Response, idempotency_key: RequestKey = "") -> results.IngestReport:
    """Stores the text as a source, and compiles it in the background."""
    served = wiki(wait=given.wait, request=idempotency_key)
    return _accepted(served.remember(**given.model_dump(exclude={"wait"})), response)


@router.post("/correct", responses=_STORED)
def correct(wiki: Open, given: Correct, response: Response, idempotency_key: RequestKey = "") -> results.IngestReport:
    """Remembers the text as replacing a claim."""
    served = wiki(wait=given.wait, request=idempotency_key)
    return _accepted(served.correct(given.claim, given.text, value=given.value), response)


@router.get("/compiled")
def compiled(wiki: Open, source: str, wait: Wait = False) -> results.SourceReport:
    """Whether the source that a write returned is still waiting."""
    return wiki(wait=wait).compiled(source)


@router.get("/notes")
def notes(wiki: Open, prefix: str = "", key: str | None = None) -> list[results.Note]:
    """The notes that were remembered under keys."""
    return wiki().notes(prefix, key=key)


@router.delete("/notes")
def forget(wiki: Open, key: str) -> results.Change:
    """Retracts the note that has a key."""
    return wiki().forget(key)


def _in_words(problem: dict[str, Any]) -> str:
    place, *names = problem["loc"]
    if problem["type"] == "json_invalid":
        return "The body is not valid JSON."
    if not names:
        return "The body has to be a JSON object, sent with `Content-Type: application/json`."
    if names == ["scope"] and place == "body":
        return "The scope goes in the address, as ?scope=user/alice."
    return f"{'.'.join(map(str, names))!r} in the {'body' if place == 'body' else 'address'}: {problem['msg']}."


def _malformed(request: Request, error: Exception) -> Response:
    hint = "/api/openapi.json describes every route."
    if isinstance(error, RequestValidationError):
        problems = (_in_words(problem) for problem in error.errors()[:5])
        return replies.refusal(request, 400, UsageError(" ".join(problems), hint=hint))
    assert isinstance(error, HTTPException)
    kind = NotFound if error.status_code == 404 else UsageError
    return replies.refusal(request, error.status_code, kind(f"{error.detail}.", hint=hint))


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """A page may hold bytes that are not UTF-8."""
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")


def build(_: Office) -> FastAPI:
    """With no page of documentation, since those load their scripts from the network."""
    app = FastAPI(
        title="wikimem",
        description=_ABOUT,
        version=version("wikimem"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=_Json,
        generate_unique_id_function=lambda route: route.name,
    )
    app.include_router(router)
    for kind in replies.EXPECTED:
        app.add_exception_handler(kind, replies.failure)
    for malformed in (RequestValidationError, HTTPException):
        app.add_exception_handler(malformed, _malformed)
    return app
