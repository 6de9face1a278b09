"""MCP over streamable HTTP. It keeps no session, so every call is checked against the tokens of that moment."""

from functools import lru_cache

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from wikimem._front.mcp.server import build as build_server
from wikimem._front.mcp.tools import Tools
from wikimem._front.web import replies
from wikimem._front.web.office import Caller, Office
from wikimem._front.web.served import Served

# The guard checks Host and Origin for every route.
_UNCHECKED = TransportSecuritySettings(enable_dns_rebinding_protection=False)


def build(office: Office) -> ASGIApp:
    @lru_cache(100)
    def server_for(caller: Caller) -> MCPServer:
        """A server of its own, which has no tool that the caller may not use and no way to another scope."""
        wiki = Served(office, caller, office.session_for(caller))
        tools = Tools(lambda _: wiki, not caller.may_write, compiles_later=True)
        return build_server(tools, read_only=not caller.may_write)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":  # the server sends nothing unasked
            await Response(status_code=405, headers={"Allow": "POST"})(scope, receive, send)
            return
        replies.check_parameters(Request(scope))
        server = await run_in_threadpool(server_for, replies.caller_of(Request(scope)))
        transport = server.streamable_http_app(json_response=True, stateless_http=True, transport_security=_UNCHECKED)
        async with server.session_manager.run():
            await transport(scope, receive, send)

    return app
