"""The stages, and the values that they take and return. None of them touches the wiki."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from wikimem._core.results import Citation
from wikimem._core.schema import PageType
from wikimem._core.text.words import capitalised
from wikimem._core.values import Evidence, Operation
from wikimem._sources import Document, Statement


@dataclass(frozen=True, slots=True)
class SourceText:
    """A document, with the defaults for what it does not say about itself."""

    document: Document
    name: str  # of its file
    title: str  # the subject of statements that name none
    day: str = ""
    scope: str = ""
    record: str = ""  # the title of its page, if it is a decision record
    known: frozenset[str] = frozenset()  # the sentences that were read in its earlier version

    @property
    def me(self) -> str:
        """The "I" of an unsigned note."""
        return capitalised(self.scope.partition("/")[2]) or "User"

    @property
    def user(self) -> str:
        """The one who talks to an assistant."""
        return self.me if self.scope.startswith("user/") else "User"


class Found(NamedTuple):
    """A claim on its way to a page. Its evidence still lacks a key, a source and a date."""

    subject: str
    evidence: Evidence
    wanted: bool = True  # else it is kept only if it revises or outdates another claim


@dataclass(frozen=True, slots=True)
class Reading:
    found: list[Found] = field(default_factory=list)
    main: str = ""  # the subject that the source is about
    types: dict[str, str] = field(default_factory=dict)  # the page type suggested for a subject
    documents: tuple[str, ...] = ()  # subjects that get a page at once
    summary: str = ""
    dropped: list[tuple[str, str]] = field(default_factory=list)  # text and reason
    # What a small model skipped in a short note. Such a sentence becomes a claim if Judge finds a change in it.
    passed_over: list[Found] = field(default_factory=list)


class PageSummary(NamedTuple):
    title: str
    type: str
    opening: str = ""
    same_series: bool = False  # earlier documents of the new source's series fed it


class Filer(Protocol):
    def file(self, title: str, reading: Reading, pages: Sequence[PageSummary]) -> Reading:
        """The reading, with the title of its page as each claim's subject."""


class KnownClaim(NamedTuple):
    """A claim of the wiki, as a judge or a writer is shown it."""

    page: str  # the title
    wording: Evidence
    date: str
    keys: tuple[str, ...]  # of its evidence
    until: str = ""
    closest: int = 0  # the position of the new claim that is most like it
    standing: str = ""  # the status of its record, if that is only proposed
    record: str = ""  # the title and the file of the decision record that it comes from
    doubt: str = ""  # the newer words that may have outdated it


class Ruling(NamedTuple):
    """`relation` is that of a stored `Verdict`, and `keys` are the evidence of the known claim."""

    new: int  # the position of the new claim
    relation: str
    keys: tuple[str, ...]


class Judge(Protocol):
    @property
    def capacity(self) -> int:
        """How many known claims it should be shown."""

    def judge(self, source: SourceText, new: Sequence[Found], known: Sequence[KnownClaim]) -> list[Ruling]: ...


class Assertion(NamedTuple):
    sentence: str
    passage: str  # all that the sentence cites
    form: str = ""  # how to read it, if it is no plain statement

    @property
    def case(self) -> str:
        """As a model is shown it."""
        return "\n".join(filter(None, ["Passage:", self.passage, self.form, f"Sentence: {self.sentence}"]))


class Checker(Protocol):
    def check(self, assertions: Sequence[Assertion]) -> list[bool]:
        """Whether each passage supports its sentence."""


class PageSentence(NamedTuple):
    hash: str
    section: str
    text: str
    claims: tuple[str, ...]
    start: str = ""  # "paragraph" or "bullet", if it starts one
    columns: str = ""  # the head of its table, if it is a row


@dataclass(frozen=True, slots=True)
class Assignment:
    """A page for a writer. The claims that none of its sentences cites are the ones to work in."""

    title: str
    type: PageType
    sentences: Sequence[PageSentence]
    claims: Mapping[str, KnownClaim]  # by id
    neighbours: Sequence[str] = ()  # the titles of the nearest pages
    replaced: Mapping[str, str] = field(default_factory=dict)  # by id, the words that a claim has replaced
    elsewhere: Mapping[str, KnownClaim] = field(default_factory=dict)  # near claims of other pages, which it may cite

    def claim(self, id: str) -> KnownClaim:
        return self.claims.get(id) or self.elsewhere[id]


@dataclass(frozen=True, slots=True)
class Article:
    operations: list[Operation] = field(default_factory=list)
    related: list[str] | None = None  # None leaves the page's list as it is
    minor: tuple[str, ...] = ()  # the claims that are not worth a sentence


class Writer(Protocol):
    def write(self, assignment: Assignment) -> Article: ...


@dataclass(frozen=True, slots=True)
class Inspection:
    """A page for an editor, with the claims and pages nearest to it."""

    title: str
    claims: Sequence[KnownClaim]  # the page's own come first
    own: int  # how many those are
    suspected: Sequence[tuple[int, int]]  # the positions of the pairs that a doubt links
    pages: Sequence[PageSummary]


@dataclass(frozen=True, slots=True)
class Edits:
    verdicts: list[tuple[int, str, int]] = field(default_factory=list)  # two positions, and their relation
    same_page: str = ""
    split: list[str] = field(default_factory=list)
    questions: list[tuple[str, list[int]]] = field(default_factory=list)  # each with the claims that raise it


class Editor(Protocol):
    def inspect(self, inspection: Inspection) -> Edits: ...

    def topics(self, mentions: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Of the names, each given with claims that mention it, those that deserve a page, with its type."""


@dataclass(frozen=True, slots=True)
class Note:
    """One piece of evidence for an answer."""

    subject: str
    text: str
    citations: tuple[Citation, ...]
    date: str = ""
    until: str = ""
    status: str = "current"
    claim: str = ""
    attribute: str = ""
    speaker: str = ""
    maybe: bool = False
    cosine: float = 0.0
    page: str = ""
    rivals: tuple["Note", ...] = ()
    doubts: tuple["Note", ...] = ()  # newer statements that may have outdated it
    coming: tuple["Note", ...] = ()  # what will take its place on a later day
    amended: tuple["Note", ...] = ()  # the same matter in a later document, which supersedes its own in part
    statement: Statement | None = None  # if it is a sentence of a source


class Inquiry(NamedTuple):
    question: str
    day: str  # on which it is asked
    history: tuple[tuple[str, str], ...] = ()  # the earlier questions of the conversation, with their answers


class CitedSentence(NamedTuple):
    text: str
    notes: tuple[Note, ...]


@dataclass(frozen=True, slots=True)
class Response:
    """With no sentences, the wiki does not know."""

    sentences: list[CitedSentence] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    on_lines: bool = False  # each sentence stands alone


class Answerer(Protocol):
    @property
    def room(self) -> int:
        """How many tokens of pages and passages it should be shown. With 0 it gets the search hits alone."""

    def answer(self, inquiry: Inquiry, notes: Sequence[Note]) -> Response: ...
