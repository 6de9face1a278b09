"""Fetching a URL that the user typed. Nothing that the page refers to is fetched."""

import ipaddress
import posixpath
import re
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

import httpx

from wikimem._core.config import Config
from wikimem._core.errors import NotFound
from wikimem._sources.convert.formats import is_converted, is_packed
from wikimem._sources.read import is_plain

_REDIRECTS, _STALL_SECONDS = 10, 30.0
_SUFFIXES = {
    "text/html": ".html", "application/xhtml+xml": ".html", "application/pdf": ".pdf", "text/markdown": ".md",
    "text/csv": ".csv", "text/vtt": ".vtt", "application/json": ".json", "application/epub+zip": ".epub",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx", "message/rfc822": ".eml",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx", "image/png": ".png",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx", "image/jpeg": ".jpg",
}  # fmt: skip


def shown(url: str) -> str:
    """Without a password, and without the query, which may hold a token."""
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)


def _is_public(host: str) -> bool:
    try:
        return all(ipaddress.ip_address(found[4][0]).is_global for found in socket.getaddrinfo(host, None))
    except (OSError, ValueError):
        return True  # a proxy may know it, or the request fails with its own message


def check_redirect(typed: httpx.URL, target: httpx.URL) -> None:
    inward = target.host != typed.host and not _is_public(target.host) and _is_public(typed.host)
    if inward or target.scheme not in ("http", "https"):
        hint = "If you mean that address, give it yourself."
        raise NotFound(f"{shown(str(typed))} redirects to {shown(str(target))}, which is not on the web.", hint=hint)


def fetch(url: str, config: Config) -> tuple[bytes, str]:
    """The body, and the suffix that its type calls for. httpx has no limit on the whole, so it runs in a thread."""
    result: Future[tuple[bytes, str]] = Future()

    def work() -> None:
        try:
            result.set_result(_fetch(url, config))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return result.result(config.read_seconds)
    except TimeoutError:
        raise _too_slow(shown(url), config) from None


def _too_slow(name: str, config: Config) -> NotFound:
    return NotFound(f"{name} takes over {config.read_seconds:g} s.", hint="Raise read_seconds in wikimem.toml.")


def _fetch(url: str, config: Config) -> tuple[bytes, str]:
    deadline, name = time.monotonic() + config.read_seconds, shown(url)
    try:
        with httpx.Client(
            timeout=min(_STALL_SECONDS, config.read_seconds), headers={"User-Agent": "wikimem"}
        ) as client:
            request = first = client.build_request("GET", url)
            for _ in range(_REDIRECTS + 1):
                response = client.send(request, stream=True)
                if not response.next_request:
                    return _body(response, name, config, deadline)
                response.close()
                request = response.next_request
                check_redirect(first.url, request.url)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = str(error) or type(error).__name__
        raise NotFound(f"{name} cannot be fetched: {cause}.", hint="Check the address and the network.") from None
    raise NotFound(f"{name} redirects more than {_REDIRECTS} times.", hint="Save the page, and ingest the file.")


def _body(response: httpx.Response, name: str, config: Config, deadline: float) -> tuple[bytes, str]:
    if response.status_code != 200:
        raise NotFound(
            f"{name} answered HTTP {response.status_code}.", hint="Check it, or save the page and ingest that."
        )
    body, stated = bytearray(), response.headers.get("Content-Length", "")
    for piece in response.iter_bytes():
        body += piece
        if max(len(body), int(stated) if stated.isdecimal() else 0) > config.max_source_mb * 1e6:
            raise NotFound(
                f"{name} is larger than {config.max_source_mb:g} MB.", hint="Raise max_source_mb in wikimem.toml."
            )
        if time.monotonic() > deadline:
            raise _too_slow(name, config)
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    own = posixpath.splitext(response.url.path)[1].lower()
    is_text = kind.startswith("text/") or not re.fullmatch(r"\.[a-z]+", own)
    suffix = _SUFFIXES.get(kind) or (own if is_plain(own) or is_converted(own) or not is_text else ".txt")
    if response.charset_encoding and not is_packed(suffix):
        with suppress(LookupError, UnicodeError):  # the file will have no header to tell its encoding
            return body.decode(response.charset_encoding).encode(), suffix
    return bytes(body), suffix
