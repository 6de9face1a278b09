"""Wiring corrections to commits."""

import re
from collections.abc import Callable

from wikimem._core.errors import NotFound
from wikimem._core.markup import link
from wikimem._core.results import Answer, Change, ReviewItem
from wikimem._core.values import ChangeSet
from wikimem._jobs.answer.saving import answer_path, plan_saving
from wikimem._jobs.review import branches, queue, retracting
from wikimem._jobs.review.merging import merge_pages
from wikimem._jobs.review.undoing import plan_undo
from wikimem._store.draft import Draft, finish
from wikimem._store.draft.filing import has_pending_edits, take_in_edits
from wikimem._store.history import SOURCE
from wikimem._store.vault import Vault
from wikimem._store.views import claim_view

_KINDS = {"dispute": "a disputed claim", "unsure": "a possible change", "merge": "a merge"}
_WORDING = {
    "dispute": ("{0}: the first claim is disputed", "it holds, and its rivals go to History", "it is rejected"),
    "unsure": ("{0}: the first claim may replace the second", "it replaces the second", "both hold"),
    "merge": ("{0} may be the same as {1}", "the first page is merged into the second", "they stay apart"),
}


def record_edits(vault: Vault) -> str | None:
    """Hand edits get a commit of their own, so that undoing the next change cannot undo them."""
    if not has_pending_edits(vault):
        return None

    def plan() -> ChangeSet:
        draft = Draft(vault)
        take_in_edits(draft)
        return finish(draft, "edits", "Take in edits made by hand")

    commit = vault.apply(plan).commit
    vault.refresh()
    return commit


def _apply(vault: Vault, plan: Callable[[Draft], ChangeSet], dry_run: bool) -> Change:
    if not dry_run:
        record_edits(vault)
    return vault.apply(lambda: plan(Draft(vault)), dry_run=dry_run)


def retract(vault: Vault, name: str, dry_run: bool) -> Change:
    def plan(draft: Draft) -> ChangeSet:
        source = retracting.find_source(draft, name)
        retracting.retract(draft, source)
        draft.journal.trailers.append((SOURCE, source.path))
        return finish(draft, "retract", f"Retract {source.path}")

    return _apply(vault, plan, dry_run)


def merge(vault: Vault, page: str, into: str, dry_run: bool) -> Change:
    def plan(draft: Draft) -> ChangeSet:
        old, kept = (draft.pages.get(vault.pages.find(name)) for name in (page, into))
        merge_pages(draft, old, kept)
        return finish(draft, "merge", f"Merge {old.path} into {kept.path}")

    return _apply(vault, plan, dry_run)


def save_answer(vault: Vault, question: str, answer: Answer) -> str:
    _apply(vault, lambda draft: plan_saving(draft, question, answer), False)
    return answer_path(vault.layout, question)


def undo(vault: Vault, commit: str, dry_run: bool) -> Change:
    return _apply(vault, lambda draft: plan_undo(draft, commit), dry_run)


def review(vault: Vault) -> list[ReviewItem]:
    draft, found = Draft(vault), []
    for branch, entry in branches.open_branches(vault).items():
        summary = f"{entry.commit.summary}; read it with `git diff HEAD...{branch}`"
        found.append(ReviewItem(branch, "branch", summary, "its changes are merged", "the branch is deleted"))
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


def decide(vault: Vault, id: str, accept: bool, dry_run: bool) -> Change:
    for branch, entry in branches.open_branches(vault).items():
        if id in (branch, branch.removeprefix(branches.PREFIX)):
            plan_branch = branches.plan_accept if accept else branches.plan_reject
            change = _apply(vault, lambda draft: plan_branch(draft, branch, entry), dry_run)  # noqa: B023
            if not dry_run:
                vault.git.attempt("branch", "-D", branch)
                vault.refresh()
                record_edits(vault)
            return change

    def plan(draft: Draft) -> ChangeSet:
        if not accept and re.fullmatch(r"(archive|protect|merge|topic):\w{8}", id):  # from a consolidation's report
            draft.journal.decide("decline", (id,), f"a consolidation's change of the kind “{id.partition(':')[0]}”")
            return finish(draft, "review", f"Reject {id}")
        item: queue.Item | None
        # A dispute can be decided by the id of any of its sides.
        if (found := draft.pages.claim(id)) and found[1].status == "disputed":
            item = queue.dispute_item(*found, {claim.id: claim for claim in draft.pages.beliefs(found[0]).claims})
        else:
            item = next((i for i in queue.items(draft) if i.id == id), None)
        if item is None:
            raise NotFound(f"Nothing with the id {id!r} is waiting for review.", hint="`wikimem review` lists the ids.")
        queue.decide(draft, item, accept=accept)
        verb = "Accept" if accept else "Reject"
        page = link(draft.pages.get(item.pages[0]).title, draft.layout.log, item.pages[0])
        draft.journal.log.append(f"**{verb}ed** {_KINDS[item.kind]} on {page}.")
        return finish(draft, "review", f"{verb} {item.kind} {id} on {item.pages[0]}")

    return _apply(vault, plan, dry_run)
