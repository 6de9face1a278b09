"""How many claims of each status, and how many unsure pairs, each page has.

The catalogue keeps a page's counts until the page or a source of it changes, so that `status` and `review` need not
replay the whole wiki.
"""

import json
from collections import Counter

from wikimem._store.vault import Vault


def census(vault: Vault) -> dict[str, Counter[str]]:
    catalog, found, new = vault.catalog, dict[str, Counter[str]](), []
    for path, stored in catalog.rows("SELECT path, json FROM pages LEFT JOIN counts USING (path) WHERE managed"):
        if stored is None:
            beliefs = vault.beliefs(vault.page(path))
            stored = json.dumps({**Counter(claim.status for claim in beliefs.claims), "unsure": len(beliefs.unsure)})
            new.append((path, stored))
        found[path] = Counter(json.loads(stored))
    if new:
        with catalog.db as db:
            db.execute("BEGIN IMMEDIATE")
            if catalog.generation == vault.generation:  # or another process has seen a change meanwhile
                db.executemany("REPLACE INTO counts VALUES (?, ?)", new)
    return found
