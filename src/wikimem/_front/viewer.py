"""The viewer's server: a thin front end to `Wiki`, for a browser on the same machine."""

import secrets
import socketserver
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from wikimem._core.errors import NotFound, UsageError, WikimemError
from wikimem._core.text.dates import parse_when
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
_FORM_BYTES, _HITS, _REVIEWED = 10_000, 20, 100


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
            self._site = state, Site(corpus)
        return self._site[1]

    def view(self, name: str, query: dict[str, str]) -> str:
        wiki, site, text = self.wiki, self.site(), query.get("q", "").strip()
        urls = Urls(name, as_of=parse_when(query["as_of"], "The date")[:10] if query.get("as_of") else "")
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
            case ["ask"]:
                return site.render(
                    "ask", urls, "Ask", q=text, answer=wiki.ask(text, as_of=urls.as_of) if text else None
                )
            case ["review"]:
                # Both sides of a dispute are items, and one card shows both.
                items = list({frozenset(c.id for c in i.claims) or i.id: i for i in wiki.review()}.values())
                return site.render(
                    "review", urls, "Review", items=items[:_REVIEWED], total=len(items), token=self.token
                )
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

    def _is_ours(self) -> bool:
        """Another site can point its own name at this port, or make the browser send a request here."""
        hosts = [f"{name}:{self.server.server_port}" for name in ("127.0.0.1", "localhost")]
        host, origin = self.headers.get("Host", "").lower(), self.headers.get("Origin")
        foreign = self.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        # A link from elsewhere may open a page, but may not spend a model's time.
        follows_link = self.headers.get("Sec-Fetch-Mode") == "navigate" and "?" not in self.path
        if host in hosts and origin in (None, f"http://{host}") and (not foreign or follows_link):
            return True
        self._send(HTTPStatus.FORBIDDEN, f"This viewer only answers its own pages. Open http://{hosts[0]}/", "plain")
        return False

    def do_GET(self) -> None:
        if not self._is_ours():
            return
        url = urlsplit("//host/" + self.path.removeprefix("/"))
        name = unquote(url.path[1:])
        if name == "style.css":
            self._send(HTTPStatus.OK, (FILES / name).read_text(encoding="utf-8"), "css")
            return
        try:
            with self.server.wiki._session.fresh():
                html = self.server.view(name, dict(parse_qsl(url.query)))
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
        body = self.rfile.read(min(int(length), _FORM_BYTES) if length.isdecimal() else 0)
        form, wiki = dict(parse_qsl(body.decode(errors="replace"))), self.server.wiki
        if not secrets.compare_digest(form.get("token", "").encode(), self.server.token.encode()):
            self._send(HTTPStatus.FORBIDDEN, "This form is out of date. Load the review page again.", "plain")
            return
        try:
            if self.path != "/review" or form.get("verdict") not in ("accept", "reject"):
                raise UsageError("That is no decision.", hint="Accept or reject an item on the review page.")
            (wiki.accept if form["verdict"] == "accept" else wiki.reject)(form.get("id", ""))
        except WikimemError as error:
            self._fail(error)
        else:
            self._send(HTTPStatus.SEE_OTHER, "", Location="/review")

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
