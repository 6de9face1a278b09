"""The link graph. Its pages stand in the cells of a grid, so that every name can be read and tapped."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import product

from wikimem._core.gravity import Graph
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.urls import Visit

# More names than this cannot be taken in, so a larger wiki shows its heaviest pages, or one page's surroundings.
_NODES = 60
_COLUMNS = {"wide": 7, "narrow": 3}  # as in the style sheet
_FULL = {"wide": 0.6, "narrow": 0.75}  # the share of cells that have a page
Cell = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Drawing:
    columns: int
    rows: int
    cells: list[str]  # row by row, a page or ""
    edges: list[tuple[str, str, str]]  # the two pages, and the SVG path between them


def _chosen(site: Site, graph: Graph, focus: str) -> list[str]:
    def heaviest(pages: set[str]) -> list[str]:
        return sorted(pages, key=graph.places.__getitem__)[:_NODES]

    found = [focus] if focus else heaviest(set(graph.links))
    for _ in range(2 if focus else 0):
        if len(found) >= _NODES:
            break
        found += heaviest({other for page in found[:_NODES] for other in graph.neighbours(page)}.difference(found))
    return list(filter(site.title, found[:_NODES]))


def _positions(count: int, edges: list[tuple[int, int]]) -> list[tuple[float, float]]:
    """From 0 to 1, and spread evenly along each axis. The same graph always looks the same."""
    import rustworkx

    graph: rustworkx.PyGraph[int, None] = rustworkx.PyGraph()
    graph.add_nodes_from(range(count))
    graph.add_edges_from_no_data(edges)
    at = rustworkx.spring_layout(graph, seed=1, num_iter=100)
    across, down = (sorted(range(count), key=lambda node: at[node][axis]) for axis in (0, 1))
    return [((across.index(node) + 0.5) / count, (down.index(node) + 0.5) / count) for node in range(count)]


def _curve(a: Cell, b: Cell) -> str:
    """Bent, so that a link along a row does not hide behind the pages that it passes."""
    (ax, ay), (bx, by) = a, b
    bend = 0.8 / math.dist(a, b) if math.dist(a, b) > 1.5 else 0
    middle = (ax + bx + 1) / 2 + (by - ay) * bend, (ay + by + 1) / 2 - (bx - ax) * bend
    return f"M{ax + 0.5} {ay + 0.5}Q{middle[0]:.2f} {middle[1]:.2f} {bx + 0.5} {by + 0.5}"


def _drawings(graph: Graph, pages: list[str]) -> dict[str, Drawing]:
    """The heaviest pages choose their cells first."""
    number = {page: n for n, page in enumerate(pages)}
    links = ((number[page], number[other]) for page in pages for other in graph.links[page] if other in number)
    edges, drawings = sorted({(min(link), max(link)) for link in links}), {}
    positions = _positions(len(pages), edges)
    for name, columns in _COLUMNS.items():
        rows = max(math.ceil(len(pages) / columns / _FULL[name]), min(len(pages), 3))
        free, taken = list(product(range(columns), range(rows))), list[Cell]()
        for x, y in positions:
            wanted = (x * columns - 0.5, y * rows - 0.5)
            taken.append(min(free, key=partial(math.dist, wanted)))
            free.remove(taken[-1])
        placed = dict(zip(taken, pages, strict=True))
        cells = [placed.get((x, y), "") for y in range(rows) for x in range(columns)]
        curves = [(pages[a], pages[b], _curve(taken[a], taken[b])) for a, b in edges]
        drawings[name] = Drawing(columns, rows, cells, curves)
    return drawings


def graph(site: Site, visit: Visit, focus: str = "") -> str:
    whole = site.graph()
    focus = focus if focus in whole.links and site.title(focus) else ""

    def draw() -> tuple[dict[str, Drawing], list[str], dict[str, str]]:
        pages = _chosen(site, whole, focus)
        among = set(pages)
        linked = [page for page in pages if not among.isdisjoint(whole.neighbours(page))]
        types = {row.path: row.type or "note" for vault in site.vaults for row in vault.catalog.pages(pages)}
        return _drawings(whole, linked) if linked else {}, [page for page in pages if page not in linked], types

    drawings, apart, types = site.kept((whole, focus), draw)
    shown = {"drawings": drawings, "apart": apart, "types": types, "kinds": sorted(set(types.values()))}
    heavy = sorted(filter(whole.gravity, types), key=whole.gravity, reverse=True)[: 1 + len(types) // 5]
    return site.render("graph", visit, "Link graph", graph=whole, focus=focus, heavy=heavy, **shown)
