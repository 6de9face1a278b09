"""How much of the wiki rests on a page."""

import math
from collections import defaultdict
from collections.abc import Mapping, Set
from functools import cached_property

_DAMPING, _ROUNDS = 0.85, 40
# This many stranded pages weigh as much as one step of the root of the rank.
_STRANDED = 5


class Graph:
    """`links` gives, for every page, the pages that it links to."""

    def __init__(self, links: Mapping[str, Set[str]]) -> None:
        self.links = {page: sorted(t for t in targets if t != page and t in links) for page, targets in links.items()}
        self.dependants: dict[str, list[str]] = defaultdict(list)
        for page in sorted(self.links):
            for target in self.links[page]:
                self.dependants[target].append(page)

    def gravity(self, page: str) -> float:
        """From 0, for a page that nothing links to, towards 1."""
        return round(1 - 1 / (math.sqrt(self._ranks.get(page, 1.0)) + self._cut_off.get(page, 0) / _STRANDED), 3)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each page's place in order of gravity, the heaviest first."""
        ordered = sorted(self.links, key=lambda page: (-self.gravity(page), -len(self.links[page]), page))
        return {page: place for place, page in enumerate(ordered)}

    def stranded(self, page: str) -> list[str]:
        """The pages that would be cut off from the rest without it. A lone page is no rest."""
        seen, parts = {page}, []
        for start in self.neighbours(page):
            if start not in seen:
                seen.add(start)
                part = [start]
                for member in part:
                    fresh = [other for other in self.neighbours(member) if other not in seen]
                    seen.update(fresh)
                    part += fresh
                parts.append(part)
        parts.sort(key=len)
        kept = parts[:-1] if parts and len(parts[-1]) > 1 else parts
        return sorted(member for part in kept for member in part) if self.dependants.get(page) else []

    def neighbours(self, page: str) -> list[str]:
        return list(dict.fromkeys([*self.links.get(page, ()), *self.dependants.get(page, ())]))

    @cached_property
    def _ranks(self) -> dict[str, float]:
        """PageRank, scaled so that a page with no dependants has 1 in a wiki of any size."""
        ranks = dict.fromkeys(self.links, 1.0)
        for _ in range(_ROUNDS):
            shares = {page: ranks[page] / len(targets) for page, targets in self.links.items() if targets}
            ranks |= {page: 1 + _DAMPING * sum(shares[p] for p in sources) for page, sources in self.dependants.items()}
        return ranks

    @cached_property
    def _cut_off(self) -> dict[str, int]:
        """`len(stranded(page))` for every page, from one depth-first search for articulation points."""
        found: dict[str, int] = {}
        order: dict[str, int] = {}
        for root in self.links:
            if root not in order:
                parts = self._parts_below(root, order)
                for page, sizes in parts.items():
                    largest = max([*sizes, len(parts) - 1 - sum(sizes)])
                    found[page] = len(parts) - 1 - (largest if largest > 1 else 0) if self.dependants.get(page) else 0
        return found

    def _parts_below(self, root: str, order: dict[str, int]) -> dict[str, list[int]]:
        """For each page of a component, the sizes of the subtrees that hang on it alone."""
        order[root] = len(order)
        low, size = {root: order[root]}, {root: 1}
        parts: dict[str, list[int]] = {root: []}
        stack = [(root, iter(self.neighbours(root)))]
        while stack:
            page, rest = stack[-1]
            other = next(rest, None)
            if other is None:
                stack.pop()
                if stack:
                    parent = stack[-1][0]
                    low[parent], size[parent] = min(low[parent], low[page]), size[parent] + size[page]
                    if low[page] >= order[parent]:
                        parts[parent].append(size[page])
            elif other in order:
                low[page] = min(low[page], order[other])
            else:
                order[other] = low[other] = len(order)
                size[other], parts[other] = 1, []
                stack.append((other, iter(self.neighbours(other))))
        return parts
