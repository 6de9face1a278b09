"""One page while it is being edited."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wikimem._core.replay import Beliefs
from wikimem._core.values import Evidence
from wikimem._store.pages.editor import Line
from wikimem._store.pages.page import Page


@dataclass(eq=False)
class Sheet:
    page: Page
    hash: str | None  # of the file that was read; None for a new page
    evidence: dict[str, Evidence]
    book: dict[str, str]
    meta: dict[str, Any] = field(default_factory=dict)  # frontmatter to set
    prose: dict[str, list[Line]] = field(default_factory=dict)  # new plain text, by slot
    renamed: dict[int, str] = field(default_factory=dict)  # line of an edited bullet -> key of its correction
    dead_links: set[str] = field(default_factory=set)  # paths of pages that are gone
    loaded: tuple[Evidence, ...] = ()
    touched: bool = False
    replayed: Beliefs | None = None

    @property
    def path(self) -> str:
        return self.page.path

    @property
    def title(self) -> str:
        return self.page.title

    def touch(self) -> "Sheet":
        self.touched, self.replayed = True, None
        return self

    def put(self, *pieces: Evidence) -> None:
        self.evidence.update((e.key, e) for e in pieces)
        self.touch()

    def remove(self, pieces: Iterable[Evidence]) -> None:
        for e in list(pieces):
            del self.evidence[e.key]
            self.touch()

    def substitute(self, old: Evidence, new: Evidence) -> None:
        """The new wording takes over the claim, its dates, and all that was decided about the old."""
        self.remove([old])
        kept = (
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
        )
        self.put(new._replace(**{name: getattr(old, name) for name in kept}))
        for e in list(self.evidence.values()):
            for name in ("replaces", "beside", "same"):
                if old.key in getattr(e, name):
                    keys: dict[str, Any] = {name: tuple(new.key if key == old.key else key for key in getattr(e, name))}
                    self.put(e := e._replace(**keys))
