"""The exports that other tools read: the MCP memory server's graph, and llms.txt."""

import json
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote

from wikimem._core.markup import escape_inline, visible
from wikimem._core.results import Claim
from wikimem._store import clocks
from wikimem._store.graph import link_graph
from wikimem._store.vault import Vault

_DESCRIPTION = 200


def _by_subject(vault: Vault) -> dict[tuple[str, str], list[Claim]]:
    found = defaultdict(list)
    for claim in clocks.claims(vault):
        found[claim.page, claim.subject].append(claim)
    return found


def memory_graph(vault: Vault) -> Iterator[str]:
    """That format has no dates and no history, so it gets what holds now."""
    subjects, links = _by_subject(vault), link_graph(vault).links
    types = {row.path: row.type for row in vault.catalog.pages() if row.type != "source"}
    names = {page: subject for page, subject in subjects if page in types}
    entities: dict[str, tuple[str, list[str]]] = {}
    for (page, subject), claims in subjects.items():
        said = [claim.text + " (disputed)" * (claim.status == "disputed") for claim in claims]
        entities.setdefault(subject, (types.get(page) or "concept", []))[1].extend(said)
    for name, (kind, observations) in entities.items():
        yield json.dumps({"type": "entity", "name": name, "entityType": kind, "observations": observations})
    for page, name in names.items():
        attributes = {c.value: f"has {c.attribute}" for c in subjects[page, name] if c.attribute and not c.negated}
        said = [claim.text.casefold() for claim in subjects[page, name]]
        for other in (names[target] for target in links.get(page, ()) if target in names):
            if any(other.casefold() in text for text in said):  # not one that only History links to
                relation = attributes.get(other, "mentions")
                yield json.dumps({"type": "relation", "from": name, "to": other, "relationType": relation})


def llms_txt(vault: Vault) -> Iterator[str]:
    """Paths are from the wiki's root, which is where the file belongs."""
    yield from (f"# {escape_inline(vault.root.name)}", "", f"> {' '.join(vault.schema.guidance.split())}")
    sections: dict[str, list[str]] = defaultdict(list)
    for path in vault.pages.readable():
        page = vault.pages.get(path)
        openings = [b.body for b in page.blocks if b.kind == "sentence" or (b.kind == "line" and b.name == "summary")]
        current = (claim.wording.text for claim in vault.pages.beliefs(page).claims if claim.status == "current")
        about = (visible(openings[0]).replace("**", "") if openings else next(current, ""))[:_DESCRIPTION]
        section = "Optional" if not vault.layout.is_article(path) else (page.type or "note").capitalize()
        sections[section].append(
            f"- [{escape_inline(page.title)}]({quote(path)}){': ' * bool(about)}{escape_inline(about)}"
        )
    for name in sorted(sections, key=lambda name: (name == "Optional", name)):
        yield from ("", f"## {escape_inline(name)}", "", *sections[name])
