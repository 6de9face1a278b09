"""Putting the routes together, and running them on a socket."""

import ipaddress
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Self

import anyio.to_thread
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from wikimem._core.errors import NotFound, UsageError, WikimemError, install_hint
from wikimem._front.web import asking, forms, replies, signing_in, uploads, views
from wikimem._front.web.guard import Guard
from wikimem._front.web.office import Office
from wikimem._wiki import Wiki

_GRACE_SECONDS, _THREADS = 5, 200


def _listening(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        hint = "Give another with --port or --host."
        raise WikimemError(f"Port {port} of {host} cannot be used: {error.strerror}.", hint=hint) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code in (404, 405):
        return replies.failure(request, NotFound("There is nothing at this address.", hint="Try a search."))
    return replies.failure(request, UsageError(error.detail, hint="Go back, and send the form again."))


class _Extra:
    """A part whose libraries are loaded when it is first called."""

    def __init__(self, name: str, office: Office) -> None:
        self._name, self._office, self._loading = name, office, threading.Lock()
        self._app: ASGIApp | None = None

    def _load(self) -> ASGIApp:
        with self._loading:
            self._app = self._app or import_module(f"wikimem._front.web.{self._name}").build(self._office)
            return self._app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            app = self._app or await anyio.to_thread.run_sync(self._load)
        except ModuleNotFoundError:
            missing = WikimemError("This server lacks the extra [server].", hint=install_hint("server"))
            app = replies.refusal(Request(scope), 501, missing)
        await app(scope, receive, send)


class Server:
    """It listens from the moment it is made, and answers once it runs."""

    def __init__(self, wiki: Wiki, port: int, host: str = "127.0.0.1") -> None:
        self._socket = _listening(host, port)
        address, self.port = self._socket.getsockname()[:2]
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{self.port}"
        self.office = Office(wiki._session, is_local=ipaddress.ip_address(address).is_loopback)
        if self.office.needs_tokens and not self.office.tokens.are_required:
            self._socket.close()
            hint = "Make one with `wikimem token create NAME --write shared`, or leave out --host."
            raise UsageError(f"Other machines can reach {host}, and this wiki has no tokens.", hint=hint)
        api, mcp, a2a = (_Extra(name, self.office) for name in ("api", "mcp", "a2a"))
        paths = {"/api/{route:path}": api, "/mcp": mcp, "/a2a": a2a, "/.well-known/agent-card.json": a2a}
        extras = [Route(path, extra) for path, extra in paths.items()]
        self.routes = [*views.ROUTES, *asking.ROUTES, *forms.ROUTES, *uploads.ROUTES, *signing_in.ROUTES, *extras]
        app = Starlette(
            lifespan=self._lifespan,
            routes=self.routes,
            exception_handlers={HTTPException: _unrouted, **dict.fromkeys(replies.EXPECTED, replies.failure)},
        )
        app.router.redirect_slashes = False
        config = wiki._session.vault.config
        guarded = Guard(app, self.office, self.port, int(config.max_source_mb * 1e6), config.requests_per_minute)
        # There is no access log, since addresses hold people's questions.
        settings = uvicorn.Config(
            guarded, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
        )
        self._uvicorn = uvicorn.Server(settings)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        # A request that waits for a model holds a thread, and those must not be the last ones.
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        self.office.resume()
        yield

    def run(self) -> None:
        self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()
        self.office.close()
