"""Pages that a server gives."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

FACT = "Zoë Dvořák leads Project Atlas."
PAGE = f'<html><body><main><img src="/pixel"><p>{FACT}</p></main></body></html>'
SERVED = {
    "/latin": ("text/html; charset=iso-8859-2", PAGE.encode("iso-8859-2")),
    "/notes.php": ("text/plain", FACT.encode()),
}


@pytest.fixture
def site():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path == "/drip":
                self.drip()
                return
            kind, body = SERVED.get(self.path, ("text/html", PAGE.encode()))
            self.send_response({"/loop": 302, "/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/loop")
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def drip(self):
            with contextlib.suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                while not done.is_set():
                    self.wfile.write(b"x")
                    time.sleep(0.05)

        def log_message(self, *_):
            pass

    done = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        done.set()
        server.shutdown()


def test_only_the_url_that_was_typed_is_fetched(wiki, site):
    url, asked = site
    wiki.remember(f"The plan is at {url}/other today.")
    assert wiki.ingest(f"{url}/news").sources[0].status == "compiled" and asked == ["/news"]
    assert wiki.claim("Zoë").evidence[0].source.startswith("raw/web/")
    loop, gone = wiki.ingest(f"{url}/loop", f"{url}/gone").sources
    assert "redirects more than" in loop.reason and "404" in gone.reason


@pytest.mark.parametrize("path", SERVED)
def test_the_header_tells_how_to_read_it(wiki, site, path):
    wiki.ingest(site[0] + path)
    assert wiki.values() == ["Zoë Dvořák"]


def test_headers_that_never_end_are_given_up(wiki, site):
    wiki.configure("read_seconds = 0.5")
    assert "read_seconds" in wiki.ingest(f"{site[0]}/drip").sources[0].reason
