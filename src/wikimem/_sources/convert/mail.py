"""Mail. What a message only quotes is searchable, and is no statement of its sender's."""

import email
import email.policy
import re
from contextlib import suppress
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime

from wikimem._core.text.decoding import decode_source
from wikimem._sources.convert.text import Given, Text

# Mail programs write these in their user's language, so they are told by their shape.
_LABELLED = r"\*{0,2}[^\W\d_][\w ]{0,20}[:：]"
_QUOTED_HEADER = rf"{_LABELLED}.+\n(?:{_LABELLED}.*\n){{0,3}}?{_LABELLED}.*\d{{4}}.*\d:\d\d.*(?:\n{_LABELLED}.*){{1,4}}"
_QUOTING = re.compile(r"(?mi)^(?:-- |-{2,} ?(?:Original|Forwarded) message ?-{2,}|From: .*\nSent: .*)$")
_OLDER_MAIL = re.compile(rf"(?m)^(?:(?:-{{2,}}[^\n]*-|_{{10,}})\s*\n)?{_QUOTED_HEADER}$")
_QUOTED_LINE = re.compile(
    r"(?m)^(?:>.*|On .{5,200}(?:\n.{0,100})?wrote:|.{0,100}\d{4}.{0,150}(?:\n[^>\n].{0,100})?[:：] *(?=\n+>))$\n?"
)
_REPLY = re.compile(r"(?i)^(?:\s*(?:re|fwd?|aw|wg|sv|vs|tr|rv|r|res|enc|antw|odp|回复|答复|转发) ?[:：])+")


def _parsed(data: bytes) -> tuple[dict[str, str], str, str]:
    """The header, the sender's own words, and the rest."""
    is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    raw = decode_source(data, "").encode() if is_wide else data.removeprefix(b"\xef\xbb\xbf")
    message = email.message_from_bytes(raw.lstrip(), policy=email.policy.default)
    name, address = parseaddr(str(message["From"] or ""))
    subject = _REPLY.sub("", str(message["Subject"] or ""))
    header = {"title": subject, "author": name or address, "date": ""}
    with suppress(ValueError, TypeError):
        header["date"] = parsedate_to_datetime(str(message["Date"])).isoformat()
    body = _body(message).replace("\r\n", "\n")
    is_reply = message["In-Reply-To"] or subject != str(message["Subject"] or "")
    older = (found for found in _OLDER_MAIL.finditer(body) if _is_header(found[0], subject, bool(is_reply)))
    cut = min([len(body), *(found.start() for found in (_QUOTING.search(body), next(older, None)) if found)])
    rest = [*_QUOTED_LINE.findall(body[:cut]), body[cut:]]
    rest += [f"\nAttachment, not read: {part.get_filename()}\n" for part in message.iter_attachments()]
    return header, _QUOTED_LINE.sub("", body[:cut]), "".join(rest)


def _is_header(lines: str, subject: str, is_reply: bool) -> bool:
    """An invitation has labelled lines with a time too. A header repeats the subject, or opens with an address."""
    has_address = "@" in "".join(lines.split("\n")[:2])
    return is_reply and (has_address or bool(subject.strip() and subject.strip() in lines))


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
    text.aside("Quoted text", rest)


def read_mail(given: Given) -> Text:
    header, own, rest = _parsed(given.data)
    text = Text(header)
    _add(text, own, rest)
    return text


def read_mailbox(given: Given) -> Text:
    text = Text()
    messages = filter(bytes.strip, re.split(rb"(?m)^From \S+ .*\d{4}.*\n", given.data))
    for number, message in enumerate(messages, 1):
        with text.record(f"message {number}"):
            header, own, rest = _parsed(re.sub(rb"(?m)^>(>*From )", rb"\1", message))
            text.mark(f"{header['author']}, {header['date'][:10]}", author=header["author"], date=header["date"])
            text.add(f"## {' '.join(header['title'].split()) or 'Message'}")
            _add(text, own, rest)
            text.header["date"] = max(text.header.get("date", ""), header["date"])
    return text
