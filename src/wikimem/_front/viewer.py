"""The viewer's server: a thin front end to `Wiki`, for a browser on the same machine."""

import secrets
import socketserver
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from wikimem._core.errors import NotFound, UsageError, WikimemError
from wikimem._core.text.dates import parse_when
from wikimem._front.forms import submit
from wikimem._jobs.site.urls import Urls
from wikimem._jobs.site.views import FILES, Site
from wikimem._wiki import Wiki

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FORM_BYTES, _HITS, _REVIEWED = 100_000, 20, 100


class Viewer(ThreadingHTTPServer):
    def __init__(self, wiki: Wiki, port: int) -> None:
        self.wiki, self.token = wiki, secrets.token_urlsafe()
        self._site: tuple[list[str], Site] | None = None
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise WikimemError(
                f"Port {port} cannot be used: {error.strerror}.", hint="Give another with --port."
            ) from None

    def server_bind(self) -> None:
        """Without the look-up of the host's name, which can take seconds."""
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def site(self) -> Site:
        session = self.wiki._session
        corpus, state = session.searcher.update(), [vault.generation for vault in session.vaults]
        if self._site is None or self._site[0] != state:
            self._site = state, Site(corpus, self.token)
        return self._site[1]

    def view(self, name: str, query: dict[str, str]) -> str:
        as_of = parse_when(query["as_of"], "The date")[:10] if query.get("as_of") else ""
        urls, text = Urls(name, as_of=as_of, done=query.get("done", "")), query.get("q", "").strip()
        # Before the session's turn is taken, so that a slow model holds up no other page.
        answer = self.wiki.ask(text, as_of=as_of) if name == "ask" and text else None
        with self.wiki._session.fresh():
            if name == "ask":
                return self.site().render("ask", urls, "Ask", q=text, answer=answer)
            return self._read(urls, text, query)

    def _read(self, urls: Urls, text: str, query: dict[str, str]) -> str:
        wiki, site, name = self.wiki, self.site(), urls.here
        match name.split("/", 1):
            case [""]:
                return site.home(urls, query.get("type", ""))
            case ["page" | "timeline" | "claim" | "source" | "diff" as kind, which]:
                return str(getattr(site, kind)(urls, which))
            case ["graph"]:
                return site.link_graph(urls, query.get("page", ""))
            case ["changes"]:
                skip = query.get("skip", "")[:9]
                return site.changes(urls, int(skip) if skip.isdecimal() else 0)
            case ["search"]:
                return site.render("search", urls, "Search", q=text, hits=wiki.search(text, _HITS, as_of=urls.as_of))
            case ["review"]:
                items = wiki.review()
                return site.render("review", urls, "Review", items=items[:_REVIEWED], total=len(items))
        raise NotFound("There is nothing at this address.", hint="Try a search.")


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 30

    def log_message(self, format: str, *args: object) -> None:
        """Addresses hold people's questions."""

    def _send(self, status: int, text: str, kind: str = "html", **headers: str) -> None:
        data = text.encode("utf-8", "replace")
        self.send_response(status)
        sent = {"Content-Type": f"text/{kind}; charset=utf-8", "Content-Length": str(len(data))}
        for name, value in (_HEADERS | sent | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def _address(self) -> tuple[str, dict[str, str]]:
        url = urlsplit("//host/" + self.path.removeprefix("/"))
        return unquote(url.path[1:]), dict(parse_qsl(url.query))

    def _is_ours(self) -> bool:
        """Another site can point its own name at this port, or make the browser send a request here."""
        hosts = [f"{name}:{self.server.server_port}" for name in ("127.0.0.1", "localhost")]
        host, origin = self.headers.get("Host", "").lower(), self.headers.get("Origin")
        foreign = self.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        # A link from elsewhere may open a page, but may not spend a model's time.
        follows_link = self.headers.get("Sec-Fetch-Mode") == "navigate" and self._address()[0] != "ask"
        if host in hosts and origin in (None, f"http://{host}") and (not foreign or follows_link):
            return True
        self._send(HTTPStatus.FORBIDDEN, f"This viewer only answers its own pages. Open http://{hosts[0]}/", "plain")
        return False

    def do_GET(self) -> None:
        if not self._is_ours():
            return
        name, query = self._address()
        if name == "style.css":
            self._send(HTTPStatus.OK, (FILES / name).read_text(encoding="utf-8"), "css")
            return
        try:
            html = self.server.view(name, query)
        except WikimemError as error:
            self._fail(error)
        except OSError as error:
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, f"A file cannot be used: {error}.", "plain")
        else:
            self._send(HTTPStatus.OK, html)

    def do_POST(self) -> None:
        if not self._is_ours():
            return
        length = self.headers.get("Content-Length", "")[:9]
        if not length.isdecimal() or int(length) > _FORM_BYTES:
            self._send(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "That is too long for a form. Ingest it as a file.", "plain"
            )
            return
        form = dict(parse_qsl(self.rfile.read(int(length)).decode(errors="replace")))
        if not secrets.compare_digest(form.get("token", "").encode(), self.server.token.encode()):
            self._send(HTTPStatus.FORBIDDEN, "This form is out of date. Go back and load its page again.", "plain")
            return
        try:
            view, change = submit(self.server.wiki._session, self._address()[0], form)
        except WikimemError as error:
            self._fail(error)
        else:
            self._send(HTTPStatus.SEE_OTHER, "", Location=Urls()(view, done=change.commit or ""))

    def _fail(self, error: WikimemError) -> None:
        status = {NotFound: HTTPStatus.NOT_FOUND, UsageError: HTTPStatus.BAD_REQUEST}.get(
            type(error), HTTPStatus.CONFLICT
        )
        try:
            with self.server.wiki._session.fresh():
                html = self.server.site().render("error", Urls(), status.phrase, error=error)
        except WikimemError:  # the settings or the schema cannot be read
            self._send(status, f"{error}\n{error.hint}", "plain")
        else:
            self._send(status, html)
