"""What a replay needs to know besides the evidence, and how far sources back a claim."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from wikimem._core.schema import PageType, Schema
from wikimem._core.values import PERSON, Evidence, Source

# Two sources that share a sentence this long did not both happen to write it.
_COPIED_WORDS = 12


@dataclass(frozen=True, slots=True)
class Rules:
    schema: Schema
    source: Callable[[str], Source]
    type: PageType
    protected_since: str = ""
    pinned: bool = False
    guarded: str = ""  # when protection began: evidence recorded until then is not held back
    lapsed: Callable[..., str] = lambda _: ""  # the day on which another document superseded a source
    doubts: Mapping[str, Sequence[Evidence]] = field(default_factory=dict)  # by key: what a doubt links it to
    today: str = "9"

    def is_ahead(self, e: Evidence) -> bool:
        """Whether its source says that it starts to hold on a day that has not come."""
        return e.date[:10] > self.today and (e.source == PERSON or e.date[:10] > self.source(e.source).date[:10])

    def trust(self, e: Evidence) -> str:
        if e.source == PERSON or e.accepted:
            return "person"
        source = self.source(e.source)
        return source.trust or self.schema.trust_of(source.path)

    def is_maybe(self, e: Evidence) -> bool:
        return not e.accepted and (e.kind == "maybe" or is_proposal(self.source(e.source), self.schema))

    def guards_against(self, e: Evidence) -> bool:
        if not self.protected_since:
            return False
        if not self.guarded:
            return e.date[:10] > self.protected_since
        return e.recorded > self.guarded and (self.pinned or e.date[:10] >= self.protected_since)

    def independent(self, evidence: Sequence[Evidence]) -> list[list[Evidence]]:
        """The evidence in groups. Sources of which one copies the other, or that one agent wrote, share a group."""
        if len(evidence) == 1:
            return [[*evidence]]
        groups: list[tuple[set[str], list[Evidence]]] = []
        for e in evidence:
            marks = {f"source {e.source}", f"text {e.version or e.source}"}
            if agent := self.source(e.source).agent:
                marks.add(f"agent {agent}")
            if len(e.quote.split()) >= _COPIED_WORDS:
                marks.add(f"quote {e.quote}")
            joined = [group for group in groups if group[0] & marks]
            groups = [group for group in groups if not group[0] & marks]
            groups.append((marks.union(*(g[0] for g in joined)), [x for g in joined for x in g[1]] + [e]))
        return [members for _, members in groups]


def is_proposal(source: Source, schema: Schema) -> bool:
    return bool(source.standing) and schema.pattern("proposed").match(source.standing) is not None
