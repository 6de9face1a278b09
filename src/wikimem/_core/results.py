"""What the methods of `Wiki` return. `--json` prints the same names. Paths are relative to the wiki's root."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Citation:
    """A verbatim quote and where it stands. Runs of white space in it are single spaces."""

    source: str
    start_line: int
    end_line: int
    quote: str
    date: str | None = None
    page: int | None = None  # of a PDF
    text_file: str | None = None  # for a source that is not plain text: the file in which the lines are counted


@dataclass(frozen=True, slots=True)
class Claim:
    id: str
    page: str
    subject: str
    attribute: str | None
    value: str | None
    text: str
    status: str
    valid_from: str
    valid_to: str | None
    confidence: float
    superseded_by: str | None
    evidence: list[Citation]
    qualifier: str | None = None
    kind: str = "state"
    negated: bool = False
    disputes: list[str] = field(default_factory=list)
    doubted_by: list[str] = field(default_factory=list)  # newer claims that may have outdated it
    doubts: list[Citation] = field(default_factory=list)  # the words of each of those


@dataclass(frozen=True, slots=True)
class Confidence:
    value: float
    support: float
    independent_sources: list[str]  # the trust of each
    freshness: float
    age_days: int
    half_life_days: int | None
    standing: float


@dataclass(frozen=True, slots=True)
class Hit:
    kind: str  # claim, note or passage
    page: str
    text: str
    score: float
    status: str
    evidence: list[Citation]
    title: str = ""
    claim: str | None = None
    date: str | None = None
    doubted_by: list[str] = field(default_factory=list)
    doubts: list[Citation] = field(default_factory=list)
    loose: bool = False  # it has none of the query's words, and was found by its meaning or by a link


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence of an answer, with the quotes that back it."""

    text: str
    evidence: list[Citation]


@dataclass(frozen=True, slots=True)
class Answer:
    answer: str | None
    evidence: list[Citation]
    model: str = "builtin"
    claims: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    as_of: str | None = None
    saved: str | None = None
    sentences: list[Sentence] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Context:
    text: str
    tokens: int
    claims: list[str]
    evidence: list[Citation]


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Note:
    """What was remembered under a key."""

    key: str
    text: str
    data: Any
    source: str
    created: str
    updated: str


@dataclass(frozen=True, slots=True)
class Erasure:
    """A preview, unless `erased`. `mentions` are the files that stay and have some of the same sentences."""

    erased: bool
    removed: list[str]
    pages: list[str]
    claims: int
    commits: int
    mentions: list[str]
    remotes: list[str]
    left: list[str] = field(default_factory=list)  # places with a sentence that no other source accounts for
    commands: list[str] = field(default_factory=list)  # that clean the remotes
    unreachable: list[str] = field(default_factory=list)  # remotes whose branches could not be fetched


@dataclass(frozen=True, slots=True)
class Task:
    """What `--model agent` asks. The reply is a JSON object that fits `schema`."""

    id: str
    stage: str
    prompt: str
    schema: dict[str, Any]
    problem: str = ""  # why the last reply could not be used


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    done: int
    total: int
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Dropped:
    source: str
    text: str
    reason: str


@dataclass(slots=True)
class SourceReport:
    """`status` is compiled, revised, unchanged, copy, moved, skipped, waiting, proposed or failed."""

    source: str
    status: str
    reason: str = ""
    added: int = 0
    confirmed: int = 0
    superseded: int = 0
    disputed: int = 0
    dropped: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    pages: list[str] = field(default_factory=list)


@dataclass(slots=True)
class IngestReport:
    model: str
    sources: list[SourceReport] = field(default_factory=list)
    model_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    dropped: list[Dropped] = field(default_factory=list)
    undated: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    estimate: bool = False
    stopped: str | None = None
    branch: str | None = None
    description: str | None = None
    diff: str | None = None
    notes: list[str] = field(default_factory=list)  # such as the roles that the model may not have


@dataclass(frozen=True, slots=True)
class Change:
    """What an edit did. A dry run has a `diff` and no `commit`."""

    summary: str
    pages: list[str] = field(default_factory=list)
    commit: str | None = None
    diff: str | None = None


@dataclass(frozen=True, slots=True)
class Commit:
    commit: str
    at: str
    author: str
    summary: str
    operation: str | None = None
    model: str | None = None
    sources: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class BeliefChange:
    claim: Claim
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Log:
    commits: list[Commit]
    changes: list[BeliefChange]


@dataclass(frozen=True, slots=True)
class Finding:
    file: str
    line: int
    rule: str
    message: str
    severity: str = "error"
    fixed: bool = False


@dataclass(frozen=True, slots=True)
class Status:
    root: str
    model: str
    pages: int
    sources: int
    claims: dict[str, int]
    waiting: list[str]
    edited: list[str]
    to_review: int
    problems: list[Finding]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: str  # ok, warning or error
    detail: str
    hint: str = ""


@dataclass(frozen=True, slots=True)
class ReviewItem:
    """`kind` is dispute, unsure, merge or branch."""

    id: str
    kind: str
    summary: str
    accept: str
    reject: str
    pages: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Why:
    """Of a claim or of a page. The fields of the other are empty."""

    page: str
    claim: Claim | None = None
    confidence: Confidence | None = None
    replaced: list[Claim] = field(default_factory=list)
    replaced_by: Claim | None = None
    disputes: list[Claim] = field(default_factory=list)
    commit: Commit | None = None
    sources: list[str] = field(default_factory=list)
    dependants: list[str] = field(default_factory=list)
    stranded: list[str] = field(default_factory=list)
    gravity: float | None = None
    protected_since: str | None = None
    pinned: bool = False


@dataclass(frozen=True, slots=True)
class Action:
    """A line of a consolidation's report. `review reject` takes its id."""

    kind: str
    page: str
    detail: str
    id: str = ""


@dataclass(slots=True)
class Consolidation:
    date: str
    changed: list[Action] = field(default_factory=list)
    held: list[Action] = field(default_factory=list)
    needs_person: list[Action] = field(default_factory=list)
    audit: list[Action] = field(default_factory=list)
    sources: list[SourceReport] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    model_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    commit: str | None = None
    diff: str | None = None
    error: str | None = None
    markdown: str = ""
    questions: list[Action] = field(default_factory=list)  # that the sources leave open


@dataclass(frozen=True, slots=True)
class LintReport:
    findings: list[Finding]
    commit: str | None = None
    diff: str | None = None
