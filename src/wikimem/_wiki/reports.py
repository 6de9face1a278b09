"""The commands that only read: why, log and status."""

import re

from wikimem._core.confidence import confidence
from wikimem._core.errors import NotFound, WikimemError
from wikimem._core.results import BeliefChange, Claim, Log, Page, Status, Why
from wikimem._core.text.dates import just_before, parse_when
from wikimem._jobs.ingest.arrivals import unsettled
from wikimem._jobs.ingest.pictures import without_embedded
from wikimem._jobs.ingest.placing import Options, place
from wikimem._jobs.review import branches, queue
from wikimem._store import clocks, history
from wikimem._store.census import census
from wikimem._store.draft import Draft
from wikimem._store.graph import link_graph
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view


def page(vault: Vault, name: str) -> Page:
    path = vault.layout.index if name in ("index", vault.layout.index) else vault.pages.find(name)
    data = vault.read(path) or b""
    row = vault.catalog.page(path)
    return Page(path, row.title if row else "Index", data.decode("utf-8", "replace"))


def claims(vaults: list[Vault], name: str | None, everything: bool, as_of: str, known: str) -> list[Claim]:
    found, missing = list[Claim](), list[NotFound]()
    for vault in reversed(vaults):
        try:
            paths = vault.pages.with_parts(vault.pages.find(name)) if name else None
        except NotFound as error:
            missing.append(error)
        else:
            found += clocks.claims(vault, paths, everything=everything, as_of=as_of, known=known)
    if len(missing) == len(vaults):
        raise missing[0]
    return found


def _marked(vault: Vault, target: str) -> str:
    """The claim that a footnote mark, such as [^70ed], stands for. Any other target is returned as it is."""
    if not (given := re.fullmatch(r"\[?\^(\w+)\]?", target)):
        return target
    records = (record for path in vault.pages.managed() if (record := vault.pages.get(path).record))
    blocks = (block for record in records for block in record.blocks if not block.until)
    ids = {id for block in blocks for mark, id in zip(block.marks, block.claims, strict=False) if mark == given[1]}
    if len(ids) > 1:
        raise NotFound(f"{target} could be {' or '.join(sorted(ids))}.", hint="Give one of these ids.")
    return ids.pop() if ids else target


def why(vault: Vault, target: str) -> Why:
    draft = Draft(vault)
    for path in vault.pages.edited():
        draft.pages.get(path)  # a correction has its id before it is recorded
    if found := draft.pages.claim(_marked(vault, target)):
        page_draft, claim = found
        rules, beliefs = draft.pages.rules(page_draft), draft.pages.beliefs(page_draft).claims
        views = {c.id: claim_view(vault, page_draft.stored, c, rules, draft.now) for c in beliefs}
        commits = history.entries(
            vault, f"-S{claim.id}", paths=(page_draft.path, vault.layout.ledger_of(claim.evidence[0].source))
        )
        return Why(
            page=page_draft.path,
            claim=views[claim.id],
            confidence=confidence(claim, rules, draft.now),
            replaced=[views[c.id] for c in beliefs if c.superseded_by == claim.id],
            replaced_by=views.get(claim.superseded_by),
            disputes=[views[id] for id in claim.rivals],
            commit=commits[-1].commit if commits else None,
            sources=list(dict.fromkeys(c.source for c in views[claim.id].evidence)),
            dependants=vault.catalog.paths("rests", claim.id),
        )
    try:
        path = vault.pages.find(target)
    except NotFound as error:
        if "could be" in str(error):
            raise
        hint = "Give a page's title, a claim's id as search shows it, or a footnote mark such as [^70ed]."
        raise NotFound(f"There is no claim or page {target!r}.", hint=hint) from None
    page = vault.pages.get(path)
    rules = vault.pages.rules(page)
    sources = list(dict.fromkeys(vault.sources.get(e.source).path for e in page.evidence))
    commits = history.entries(vault, "-1", paths=(path,))
    graph = link_graph(vault)
    return Why(
        path,
        commit=commits[0].commit if commits else None,
        sources=sources,
        dependants=graph.dependants.get(path, []),
        stranded=graph.stranded(path),
        gravity=graph.gravity(path),
        protected_since=rules.protected_since or None,
        pinned=page.pinned,
    )


def log(vault: Vault, since: str, limit: int) -> Log:
    if not since:
        return Log([entry.commit for entry in history.entries(vault, f"--max-count={min(max(limit, 0), 10**9)}")], [])
    start = since if len(since) > 10 else since + "T00:00:00.000Z"
    commits = [
        entry.commit for entry in history.entries(vault) if parse_when(entry.commit.at, "The commit date") >= start[:19]
    ]
    before = {claim.id: claim for claim in clocks.claims(vault, everything=True, known=just_before(start))}
    after = {claim.id: claim for claim in clocks.claims(vault, everything=True)}
    changes = [
        BeliefChange(claim, before[id].status if id in before else None, after[id].status if id in after else None)
        for id, claim in (before | after).items()
    ]
    return Log(commits, [change for change in changes if change.before != change.after])


def waiting(vault: Vault) -> list[str]:
    draft, found = Draft(vault), []
    for arrival in without_embedded(unsettled(vault)):
        try:
            known = vault.sources.all("raw", arrival.label) or vault.catalog.paths("holds", arrival.label)
            # Converting takes long, and could only show that the file is empty.
            if (arrival.is_converted and arrival.is_readable and not known) or place(draft, arrival, Options()).source:
                found.append(arrival.label)
        except WikimemError:
            found.append(arrival.label)
        arrival.release()
    return found


def status(vault: Vault, model: str) -> Status:
    counts = census(vault).values()
    sources = vault.catalog.source_count()
    return Status(
        root=str(vault.root),
        model=model,
        pages=len(vault.catalog.pages()) - sources,
        sources=sources,
        claims={name: sum(page[name] for page in counts) for name in ("current", "disputed", "superseded", "rejected")},
        waiting=waiting(vault),
        edited=sorted(
            {
                *vault.pages.edited(),
                *vault.writer.uncommitted_pages(),
            }
        ),
        to_review=len(queue.items(Draft(vault))) + len(branches.open_branches(vault)),
        problems=vault.pages.problems(),
    )
