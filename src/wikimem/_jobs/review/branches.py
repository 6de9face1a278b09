"""Changes that wait on a git branch for a person's review."""

from wikimem._core.errors import GitError
from wikimem._core.markup import escape_inline, link
from wikimem._core.values import ChangeSet, hold_key
from wikimem._store import files, history
from wikimem._store.draft import Draft, finish
from wikimem._store.history import BRANCH, HOLD, MODEL, SOURCE, Entry
from wikimem._store.merging import merge_file
from wikimem._store.pages.sources import read_source
from wikimem._store.vault import Vault

PREFIX = "wikimem/review-"


def open_branches(vault: Vault) -> dict[str, Entry]:
    """Each branch with the commit that proposed it, unless it has been merged, squashed or not."""
    found = {}
    for branch in vault.git.ask(
        "for-each-ref", "--format=%(refname:short)", "--no-merged=HEAD", f"refs/heads/{PREFIX}*"
    ).split():
        proposals = [e for e in history.entries(vault, f"HEAD..{branch}") if e.commit.operation == "ingest"]
        pages = (
            [
                p
                for p in history.changed_paths(vault, proposals[-1].parents[0], branch)
                if p.startswith(vault.layout.sources)
            ]
            if proposals
            else []
        )
        arrived = all(_has_arrived(vault, branch, path) for path in pages)
        if proposals and not arrived:
            found[branch] = proposals[-1]
    return found


def _has_arrived(vault: Vault, branch: str, page: str) -> bool:
    proposed = read_source(history.page_at(vault, branch, page), vault.layout.sources)
    known = vault.sources.known(proposed.id) if proposed else None
    return not proposed or (
        known is not None
        and all(getattr(known, name) == getattr(proposed, name) for name in ("version", "state", "fed"))
    )


def plan_accept(draft: Draft, branch: str, proposal: Entry) -> ChangeSet:
    """As a squash merge would, but page by page, so that changes made since on either side do not conflict."""
    vault = draft.vault
    base = vault.git.ask("merge-base", "HEAD", branch)
    for path in history.changed_paths(vault, base, branch):
        old, ours, theirs = vault.git.show(base, path), vault.read(path), vault.git.show(branch, path)
        if files.hash_of(ours) == files.hash_of(theirs):
            draft.include += [path] if ours is not None else []
        elif files.hash_of(ours) == files.hash_of(old):
            draft.files[path] = theirs
        elif vault.layout.is_ledger(path) or (ours is not None and theirs is not None):
            draft.files[path], clean = merge_file(vault, path, old or b"", ours or b"", theirs or b"")
            if not clean:
                raise GitError(
                    f"{path} was edited in the same lines here and on {branch}.",
                    hint=f"Run `git merge {branch}` and settle it.",
                )
    draft.journal.trailers += [
        (key, value) for key in (MODEL, SOURCE, HOLD) for value in proposal.trailers.get(key, ())
    ]
    draft.journal.trailers.append((BRANCH, branch))
    return finish(draft, "ingest", proposal.commit.summary)


def plan_reject(draft: Draft, branch: str, proposal: Entry) -> ChangeSet:
    what = f"{escape_inline(proposal.commit.summary)}, proposed on {branch}"
    draft.journal.decide("decline", tuple(proposal.trailers.get(HOLD, ())), what)
    draft.journal.log.append(f"**Rejected** {what}.")
    return finish(draft, "review", f"Reject {branch}")


def plan_proposal(draft: Draft, versions: dict[str, str], branch: str) -> ChangeSet:
    """Commits files of raw/ as they are, and sets them aside until the branch is merged."""
    draft.include += versions
    links = ", ".join(link(path, draft.layout.decisions, path) for path in versions)
    draft.journal.decide(
        "propose", tuple(hold_key(path, version) for path, version in versions.items()), f"{links} on {branch}"
    )
    return finish(draft, "propose", f"Set aside for review on {branch}")
