"""One pass over the whole wiki, planned as one change set. No step removes a claim or a page."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from wikimem._core.frontmatter import Bare, text_of
from wikimem._core.gravity import Graph
from wikimem._core.markup import link
from wikimem._core.replay import backing
from wikimem._core.results import Action, Consolidation
from wikimem._core.values import Belief, digest
from wikimem._jobs.review import queue
from wikimem._jobs.review.merging import merge_pages
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.draft.finish import planned_links
from wikimem._store.draft.frontmatter import page_confidence, stored_confidence
from wikimem._store.draft.render import is_out_of_date, is_out_of_step
from wikimem._store.graph import link_graph
from wikimem._store.history import HOLD

# However small the wiki, a pass may age this many pages.
_FEWEST_AGED = 8
_HELD = {
    "protection": "the page is protected, and one ordinary source cannot overturn it",
    "pin": "the page is pinned, so only a person decides",
    "correction": "it goes against a person's correction",
}


@dataclass(frozen=True, slots=True)
class _Chore:
    """Upkeep that time alone has made due. The most urgent comes first."""

    urgency: tuple[int, float]
    path: str
    do: Callable[[PageDraft], None]


class Sweep:
    def __init__(self, draft: Draft, report: Consolidation, used: set[str] | None) -> None:
        """`used` is the pages and sources in recent use, or None where that is not known."""
        self.draft, self.report, self.used = draft, report, used
        self.config, self.today = draft.vault.config, draft.now[:10]
        self.declined = draft.journal.held("decline", "undo")
        self.chores: list[_Chore] = []
        self.aged_today = 0
        self.protected: list[str] = []
        self.questions: list[str] = []

    def run(self) -> None:
        draft = self.draft
        self._merge_duplicates()
        stored = [row.path for row in draft.vault.catalog.pages() if row.managed and row.type != "source"]
        parked = draft.vault.catalog.parking_pages()
        paths = sorted(
            {
                *stored,
                *parked,
                *(
                    path
                    for path, page_draft in draft.pages.loaded.items()
                    if page_draft.stored.managed and not page_draft.deleted
                ),
            }
        )
        for path in paths:
            loaded = path in draft.pages.loaded
            self._tend(draft.pages.get(path))
            if not loaded and not draft.pages.loaded[path].touched:
                del draft.pages.loaded[path]  # keeps the memory flat
        self._protect(link_graph(draft.vault, planned_links(draft)), set(paths))
        self._do_chores(len(stored))
        self.report.needs_person += [
            Action("merge", item.pages[0], f"may be the same as {item.pages[1]}", item.id)
            for item in queue.merge_items(draft)
        ]
        self.report.needs_person += [
            Action("unreadable", p.file, f"line {p.line}: {p.message}") for p in draft.vault.pages.problems()
        ]

    def permit(self, kind: str, what: str) -> str:
        """What `review reject` takes to forbid the change; "" if a person has forbidden or undone it."""
        id = f"{kind}:{digest(what)}"
        return "" if id in self.declined else id

    def changed(self, kind: str, page_draft: PageDraft, why: str, id: str = "", hold: str = "") -> None:
        page_draft.touch()
        self.report.changed.append(Action(kind, page_draft.path, why, id))
        self.draft.journal.log.append(
            f"**{kind.capitalize()}** {link(page_draft.title, self.draft.layout.log, page_draft.path)}."
        )
        if hold or id:
            self.draft.journal.trailers.append((HOLD, hold or id))

    def _merge_duplicates(self) -> None:
        """Two pages with one title are certain duplicates, as when two clones have each made one."""
        draft, groups = self.draft, defaultdict(list)
        for home in draft.pages.directory.pages():
            groups[draft.schema.key(home.title)].append(home.path)
        for paths in (paths for paths in groups.values() if len(paths) > 1):
            kept, *others = sorted(
                map(draft.pages.get, paths), key=lambda s: (not self.is_protected(s), -len(s.evidence), s.path)
            )
            for old in others:
                id = queue.merge_key(old.title, kept.title)
                if not self.is_protected(old) and id not in self.declined:
                    merge_pages(draft, old, kept, "wikimem")
                    self.changed("merged", old, f"it has the same title as {kept.path}", id)

    def is_protected(self, page_draft: PageDraft) -> bool:
        return page_draft.stored.pinned or bool(self.draft.pages.rules(page_draft).protected_since)

    def _tend(self, page_draft: PageDraft) -> None:
        draft = self.draft
        self.aged_today += page_draft.state.get("aged") == self.today
        if "question" in page_draft.state:
            self.questions.append(page_draft.state["question"])
            if is_out_of_date(draft, page_draft):
                self.report.needs_person.append(
                    Action("saved answer", page_draft.path, "claims that it used have changed")
                )
                page_draft.touch()
            return
        while self._promote(page_draft):
            pass
        if not page_draft.touched and is_out_of_step(draft, page_draft):
            self.changed("refreshed", page_draft, "a day has come, or the schema or a source's record has changed")
        for item in queue.page_items(draft, page_draft):
            claim, others = item.claims[0], " and ".join(_said(other) for other in item.claims[1:])
            if claim.held_by and item.kind == "dispute":
                self.report.held.append(
                    Action(
                        "dissent", page_draft.path, f"{_said(claim)} against {others}: {_HELD[claim.held_by]}", item.id
                    )
                )
            else:
                self.report.needs_person.append(
                    Action(item.kind, page_draft.path, f"{_said(claim)} against {others}", item.id)
                )
        if "subject" in page_draft.state and "merged" not in page_draft.state:
            self._age(page_draft)

    def _promote(self, page_draft: PageDraft) -> bool:
        claims = {claim.id: claim for claim in self.draft.pages.beliefs(page_draft).claims}
        for claim in sorted((c for c in claims.values() if c.held_by == "protection"), key=lambda c: c.valid_from):
            last, held, hold = (
                page_draft.evidence[claim.evidence[-1].key],
                claims[claim.rivals[-1]],
                self.permit("promote", claim.evidence[-1].key),
            )
            if (
                hold
                and not last.promoted
                and (why := backing(claim.evidence, held.evidence, self.draft.pages.rules(page_draft)))
            ):
                page_draft.put(last._replace(promoted=self.draft.now))
                self.changed("promoted", page_draft, f"{_said(claim)} replaces {_said(held)}: {why}", claim.id, hold)
                return True
        return False

    def _age(self, page_draft: PageDraft) -> None:
        draft, config = self.draft, self.config
        now, was = page_confidence(draft, page_draft), stored_confidence(page_draft)
        sources = {draft.sources.get(e.source).path for e in page_draft.evidence.values()}
        in_use = self.used is not None and bool(self.used & {page_draft.path, *sources})
        if "archived" in page_draft.state:
            by_hand = text_of(page_draft.stored.meta.get("status")) != "deprecated"
            if in_use or by_hand:
                del page_draft.state["archived"]
                self.changed(
                    "restored", page_draft, "a person took it out of the archive" if by_hand else "it is in use again"
                )
                if by_hand:
                    draft.journal.decide("decline", (f"archive:{digest(page_draft.path)}",), "archiving a page")
            return
        if now is None or not draft.pages.rules(page_draft).type.half_life:
            return
        recent = max(e.recorded for e in page_draft.evidence.values()) > _days_before(draft.now, config.unused_days)
        if (
            now < config.archive_below
            and self.used is not None
            and not in_use
            and not recent
            and (id := self.permit("archive", page_draft.path))
        ):
            why = f"its confidence is {now:.2f}, and it has not been used for {config.unused_days} days"
            self.chores.append(_Chore((0, now), page_draft.path, lambda s: self._archive(s, why, id)))
        if not page_draft.touched and was is not None and abs(was - now) >= config.confidence_drift:
            why_decayed = f"its confidence went from {was:.2f} to {now:.2f}"
            self.chores.append(
                _Chore((1, now - was), page_draft.path, lambda s: self.changed("decayed", s, why_decayed))
            )

    def _archive(self, page_draft: PageDraft, why: str, id: str) -> None:
        page_draft.state["archived"] = self.today
        self.changed("archived", page_draft, why, id)

    def _protect(self, graph: Graph, managed: set[str]) -> None:
        draft, config = self.draft, self.config
        protected = set(draft.vault.catalog.paths("state", "protected"))
        for path, dependants in sorted(graph.dependants.items()):
            if path in protected or path not in managed or len(dependants) < config.min_dependants:
                continue
            page_draft, id = draft.pages.get(path), self.permit("protect", path)
            # A page that was guarded once and has no date now had it taken off by a person.
            if (
                graph.gravity(path) >= config.gravity_floor
                and id
                and not {"guarded", "merged", "part_of"} & page_draft.state.keys()
            ):
                page_draft.meta["protected_since"] = Bare(self.today)
                page_draft.state.pop("archived", None)
                draft.pages.guard(page_draft)
                protected.add(path)
                self.changed(
                    "protected",
                    page_draft,
                    f"its gravity is {graph.gravity(path):.2f}, with {len(dependants)} dependants",
                    id,
                )
        self.protected = sorted(protected)

    def _do_chores(self, pages: int) -> None:
        """Pages that were made together fall due together, so each day gets a share."""
        share = max(_FEWEST_AGED, int(pages * self.config.max_aged_share)) - self.aged_today
        if f"day:{self.today}" in self.declined:
            share = 0
        protected, due = set(self.protected), dict[str, list[_Chore]]()
        for chore in sorted(self.chores, key=lambda chore: (chore.urgency, chore.path)):
            if chore.urgency[0] or chore.path not in protected:
                due.setdefault(chore.path, []).append(chore)
        for path, chores in list(due.items())[: max(share, 0)]:
            page_draft = self.draft.pages.get(path)
            for chore in chores:
                chore.do(page_draft)
            if page_draft.touched:
                page_draft.state["aged"] = self.today
        self.draft.journal.trailers.append((HOLD, f"day:{self.today}"))
        if len(due) > max(share, 0):
            self.report.held.append(
                Action("upkeep", "", f"{len(due) - max(share, 0)} more pages are due, and wait for later passes")
            )


def _said(claim: Belief) -> str:
    return f"“{claim.wording.text[:160]}”"


def _days_before(now: str, days: int) -> str:
    return str(date.fromisoformat(now[:10]) - timedelta(days))
