"""A browser gives its token once, and keeps it in a cookie."""

import re

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from wikimem._front.web import replies
from wikimem._jobs.site.site import bare_page
from wikimem._jobs.site.urls import Urls, Visit

COOKIE = "wikimem"
_KEPT_SECONDS = 30 * 24 * 3600


def login_page(request: Request, notice: str = "", then: str = "") -> Response:
    wanted = request.scope["raw_path"].decode(errors="replace") + (b"?" + request.scope["query_string"]).decode()
    then = then or (wanted.rstrip("?") if request.method == "GET" else "/")
    return replies.html(bare_page("login", Visit(Urls(), notice=notice), "Sign in", next=then), 401)


async def login(request: Request) -> Response:
    if request.method != "POST":
        return login_page(request, then="/")
    async with request.form(max_files=0) as form:
        token, then = str(form.get("secret", "")).strip(), str(form.get("next", ""))
    then = then if re.fullmatch(r"/(?![/\\])[!-~]*", then) else "/"
    if not replies.office_of(request).tokens.find(token):
        return login_page(request, "That token is wrong, or has been revoked.", then)
    response = RedirectResponse(then, 303)
    is_secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, token, _KEPT_SECONDS, secure=is_secure, httponly=True, samesite="lax")
    return response


def logout(request: Request) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


ROUTES = [Route("/login", login, methods=["GET", "POST"]), Route("/logout", logout, methods=["POST"])]
