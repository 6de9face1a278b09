"""One page while it is being edited."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wikimem._core.replay import Beliefs
from wikimem._core.values import BY_WORDS, Evidence, Operation
from wikimem._store.pages.editor import Line
from wikimem._store.pages.page import Block, Page

_OUTLASTS_REWORDING = (
    "claim",
    "subject",
    "date",
    "dated",
    "recorded",
    "replaces",
    "beside",
    "same",
    "judge",
    "accepted",
    "rejected",
    "promoted",
    "verdicts",
)


@dataclass(eq=False)
class PageDraft:
    stored: Page
    hash: str | None  # of the file that was read; None for a new page
    evidence: dict[str, Evidence]
    state: dict[str, str]
    meta: dict[str, Any] = field(default_factory=dict)  # frontmatter to set
    lines: dict[str, list[Line]] = field(default_factory=dict)  # new generated lines, by slot
    operations: list[Operation] = field(default_factory=list)
    corrected: dict[Block, str] = field(default_factory=dict)  # an edited block -> the key of its correction
    dead_links: set[str] = field(default_factory=set)  # paths of pages that are gone
    unjudged: set[str] = field(default_factory=set)  # keys of the evidence that builtin has yet to compare
    loaded: tuple[Evidence, ...] = ()
    touched: bool = False
    deleted: bool = False  # by a person
    replayed: Beliefs | None = None

    @property
    def path(self) -> str:
        return self.stored.path

    @property
    def title(self) -> str:
        return self.stored.title

    @property
    def subject(self) -> str:
        return self.state.get("part_of") or self.title

    def touch(self) -> "PageDraft":
        self.touched, self.replayed = True, None
        return self

    def put(self, *pieces: Evidence) -> None:
        changed = {e.key for e in pieces if e.key in self.evidence and _meaning(self.evidence[e.key]) != _meaning(e)}
        self.unjudged |= {e.key for e in pieces if not e.reader and (e.key in changed or e.key not in self.evidence)}
        self.evidence.update((e.key, e) for e in pieces)
        self._forget_verdicts_by_words(changed)
        self.touch()

    def _forget_verdicts_by_words(self, keys: set[str]) -> None:
        for e in list(self.evidence.values()) if keys else ():
            found = {v.key for v in e.verdicts if v.relation in BY_WORDS and (e.key in keys or v.key in keys)}
            if found:
                self.evidence[e.key] = e._replace(verdicts=tuple(v for v in e.verdicts if v.key not in found))

    def remove(self, pieces: Iterable[Evidence]) -> None:
        for e in list(pieces):
            del self.evidence[e.key]
            self.touch()

    def substitute(self, old: Evidence, new: Evidence) -> None:
        """The new wording takes over the claim, its dates, and all that was decided about the old."""
        self.remove([old])
        self.put(new._replace(**{name: getattr(old, name) for name in _OUTLASTS_REWORDING}))

        def renamed(keys: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(new.key if key == old.key else key for key in keys)

        for e in list(self.evidence.values()):
            verdicts = tuple(v._replace(key=new.key) if v.key == old.key else v for v in e.verdicts)
            links = e._replace(
                replaces=renamed(e.replaces), beside=renamed(e.beside), same=renamed(e.same), verdicts=verdicts
            )
            self.evidence[e.key] = links


def _meaning(e: Evidence) -> tuple[object, ...]:
    return e.text, e.attribute, e.value, e.qualifier, e.kind, e.guess, e.negated, e.changed, e.date
