"""An A2A agent that remembers and answers. It replies with messages, and so keeps no task."""

import json
from dataclasses import asdict
from importlib.metadata import version

from a2a.helpers import new_data_part, new_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard
from a2a.utils.errors import InvalidParamsError, UnsupportedOperationError
from google.protobuf.json_format import MessageToDict, ParseDict
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from wikimem._core.errors import UsageError, explained
from wikimem._front.web import replies
from wikimem._front.web.office import Caller, Office
from wikimem._front.web.served import Served

CARD = "/.well-known/agent-card.json"
_REMEMBER = "remember:"
_SKILLS = [
    {
        "id": "ask",
        "name": "Answer",
        "description": "Answers a question from the wiki, with the quotes behind the answer.",
        "tags": ["memory"],
        "examples": ["Who leads Atlas?"],
    },
    {
        "id": "remember",
        "name": "Remember",
        "description": 'Stores a message that starts with "Remember:", or whose metadata has "skill": "remember".',
        "tags": ["memory"],
        "examples": ["Remember: Priya Nair leads Atlas."],
    },
]


def _card(request: Request, needs_token: bool) -> AgentCard:
    """Anyone may fetch it, so it says nothing of the wiki."""
    card = {
        "name": "wikimem",
        "description": "Long-term memory that remembers what it is told, and answers with quotes.",
        "version": version("wikimem"),
        "supportedInterfaces": [
            {"url": f"{request.base_url}a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        ],
        "capabilities": {"streaming": False},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain", "application/json"],
        "skills": _SKILLS,
    }
    bearer = {
        "securitySchemes": {"token": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
        "securityRequirements": [{"schemes": {"token": {}}}],
    }
    return ParseDict(card | (bearer if needs_token else {}), AgentCard())


class _Memory(AgentExecutor):
    def __init__(self, office: Office, caller: Caller) -> None:
        self._office, self._caller = office, caller

    def _reply(self, context: RequestContext) -> tuple[str, object]:
        message, text = context.message, context.get_user_input().strip()
        if not message or not text or not all(part.HasField("text") for part in message.parts):
            raise UsageError("This agent takes only text.", hint="Send the words themselves, and no file or URL.")
        about = context.metadata | MessageToDict(message.metadata)
        wiki = Served(self._office, self._caller, wait=about.get("wait") is True, request=message.message_id)
        is_marked = text.lower().startswith(_REMEMBER)
        if is_marked or about.get("skill") == "remember":
            report = wiki.remember(text[len(_REMEMBER) :] if is_marked else text)
            return "Remembered.", {"sources": [asdict(source) for source in report.sources]}
        answer = wiki.ask(text)
        return answer.answer or "The wiki does not know.", asdict(answer)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        try:
            text, data = await run_in_threadpool(self._reply, context)
        except replies.EXPECTED as error:
            raise InvalidParamsError(explained(replies.as_ours(error))) from None
        plain = json.loads(json.dumps([text, data], ensure_ascii=False).encode("utf-8", "replace"))
        parts = [new_text_part(plain[0]), new_data_part(plain[1], "application/json")]
        await event_queue.enqueue_event(new_message(parts, context.context_id))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise UnsupportedOperationError


def build(office: Office) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        """Each request has a handler and a store of its own, so that no caller can list another's."""
        request = Request(scope)
        card = _card(request, office.needs_tokens)
        if scope["path"] == CARD:
            await create_agent_card_routes(card)[0].handle(scope, receive, send)
            return
        replies.check_parameters(request, "A2A-Version")
        handler = DefaultRequestHandler(_Memory(office, replies.caller_of(request)), InMemoryTaskStore(), card)
        try:
            await create_jsonrpc_routes(handler, "/a2a")[0].handle(scope, receive, send)
        finally:
            await handler.aclose()

    return app
