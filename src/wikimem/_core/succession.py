"""Which documents supersede which. Either one may say so, and they may arrive in any order."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from wikimem._core.values import Source

# Finds the sources that have a catalogue edge of a kind and a name.
Lookup = Callable[[str, str], Iterable[Source]]


@dataclass(frozen=True, slots=True)
class Succession:
    """Each source comes with whether the supersession is only in part."""

    successors: tuple[tuple[Source, bool], ...] = ()
    predecessors: tuple[tuple[Source, bool], ...] = ()

    @property
    def replaced_by(self) -> list[Source]:
        return [source for source, in_part in self.successors if not in_part]


def _meant(referrer: Source, name: str, lookup: Lookup) -> list[Source]:
    """Where several documents have the name, the one in the referrer's folder."""
    found = [s for s in lookup("named", name.lstrip("~")) if s.id != referrer.id and s.state == "compiled"]
    return (
        found
        if len(found) == 1
        else [s for s in found if posixpath.dirname(s.path) == posixpath.dirname(referrer.path)]
    )


def succession(source: Source, lookup: Lookup) -> Succession:
    if source.state != "compiled":
        return Succession()
    others = [other for name in source.names for other in lookup("refers", name) if other.state == "compiled"]

    def side(own: tuple[str, ...], theirs: Callable[[Source], tuple[str, ...]]) -> tuple[tuple[Source, bool], ...]:
        said = [(other, name[0] == "~") for name in own for other in _meant(source, name, lookup)]
        for other in others:
            names = [name for name in theirs(other) if name.lstrip("~") in source.names]
            said += [
                (other, name[0] == "~") for name in names if any(s.id == source.id for s in _meant(other, name, lookup))
            ]
        # If either says "in part", it is.
        merged = {other.id: (other, in_part) for other, in_part in sorted(said, key=lambda pair: pair[1])}
        return tuple(merged[id] for id in sorted(merged))

    return Succession(side(source.replaced_by, lambda s: s.replaces), side(source.replaces, lambda s: s.replaced_by))
