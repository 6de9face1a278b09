"""The two clocks: what was true at a time, and what the wiki knew at a time."""

from collections.abc import Iterator
from contextlib import suppress

from wikimem._core.errors import InvalidFile
from wikimem._core.past import held_on, rules_then
from wikimem._core.replay import known_at, replay
from wikimem._core.results import Claim
from wikimem._core.text.dates import end_of
from wikimem._core.values import LIVE, Evidence
from wikimem._store import history
from wikimem._store.pages.page import Page
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view

# The decisions that take evidence off the pages, so that only git history still has it.
_REMOVALS = ("retract", "delete", "undo")


def claims(
    vault: Vault, paths: list[str] | None = None, *, everything: bool = False, as_of: str = "", known: str = ""
) -> Iterator[Claim]:
    """With `as_of`, each claim has the status that it had then."""
    now = vault.clock()
    for page, evidence in _evidence(vault, paths, end_of(known)):
        rules = vault.pages.rules(page)
        if as_of or known:
            rules = rules_then(rules, end_of(as_of), end_of(known))
        beliefs = replay(evidence, page.subject, rules)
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
    commit, removed = _removed_since(vault, known) if known else ("", {})
    for path in dict.fromkeys([*vault.pages.managed(), *removed] if paths is None else paths):
        gone = removed.get(path, [])
        is_there = not gone or (vault.root / path).exists()
        page = vault.pages.get(path) if is_there else history.page_at(vault, commit, path)
        evidence = [*(vault.pages.evidence(page) if is_there else ()), *gone]
        if gone:  # evidence from format 1 has no verdicts
            judged = vault.language.judged(evidence, {e.key for e in gone if not e.reader}, page.subject, vault.schema)
            evidence = list({e.key: e for e in (*evidence, *judged)}.values())
        yield page, known_at(evidence, known) if known else evidence


def _removed_since(vault: Vault, known: str) -> tuple[str, dict[str, list[Evidence]]]:
    """The commit of that time, and by page the evidence that it had and the wiki has no more."""
    if not any(d.what in _REMOVALS and d.at > known for d in vault.decisions):
        return "", {}
    commit, old = vault.git.ask("rev-list", "-1", f"--before={known[:19]} +0000", "HEAD"), dict[str, list[Evidence]]()
    changed, present = history.changed_paths(vault, commit, "HEAD") if commit else [], set[str]()
    for path in changed:
        for page, e in history.evidence_at(vault, commit, path):
            old.setdefault(page, []).append(e)
    for page in {*old, *filter(vault.layout.is_page, changed)}:
        with suppress(InvalidFile):
            present.update(key for e in vault.pages.get(page).evidence for key in (e.key, e.claim))
    return commit, {page: gone for page, pieces in old.items() if (gone := [e for e in pieces if e.key not in present])}
