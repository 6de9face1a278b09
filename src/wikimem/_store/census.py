"""How many claims of each status, and how many unsure pairs, each page has.

The catalogue keeps a page's counts until the page or a source of it changes, so that `status` and `review` need not
replay the whole wiki.
"""

import json
from collections import Counter

from wikimem._core.replay import Beliefs
from wikimem._store.vault import Vault


def _counted(beliefs: Beliefs) -> str:
    return json.dumps({**Counter(claim.status for claim in beliefs.claims), "unsure": len(beliefs.unsure)})


def keep_counts(vault: Vault, path: str, beliefs: Beliefs) -> None:
    """For whoever has replayed a page anyway."""
    vault.catalog.keep_counts([(path, _counted(beliefs))], vault.generation)


def census(vault: Vault, *, unsettled: bool = False) -> dict[str, Counter[str]]:
    """With `unsettled`, it may leave out the pages that have no dispute and no unsure pair."""
    found, new = dict[str, Counter[str]](), []
    for path, stored in vault.catalog.counts(unsettled=unsettled):
        if stored is None:
            new.append((path, stored := _counted(vault.pages.beliefs(vault.pages.get(path)))))
        found[path] = Counter(json.loads(stored))
    if new:
        vault.catalog.keep_counts(new, vault.generation)
    return found
