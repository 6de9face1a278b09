"""The values that every layer shares. Dates and moments are ISO strings, which sort in time order.

Those made by the thousand are named tuples, which are several times as quick to make and copy as frozen dataclasses.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Status = Literal["current", "disputed", "superseded", "rejected"]

TRUST_LEVELS = ("low", "normal", "high")
LIVE = ("current", "disputed")
# The source id of a person's corrections.
PERSON = "decisions"
# Decisions that keep a source from being compiled until it is asked for by name.
SET_ASIDE = ("undo", "propose", "decline")
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_QUOTE_PART = 5


def digest(*parts: str, size: int = 8) -> str:
    """A short lower-case hash, valid as an HTML id and as a footnote label."""
    number = int.from_bytes(hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).digest())
    letters, number = [], number % 36**size
    for _ in range(size):
        number, digit = divmod(number, 36)
        letters.append(_DIGITS[digit])
    return "".join(letters)


def content_hash(data: bytes) -> str:
    """Ignores line ends, which git may convert on checkout."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if b"\r" in data else data).hexdigest()[:12]


def hold_key(path: str, version: str) -> str:
    """Names one version of a file in a decision."""
    return f"source:{digest(path, version)}"


def quote_key(source: str, quote: str) -> str:
    """Names a sentence of a source, however a model words the claim that it makes."""
    return digest(source, quote, size=_QUOTE_PART)


def quote_key_of(evidence_key: str) -> str:
    return evidence_key[:_QUOTE_PART]


class Evidence(NamedTuple):
    """One statement by one source, with all that a replay needs. docs/format.md describes each field."""

    key: str = ""
    claim: str = ""
    source: str = ""
    version: str = ""
    start_line: int = 0
    end_line: int = 0
    quote: str = ""
    date: str = ""
    dated: str = "stated"  # or "clock" (the moment of ingestion) or "unknown" (the same, in a bulk import)
    recorded: str = ""
    subject: str = ""
    alias: str = ""
    topic: str = ""
    text: str = ""
    attribute: str = ""
    value: str = ""
    qualifier: str = ""
    was: str = ""
    kind: str = "state"  # or "event" or "maybe"
    guess: str = ""  # "cue" or "model": who supposed the attribute, where the words do not settle it
    negated: bool = False
    changed: bool = False
    until: str = ""
    ended: str = ""
    replaces: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    same: tuple[str, ...] = ()
    judge: str = ""
    accepted: str = ""
    rejected: str = ""
    promoted: str = ""
    typed: str = ""
    by: str = ""
    page: str = ""  # of a PDF


class Source(NamedTuple):
    """What a source's page records about it."""

    id: str
    path: str
    title: str = ""
    page: str = ""
    version: str = ""
    date: str = ""
    dated: str = "stated"
    recorded: str = ""
    author: str = ""
    agent: str = ""
    trust: str = ""  # empty: the schema's trust for its folder
    state: str = "compiled"  # or "waiting", "copy", "derived" or "retracted"
    standing: str = ""  # a record's own Status
    origin: str = ""  # hash of the outside path that it came from
    record: str = ""  # title of the page that holds it, if it is a record
    earlier: Mapping[str, str] = {}  # version -> path of its text
    names: tuple[str, ...] = ()  # what other documents call it
    replaces: tuple[str, ...] = ()  # names; a leading ~ means "in part"
    replaced_by: tuple[str, ...] = ()
    fed: tuple[str, ...] = ()  # evidence keys
    sentences: int = 0
    converted: bool = False  # it is not plain text, so its text is kept in raw/.text/
    doi: str = ""
    url: str = ""

    def path_of(self, version: str) -> str:
        return self.earlier.get(version, self.path)

    def text_of(self, version: str) -> str:
        """The file in which the lines of its quotes are counted."""
        return self.kept_text(version) if self.converted else self.path_of(version)

    def kept_text(self, version: str, suffix: str = ".md") -> str:
        raw = re.match(r"raw/(?:scopes/[^/]+/[^/]+/)?|", self.path)
        return f"{raw[0] if raw else ''}.text/{self.id}/{version}{suffix}"


class Belief(NamedTuple):
    """A claim as a replay of its evidence leaves it."""

    id: str
    subject: str
    evidence: tuple[Evidence, ...]
    wording: Evidence
    attribute: str
    status: Status
    valid_from: str
    valid_to: str = ""
    superseded_by: str = ""
    rivals: tuple[str, ...] = ()
    held_by: str = ""  # why a challenger has not won: "protection", "pin" or "correction"


@dataclass(frozen=True, slots=True)
class Decision:
    """One line of the decisions file."""

    what: str
    at: str
    by: str
    keys: tuple[str, ...] = ()
    note: str = ""  # markdown
    line: int = 0


@dataclass(frozen=True, slots=True)
class ChangeSet:
    """A planned commit. `writes` maps a path to its new bytes, or to None to delete it."""

    operation: str
    summary: str
    writes: Mapping[str, bytes | None]
    expected: Mapping[str, str | None]  # the hash of each file when it was planned against
    trailers: tuple[tuple[str, str], ...] = ()
    include: tuple[str, ...] = ()  # files to commit as they are
