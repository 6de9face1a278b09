"""The views of what changed and of what is proposed, told as beliefs. The diff of the prose is there on request."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from wikimem._core.results import Commit, ReviewItem
from wikimem._jobs.review import branches, shifts
from wikimem._jobs.review.shifts import Shifts
from wikimem._jobs.site.site import Site
from wikimem._jobs.site.urls import Visit
from wikimem._store import history
from wikimem._store.vault import Vault

_COMMITS, _LATELY, _DIFF_LINES, _REVIEWED, _KEPT = 20, 4, 2000, 50, 200
_SOURCES_IN_A_LIST, _SOURCES_IN_A_VIEW = 4, 40
_BOOKKEEPING = re.compile(
    r"\[\^[a-z0-9]{4,8}\]|^.revision: .*|"
    r' ?<a id="\w+" data-sum="\w*"></a>'
    r"| ?<!-- (?:wikimem|source|decision|opening|overview|notice|about|records|fed|answer|[a-z0-9]{8})\b[^<>]*-->"
)


class Told(NamedTuple):
    commit: Commit
    shifts: Shifts


class Chronicle:
    """What each commit did. That stays as it is, so it is kept while the wiki changes."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._epoch = vault, ""
        # In a large wiki git takes long to tell which commits touch it.
        self._log = lru_cache(8)(
            lambda head, n, skip: history.entries(vault, f"-{n}", f"--skip={skip}", head or "HEAD")
        )
        self._shifts: dict[tuple[str, int], Shifts] = {}

    def tell(self, entry: history.Entry, most_sources: int = _SOURCES_IN_A_LIST) -> Told:
        epoch = self._vault.catalog.state("epoch")  # an erasure changes it
        if epoch != self._epoch or len(self._shifts) >= _KEPT:
            self._epoch, self._shifts = epoch, {}
        if (key := (entry.commit.commit, most_sources)) not in self._shifts:
            self._shifts[key] = shifts.of_commit(self._vault, entry, most_sources)
        return Told(entry.commit, self._shifts[key])

    def latest(self, count: int, skip: int = 0) -> list[Told]:
        return [self.tell(entry) for entry in self._log(self._vault.git.head(), count, skip)]

    def lately(self) -> list[Told]:
        return [told for told in self.latest(2 * _LATELY) if told.shifts.listed][:_LATELY]


def changes(site: Site, visit: Visit, chronicle: Chronicle, skip: int) -> str:
    told = chronicle.latest(_COMMITS + 1, skip)
    older = skip + _COMMITS if len(told) > _COMMITS else 0
    return site.render("changes", visit, "Changes", told=told[:_COMMITS], older=older)


def diff(site: Site, visit: Visit, chronicle: Chronicle, revision: str) -> str:
    entry = site.entry(revision)
    told, files = chronicle.tell(entry, _SOURCES_IN_A_VIEW), site.kept(revision, lambda: _patches(site.vault, entry))
    return site.render("diff", visit, site.in_words(entry.commit.summary), told=told, files=files)


def _patches(vault: Vault, entry: history.Entry) -> list[tuple[str, list[str], bool]]:
    """Each page with the lines of its diff, without their bookkeeping, and whether those are cut short."""
    files, left = [], _DIFF_LINES
    for path, patch in history.patches(vault, entry):
        lines = [_BOOKKEEPING.sub("", line) for line in patch[:left]]
        files.append((path, [line for line in lines if line[1:].strip()], len(patch) > len(lines)))
        if (left := left - len(lines)) <= 0 or len(files) == _SOURCES_IN_A_VIEW:
            break
    return files


def review(site: Site, visit: Visit, items: Sequence[ReviewItem]) -> str:
    proposed = {
        branch: Told(entry.commit, shifts.of_branch(site.vault, branch, _SOURCES_IN_A_VIEW))
        for branch, entry in branches.open_branches(site.vault).items()
    }
    total = len(items) + len(proposed)
    return site.render("review", visit, "Review", proposed=proposed, items=items[:_REVIEWED], total=total)
