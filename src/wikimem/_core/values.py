"""The values that every layer shares. Dates and moments are ISO strings, which sort in time order.

Those made by the thousand are named tuples, which are several times as quick to make and copy as frozen dataclasses.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from wikimem._core.text.words import capitalised

Status = Literal["current", "disputed", "superseded", "rejected", "upcoming"]

TRUST_LEVELS = ("low", "normal", "high")
LIVE = ("current", "disputed")
# The source id of a person's corrections.
PERSON = "decisions"
# Decisions that keep a source from being compiled until it is asked for by name.
SET_ASIDE = ("undo", "propose", "decline")
# The relations that `builtin` finds. They are found again when a statement changes.
BY_WORDS = ("repeats", "conflicts", "resembles")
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


@lru_cache(maxsize=1_000)
def quote_key(source: str, quote: str) -> str:
    """Names a sentence of a source, however a model words the claim that it makes."""
    return digest(source, quote, size=_QUOTE_PART)


def quote_key_of(evidence_key: str) -> str:
    return evidence_key[:_QUOTE_PART]


class Quote(NamedTuple):
    start_line: int
    end_line: int
    text: str
    speaker: str = ""


class Verdict(NamedTuple):
    """What a judge found between one piece of evidence and another. docs/format.md lists the relations."""

    relation: str
    key: str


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
    reader: str = ""  # the model that read it; empty for builtin
    nature: str = ""  # "decision", "proposal", "question" or "action"
    speaker: str = ""
    context: str = ""  # the parent bullet or the heading that the quote stands under
    more_quotes: tuple[Quote, ...] = ()
    quotes_before: int = 0  # how many of those stand before the main one
    verdicts: tuple[Verdict, ...] = ()

    @property
    def quotes(self) -> tuple[Quote, ...]:
        return Quote(self.start_line, self.end_line, self.quote), *self.more_quotes

    @property
    def quotes_by_speaker(self) -> list[tuple[str, str]]:
        """Each stretch of one speaker's quotes, in the order of the source."""
        main = Quote(self.start_line, self.end_line, self.quote, self.speaker)
        quotes = [*self.more_quotes[: self.quotes_before], main, *self.more_quotes[self.quotes_before :]]
        return [(who, " … ".join(q.text for q in own)) for who, own in groupby(quotes, lambda quote: quote.speaker)]

    @property
    def has_settled_attribute(self) -> bool:
        return bool(self.attribute) and not self.guess

    def judged(self, relation: str) -> list[str]:
        """The keys of the evidence that it has this relation to."""
        return [verdict.key for verdict in self.verdicts if verdict.relation == relation]

    @property
    def linked_keys(self) -> tuple[str, ...]:
        """The evidence that a replay needs on the same page."""
        bound = (key for relation, key in self.verdicts if relation not in ("doubts", "resembles"))
        return *self.replaces, *self.same, *bound

    def with_verdicts(self, verdicts: Iterable[Verdict]) -> "Evidence":
        return self._replace(verdicts=tuple(dict.fromkeys((*self.verdicts, *verdicts))))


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
    pictures: tuple[str, ...] = ()  # paths of those that it embeds
    names: tuple[str, ...] = ()  # what other documents call it
    replaces: tuple[str, ...] = ()  # names; a leading ~ means "in part"
    replaced_by: tuple[str, ...] = ()
    fed: tuple[str, ...] = ()  # evidence keys
    sentences: int = 0
    converted: bool = False  # it is not plain text, so its text is kept in raw/.text/
    doi: str = ""
    url: str = ""
    reading: str = ""  # hash of the claims that were read from it; empty if format 1 compiled it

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
    doubts: tuple[Evidence, ...] = ()  # newer statements that may have outdated it


# What stands between the cells of a table's row.
CELL = " | "
QUESTION_MARKS = ("?", "？", "؟")


def as_seen(key: str, *, doubted: bool) -> str:
    """How a sentence names the evidence that it was written from, so that one written before a doubt goes."""
    return key + "?" * doubted


class Operation(NamedTuple):
    """A writer's edit to a page: add, replace, move or remove. Blocks are named by the hash of their text."""

    op: str
    block: str = ""
    section: str = ""  # empty for the opening
    after: str = ""
    start: str = ""  # "paragraph" or "bullet", if the sentence starts one
    text: str = ""
    claims: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # of the evidence whose wording the writer saw, through `as_seen`
    columns: str = ""  # the head of its table, if the sentence is a row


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
    amends: str = ""  # a commit that was just made, and that it joins if nothing has come after


def label_of(attribute: str, qualifier: str = "") -> str:
    name = attribute.upper() if re.fullmatch(r"c[a-z]o", attribute) else capitalised(attribute)
    return f"{name} ({qualifier}):" if qualifier else f"{name}:"


def is_labelled(e: Evidence) -> bool:
    """Whether it is worded as an attribute and a value."""
    return bool(e.attribute) and e.text.startswith(label_of(e.attribute, e.qualifier))


def keys_digest(keys: Iterable[str]) -> str:
    """Empty for no keys."""
    return digest(*ordered, size=6) if (ordered := sorted(keys)) else ""


def connected(evidence: Sequence[Evidence]) -> list[list[Evidence]]:
    """The groups that a replay needs together: the evidence of one claim, and whatever is linked to it."""
    groups: dict[str, list[Evidence]] = {e.key: [e] for e in evidence}
    first_of_claim: dict[str, str] = {}
    for e in evidence:
        for key in (first_of_claim.setdefault(e.claim, e.key), *e.linked_keys):
            if key in groups and groups[key] is not groups[e.key]:
                smaller, larger = sorted((groups[key], groups[e.key]), key=len)
                larger += smaller
                groups |= {member.key: larger for member in smaller}
    return list({id(group): group for group in groups.values()}.values())
