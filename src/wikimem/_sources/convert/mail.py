"""Mail. What a message only quotes is searchable, and is no statement of its sender's."""

import email
import email.policy
import re
from contextlib import suppress
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime

from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.text import Text

_QUOTING = re.compile(r"(?mi)^(?:-- |-{2,} ?(?:Original|Forwarded) message ?-{2,}|From: .*\nSent: .*)$")
_QUOTED_LINE = re.compile(r"(?m)^(?:>.*|On .{5,200}(?:\n.{0,100})?wrote:)$\n?")


def _parsed(data: bytes) -> tuple[dict[str, str], str, str]:
    """The header, the sender's own words, and the rest."""
    is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    raw = decode_source(data, "").encode() if is_wide else data.removeprefix(b"\xef\xbb\xbf")
    message = email.message_from_bytes(raw.lstrip(), policy=email.policy.default)
    name, address = parseaddr(str(message["From"] or ""))
    subject = re.sub(r"(?i)^(?:\s*(?:re|fwd?|aw):)+", "", str(message["Subject"] or ""))
    header = {"title": subject, "author": name or address, "date": ""}
    with suppress(ValueError, TypeError):
        header["date"] = parsedate_to_datetime(str(message["Date"])).isoformat()
    body = _body(message).replace("\r\n", "\n")
    cut = found.start() if (found := _QUOTING.search(body)) else len(body)
    rest = [*_QUOTED_LINE.findall(body[:cut]), body[cut:]]
    rest += [f"\nAttachment, not read: {part.get_filename()}\n" for part in message.iter_attachments()]
    return header, _QUOTED_LINE.sub("", body[:cut]), "".join(rest)


def _body(message: EmailMessage) -> str:
    part = message.get_body(("plain", "html"))
    if part is None:
        return ""
    try:
        content = part.get_content() if part.get_content_charset() else ""
    except LookupError:
        content = ""
    payload = part.get_payload(decode=True)
    if (not content or "\ufffd" in content) and isinstance(payload, bytes):
        content = decode_source(payload, "")
    if part.get_content_subtype() != "html":
        return str(content)
    from wikimem._sources.convert.html import as_markdown, parse

    return as_markdown(parse(content))


def _add(text: Text, own: str, rest: str) -> None:
    text.add(own)
    if rest.strip():
        text.mark("Quoted text", aside="true")
        text.add(rest)


def read_mail(data: bytes) -> Text:
    header, own, rest = _parsed(data)
    text = Text(header)
    _add(text, own, rest)
    return text


def read_mailbox(data: bytes) -> Text:
    text = Text()
    for message in filter(bytes.strip, re.split(rb"(?m)^From \S+ .*\d{4}.*\n", data)):
        header, own, rest = _parsed(re.sub(rb"(?m)^>(>*From )", rb"\1", message))
        text.mark(f"{header['author']}, {header['date'][:10]}", author=header["author"], date=header["date"])
        text.add(f"## {' '.join(header['title'].split()) or 'Message'}")
        _add(text, own, rest)
        text.header["date"] = max(text.header.get("date", ""), header["date"])
    return text
