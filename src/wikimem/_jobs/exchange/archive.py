"""Claims as JSON Lines. Each line is a claim, and its `stored` key has all that is needed to make the claim again."""

import base64
import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from wikimem._core.config import FORMAT
from wikimem._core.frontmatter import text_of
from wikimem._core.values import PERSON, Source
from wikimem._store.pages.journals import held
from wikimem._store.pages.ledger import evidence_as_json
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view

KEY = "stored"
STATE_KEYS = ("guarded", "archived", "part_of")


def _unusual(record: Source) -> dict[str, Any]:
    return {name: value for name, value in record._asdict().items() if value != record._field_defaults.get(name)}


def _source(vault: Vault, source: Source, deleted: set[str]) -> dict[str, Any]:
    """Paths are relative to the raw folder, so that a scope's export can be imported anywhere."""
    versions = (source.version, *source.earlier)
    paths = {
        source.path,
        *source.earlier.values(),
        *source.pictures,
        *(source.text_of(version) for version in versions),
    }
    inside = [p for p in sorted(paths) if p.startswith(vault.layout.raw) and vault.holds(p)]
    cut = len(vault.layout.raw)
    earlier = {version: path[cut:] for version, path in source.earlier.items()}
    pictures = tuple(path[cut:] for path in source.pictures if path in inside)
    return {
        "record": _unusual(source._replace(page="", path=source.path[cut:], earlier=earlier, pictures=pictures)),
        "files": {path[cut:]: base64.b64encode(vault.read(path) or b"").decode() for path in inside},
        "deleted": sorted(deleted.intersection(source.fed)),
    }


def claim_lines(vault: Vault) -> Iterator[str]:
    """A source travels with the first claim that needs it."""
    sent, deleted, now = {PERSON}, held(vault.decisions, "delete"), vault.clock()
    for path in (row.path for row in vault.catalog.pages() if row.managed and row.readable):
        page = vault.pages.get(path)
        rules, parked_on = vault.pages.rules(page), page.state.get("source", "")
        stored = {e.key: e for e in vault.pages.evidence(page)}
        about = {
            "path": path.removeprefix(vault.layout.pages),
            "title": page.title,
            "type": page.type,
            "source": parked_on,
            "aliases": page.aliases,
            "pinned": page.pinned,
            "protected_since": text_of(page.meta.get("protected_since")),
            **{key: page.state.get(key, "") for key in STATE_KEYS},
        }
        for claim in vault.pages.beliefs(page).claims:
            new = [
                id for id in dict.fromkeys([parked_on, *(e.source for e in claim.evidence)]) if id and id not in sent
            ]
            sent.update(new)
            record = {
                "format": FORMAT,
                "page": {key: value for key, value in about.items() if value},
                "evidence": [evidence_as_json(stored[e.key]) for e in claim.evidence],
                "sources": [_source(vault, vault.sources.get(id), deleted) for id in new],
            }
            yield json.dumps(asdict(claim_view(vault, page, claim, rules, now)) | {KEY: record})
