"""An earlier version of a page in format 1, as it would be without some of its evidence."""

import re
from collections.abc import Container, Set

from wikimem._core.markup import escape, read_fields
from wikimem._core.values import Evidence
from wikimem._store.format1 import parser
from wikimem._store.pages.page import Block, split_lines


def without_evidence(path: str, body: str, keys: Set[str], claims: Container[str]) -> str:
    """`claims` are those that lose evidence. One that has other evidence is worded from that."""
    parsed = parser.parse(path, split_lines(body), 1) if parser.occurs_in(body) else None
    if not parsed or not any(word in claims for word in re.findall(r"\b[a-z0-9]{8}\b", body)):
        return body
    left = {e.claim: e for e in parsed.evidence.values() if e.key not in keys}

    def scrubbed(block: Block) -> str:
        if block.kind == "footnote":
            head, *lines = split_lines(block.text)
            kept = [line for line in lines if _key_in(line) not in keys]
            return head + "".join(kept) if any(map(_key_in, kept)) else block.extra
        if block.kind == "state":
            return block.text
        if not any(word in claims for word in re.findall(r"\b[a-z0-9]{8}\b", block.text)):
            return block.text
        return (
            _bullet(left[block.name], block.extra)
            if block.kind == "claim" and block.name in left
            else block.extra.lstrip()
        )

    return "".join(scrubbed(part) if isinstance(part, Block) else "".join(part[0]) for part in parsed.parts)


def _key_in(line: str) -> str:
    found = re.search(r"<!-- (\w{8})\b([^<>]*)-->\s*$", line)
    return read_fields(found[2]).get("key", found[1]) if found else ""


def _bullet(e: Evidence, extra: str) -> str:
    text = escape(e.text)
    return f'- {text}[^{e.source}] <a id="{e.claim}" data-sum="{parser.checksum(text)}"></a>{extra}'
