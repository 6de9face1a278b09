"""Positions for the link graph and for a subject's timeline."""

from dataclasses import dataclass
from datetime import date

from wikimem._core.gravity import Graph
from wikimem._core.results import Claim

WIDTH, HEIGHT = 1000, 680
# More nodes than this cannot be told apart, so a larger wiki shows its heaviest pages, or one page's surroundings.
_NODES, _ROUNDS, _MARGIN = 120, 160, 60
_LABEL, _LETTER = 26, 7


@dataclass(frozen=True, slots=True)
class Node:
    path: str
    x: int
    y: int
    radius: int
    gravity: float
    label: str


def _chosen(graph: Graph, focus: str) -> list[str]:
    def heaviest(pages: set[str]) -> list[str]:
        return sorted(pages, key=lambda page: (-graph.gravity(page), -len(graph.links[page]), page))

    if focus not in graph.links:
        return heaviest(set(graph.links))[:_NODES]
    found = [focus]
    for _ in range(2):
        found += heaviest({other for page in found[:_NODES] for other in graph.neighbours(page)}.difference(found))
    return found[:_NODES]


def _spread(count: int, edges: list[tuple[int, int]]) -> list[list[float]]:
    """Fruchterman and Reingold's layout, from a spiral, so that the same graph always looks the same. From 0 to 1."""
    import numpy as np

    turn, linked = np.arange(count), np.zeros((count, count))
    at = np.sqrt((turn + 0.5) / count)[:, None] * np.stack([np.cos(turn * 2.4), np.sin(turn * 2.4)], axis=1)
    for a, b in edges:
        linked[a, b] = linked[b, a] = 1
    degrees = np.maximum(linked.sum(axis=1), 1)
    linked /= np.minimum(degrees[:, None], degrees[None, :])
    ideal = 1.2 / np.sqrt(count)
    for step in np.linspace(0.15, 0.002, _ROUNDS):
        apart = at[:, None] - at[None, :]
        distance = np.maximum(np.linalg.norm(apart, axis=2), 0.01)
        force = (apart * (ideal**2 / distance**2 - linked * distance / ideal)[..., None]).sum(axis=1) - 1.5 * at
        length = np.maximum(np.linalg.norm(force, axis=1, keepdims=True), 1e-9)
        at += force / length * np.minimum(length, step)
    half = np.maximum(np.ptp(at, axis=0) / 2, 0.9 if count < 8 else 0.1)
    return list((0.5 + (at - (at.max(axis=0) + at.min(axis=0)) / 2) / (2 * half)).tolist())


def lay_out(graph: Graph, titles: dict[str, str], focus: str) -> tuple[list[Node], list[tuple[Node, Node]]]:
    """The heaviest pages are labelled first, and a label that would cover another, or a heavier page, is left out."""
    pages = _chosen(graph, focus)
    place = {page: i for i, page in enumerate(pages)}
    edges = [(place[page], place[other]) for page in pages for other in graph.links[page] if other in place]
    nodes: list[Node] = []
    for page, (across, down) in zip(pages, _spread(len(pages), edges) if pages else [], strict=True):
        x, y = round(1.6 * _MARGIN + across * (WIDTH - 3.2 * _MARGIN)), round(_MARGIN + down * (HEIGHT - 2 * _MARGIN))
        radius, title = round(4 + 15 * graph.gravity(page)), titles[page]
        label = title if len(title) <= _LABEL else title[: _LABEL - 1] + "…"
        near = (n for n in nodes if n.label and abs(n.y + n.radius - y - radius) < 16)
        covered = any(abs(n.x - x) < (len(n.label) + len(label) + 2) * _LETTER / 2 for n in near)
        covered |= any(abs(n.x - x) < len(label) * _LETTER / 2 and abs(n.y - y - radius - 10) < n.radius for n in nodes)
        nodes.append(Node(page, x, y, radius, graph.gravity(page), "" if covered else label))
    return nodes, [(nodes[a], nodes[b]) for a, b in edges]


def spans(claims: list[Claim], today: str) -> list[tuple[Claim, float, float]]:
    """Each claim, oldest first, with the start and the length of its bar in per cent."""
    days = [date.fromisoformat(day).toordinal() for day in (today[:10], *(claim.valid_from for claim in claims))]
    first, whole = min(days), max(days) - min(days) or 1

    def at(day: str) -> float:
        return round(98 * min(1.0, (date.fromisoformat(day[:10]).toordinal() - first) / whole), 1)

    found = []
    for claim in sorted(claims, key=lambda claim: claim.valid_from):
        end = claim.valid_from if claim.kind == "event" else claim.valid_to or today
        found.append((claim, at(claim.valid_from), max(2.0, round(at(end) + 2 - at(claim.valid_from), 1))))
    return found
