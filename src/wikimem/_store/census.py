"""How many claims of each status, and how many unsure pairs, each page has.

The catalogue keeps a page's counts until the page or a source of it changes, so that `status` and `review` need not
replay the whole wiki.
"""

import json
from collections import Counter

from wikimem._store.vault import Vault


def census(vault: Vault) -> dict[str, Counter[str]]:
    found, new = dict[str, Counter[str]](), []
    for path, stored in vault.catalog.counts():
        if stored is None:
            beliefs = vault.pages.beliefs(vault.pages.get(path))
            stored = json.dumps({**Counter(claim.status for claim in beliefs.claims), "unsure": len(beliefs.unsure)})
            new.append((path, stored))
        found[path] = Counter(json.loads(stored))
    if new:
        vault.catalog.keep_counts(new, vault.generation)
    return found
