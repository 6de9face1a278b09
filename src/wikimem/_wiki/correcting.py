"""Wiring corrections to commits."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from wikimem._core.errors import StalePlan
from wikimem._core.markup import link
from wikimem._core.results import Answer, Change, ReviewItem
from wikimem._core.values import ChangeSet
from wikimem._jobs.answer.saving import answer_path, plan_saving
from wikimem._jobs.review import branches, queue, retracting
from wikimem._jobs.review.merging import merge_pages
from wikimem._jobs.review.undoing import plan_undo
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.filing import has_pending_edits, take_in_edits
from wikimem._store.history import SOURCE, Entry
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view

_KINDS = {"dispute": "a disputed claim", "unsure": "a possible change", "merge": "a merge"}
_WORDING = {
    "dispute": ("{0}: the first claim is disputed", "it holds, and its rivals go to History", "it is rejected"),
    "unsure": ("{0}: the first claim may replace the second", "it replaces the second", "both hold"),
    "merge": ("{0} may be the same as {1}", "the first page is merged into the second", "they stay apart"),
}


def record_edits(vault: Vault, amends: str = "") -> str | None:
    """Hand edits get a commit of their own, so that undoing the next change cannot undo them.

    What a merge has left to settle is nobody's edit, and joins the commit that it `amends`.
    """
    if not has_pending_edits(vault):
        return None

    def plan() -> ChangeSet:
        draft = Draft(vault)
        take_in_edits(draft)
        return replace(finish(draft, "edits", "Take in edits made by hand"), amends=amends)

    commit = vault.apply(plan).commit
    vault.refresh()
    return commit


def apply(vault: Vault, plan: Callable[[Draft], ChangeSet], dry_run: bool = False) -> Change:
    if not dry_run:
        record_edits(vault)
    return vault.apply(lambda: plan(Draft(vault)), dry_run=dry_run)


def retract(vault: Vault, name: str, dry_run: bool) -> Change:
    def plan(draft: Draft) -> ChangeSet:
        source = retracting.find_source(draft, name)
        retracting.retract(draft, source)
        draft.journal.trailers.append((SOURCE, source.path))
        return finish(draft, "retract", f"Retract {source.path}")

    return apply(vault, plan, dry_run)


def merge(vault: Vault, page: str, into: str, dry_run: bool) -> Change:
    def plan(draft: Draft) -> ChangeSet:
        old, kept = (draft.pages.get(vault.pages.find(name)) for name in (page, into))
        merge_pages(draft, old, kept)
        return finish(draft, "merge", f"Merge {old.path} into {kept.path}")

    return apply(vault, plan, dry_run)


def save_answer(vault: Vault, question: str, answer: Answer) -> str:
    apply(vault, lambda draft: plan_saving(draft, question, answer), False)
    return answer_path(vault.layout, question)


def undo(vault: Vault, commit: str, dry_run: bool) -> Change:
    return apply(vault, lambda draft: plan_undo(draft, commit), dry_run)


def review(vault: Vault) -> list[ReviewItem]:
    found = []
    for branch, entry in branches.open_branches(vault).items():
        summary = f"{entry.commit.summary}; read it with `git diff HEAD...{branch}`"
        found.append(ReviewItem(branch, "branch", summary, "its changes are merged", "the branch is deleted"))
    return found + queued(vault)


def queued(vault: Vault) -> list[ReviewItem]:
    """All items but the branches."""
    draft, found = Draft(vault), []
    for item in queue.items(draft):
        page_drafts = [draft.pages.get(path) for path in item.pages]
        shown = [(page_drafts[0], claim) for claim in item.claims] or [
            (s, c) for s in page_drafts for c in draft.pages.beliefs(s).claims[:1]
        ]
        claims = [
            claim_view(vault, page_draft.stored, claim, draft.pages.rules(page_draft), draft.now)
            for page_draft, claim in shown
        ]
        summary, accept, reject = _WORDING[item.kind]
        found.append(
            ReviewItem(
                item.id,
                item.kind,
                summary.format(*(c.subject for c in claims), *item.pages),
                accept,
                reject,
                list(item.pages),
                claims,
            )
        )
    return found


def decide(vault: Vault, id: str, accept: bool, dry_run: bool, seen: Collection[str] = ()) -> Change:
    """`seen` are the claims that the person was shown. Nothing is decided if the item has others by now."""
    for branch, entry in branches.open_branches(vault).items():
        if id in (branch, branch.removeprefix(branches.PREFIX)):
            return _decide_branch(vault, branch, entry, accept, dry_run)

    def plan(draft: Draft) -> ChangeSet:
        if not accept and re.fullmatch(r"(archive|protect|merge|topic):\w{8}", id):  # from a consolidation's report
            draft.journal.decide("decline", (id,), f"a consolidation's change of the kind “{id.partition(':')[0]}”")
            return finish(draft, "review", f"Reject {id}")
        item = queue.find_item(draft, id)
        if seen and item.claims and set(seen) != {claim.id for claim in item.claims}:
            raise StalePlan("The item has changed since it was shown.", hint="Look at it again.")
        queue.decide(draft, item, accept=accept)
        verb = "Accept" if accept else "Reject"
        page = link(draft.pages.get(item.pages[0]).title, draft.layout.log, item.pages[0])
        draft.journal.log.append(f"**{verb}ed** {_KINDS[item.kind]} on {page}.")
        return finish(draft, "review", f"{verb} {item.kind} {id} on {item.pages[0]}")

    return apply(vault, plan, dry_run)


def _decide_branch(vault: Vault, branch: str, proposal: Entry, accept: bool, dry_run: bool) -> Change:
    plan = branches.plan_accept if accept else branches.plan_reject
    change = apply(vault, lambda draft: plan(draft, branch, proposal), dry_run)
    if dry_run:
        return change
    vault.git.attempt("branch", "-D", branch)
    vault.refresh()
    return replace(change, commit=record_edits(vault, change.commit or "") or change.commit)
