"""The two clocks: what was true at a time, and what the wiki knew at a time."""

from collections.abc import Iterator

from wikimem._core.errors import InvalidFile
from wikimem._core.replay import known_at, replay
from wikimem._core.results import Claim
from wikimem._core.text.dates import end_of
from wikimem._core.values import LIVE, Evidence
from wikimem._store import history
from wikimem._store.pages.page import Page, decode, parse_page
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view, held_on

# The decisions that take evidence off the pages, so that only git history still has it.
_REMOVALS = ("retract", "delete", "undo")


def claims(
    vault: Vault, paths: list[str] | None = None, *, everything: bool = False, as_of: str = "", known: str = ""
) -> Iterator[Claim]:
    """With `as_of`, each claim has the status that it had then."""
    now = vault.clock()
    for page, evidence in _evidence(vault, paths, end_of(known)):
        rules = vault.rules(page)
        beliefs = replay(evidence, page.title, rules)
        chosen = list(beliefs.claims)
        if as_of:
            held = {claim.id for claim in held_on(beliefs, as_of)}
            chosen = [
                c._replace(status="disputed" if held.intersection(c.rivals) else "current") if c.id in held else c
                for c in chosen
                if c.id in held or (everything and c.valid_from <= end_of(as_of))
            ]
        yield from (
            claim_view(vault, page, c, rules, as_of or known or now) for c in chosen if everything or c.status in LIVE
        )


def _evidence(vault: Vault, paths: list[str] | None, known: str) -> Iterator[tuple[Page, list[Evidence]]]:
    managed = vault.catalog.column("SELECT path FROM pages WHERE managed ORDER BY path") if paths is None else paths
    removed = _removed_since(vault, known) if known else {}
    for path in dict.fromkeys([*managed, *(removed if paths is None else ())]):
        old, gone = removed.get(path, (None, []))
        page = vault.page(path) if old is None or (vault.root / path).exists() else old
        evidence = [*vault.evidence(page), *gone]
        yield page, known_at(evidence, known) if known else evidence


def _removed_since(vault: Vault, known: str) -> dict[str, tuple[Page | None, list[Evidence]]]:
    if not any(d.what in _REMOVALS and d.at > known for d in vault.decisions):
        return {}
    commit = vault.git.ask("rev-list", "-1", f"--before={known[:19]} +0000", "HEAD")
    old, present = [], set[str]()
    for path in history.changed_paths(vault, commit, "HEAD") if commit else ():
        if vault.layout.is_page(path):
            try:
                old.append(parse_page(path, decode(vault.git.show(commit, path) or b"")))
                present.update(key for e in vault.page(path).evidence for key in (e.key, e.claim))
            except InvalidFile:
                continue
    return {page.path: (page, gone) for page in old if (gone := [e for e in page.evidence if e.key not in present])}
