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
from wikimem._jobs.ingest.judge import Judge
from wikimem._jobs.ingest.summaries import basis, summarise
from wikimem._jobs.review import queue
from wikimem._jobs.review.merging import merge_pages
from wikimem._models import Model
from wikimem._store.draft import Draft, Sheet
from wikimem._store.draft.finish import planned_links
from wikimem._store.draft.render import is_out_of_date, is_out_of_step, page_confidence, stored_confidence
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
    do: Callable[[Sheet], None]


class Sweep:
    def __init__(self, draft: Draft, report: Consolidation, model: Model | None, used: set[str] | None) -> None:
        """`used` is the pages and sources in recent use, or None where that is not known."""
        self.draft, self.report, self.model, self.used = draft, report, model, used
        self.config, self.today = draft.vault.config, draft.now[:10]
        self.declined = draft.held("decline", "undo")
        self.judge = Judge(model) if model else None
        self.chores: list[_Chore] = []
        self.aged_today = 0
        self.protected: list[str] = []
        self.questions: list[str] = []

    def run(self) -> None:
        draft = self.draft
        self._merge_duplicates()
        stored = draft.vault.catalog.column("SELECT path FROM pages WHERE managed AND type != 'source'")
        parked = draft.vault.catalog.column("SELECT DISTINCT path FROM names WHERE parked != ''")
        paths = sorted({*stored, *parked, *(path for path, sheet in draft.sheets.items() if sheet.page.managed)})
        for path in paths:
            loaded = path in draft.sheets
            self._tend(draft.sheet(path))
            if not loaded and not draft.sheets[path].touched:
                del draft.sheets[path]  # keeps the memory flat
        self._protect(link_graph(draft.vault, planned_links(draft)), set(paths))
        self._do_chores(len(stored))
        self.report.needs_person += [
            Action("merge", item.pages[0], f"may be the same as {item.pages[1]}", item.id)
            for item in queue.merge_items(draft)
        ]
        self.report.needs_person += [
            Action("unreadable", p.file, f"line {p.line}: {p.message}") for p in draft.vault.problems()
        ]

    def _id(self, kind: str, what: str) -> str:
        """What `review reject` takes to forbid the change; "" if a person has forbidden or undone it."""
        id = f"{kind}:{digest(what)}"
        return "" if id in self.declined else id

    def _changed(self, kind: str, sheet: Sheet, why: str, id: str = "", hold: str = "") -> None:
        sheet.touch()
        self.report.changed.append(Action(kind, sheet.path, why, id))
        self.draft.log.append(f"**{kind.capitalize()}** {link(sheet.title, self.draft.layout.log, sheet.path)}.")
        if hold or id:
            self.draft.trailers.append((HOLD, hold or id))

    def _merge_duplicates(self) -> None:
        """Two pages with one title are certain duplicates, as when two clones have each made one."""
        draft, groups = self.draft, defaultdict(list)
        for home in draft.directory.pages():
            groups[draft.schema.key(home.title)].append(home.path)
        for paths in (paths for paths in groups.values() if len(paths) > 1):
            kept, *others = sorted(
                map(draft.sheet, paths), key=lambda s: (not self._is_protected(s), -len(s.evidence), s.path)
            )
            for old in others:
                id = queue.merge_key(old.title, kept.title)
                if not self._is_protected(old) and id not in self.declined:
                    merge_pages(draft, old, kept, "wikimem")
                    self._changed("merged", old, f"it has the same title as {kept.path}", id)

    def _is_protected(self, sheet: Sheet) -> bool:
        return sheet.page.pinned or bool(self.draft.rules(sheet).protected_since)

    def _tend(self, sheet: Sheet) -> None:
        draft = self.draft
        self.aged_today += sheet.book.get("aged") == self.today
        if "question" in sheet.book:
            self.questions.append(sheet.book["question"])
            if is_out_of_date(draft, sheet):
                self.report.needs_person.append(Action("saved answer", sheet.path, "claims that it used have changed"))
                sheet.touch()
            return
        if self.judge:
            self.judge.settle(draft, sheet)
        while self._promote(sheet):
            pass
        if not sheet.touched and is_out_of_step(draft, sheet):
            self._changed("refreshed", sheet, "the schema or a source's record changed what is believed")
        for item in queue.page_items(draft, sheet):
            claim, others = item.claims[0], " and ".join(_said(other) for other in item.claims[1:])
            if claim.held_by and item.kind == "dispute":
                self.report.held.append(
                    Action("dissent", sheet.path, f"{_said(claim)} against {others}: {_HELD[claim.held_by]}", item.id)
                )
            else:
                self.report.needs_person.append(
                    Action(item.kind, sheet.path, f"{_said(claim)} against {others}", item.id)
                )
        if "subject" in sheet.book and "merged" not in sheet.book:
            self._age(sheet)
            self._refresh_summary(sheet)

    def _promote(self, sheet: Sheet) -> bool:
        claims = {claim.id: claim for claim in self.draft.beliefs(sheet).claims}
        for claim in sorted((c for c in claims.values() if c.held_by == "protection"), key=lambda c: c.valid_from):
            last, held, hold = (
                sheet.evidence[claim.evidence[-1].key],
                claims[claim.rivals[-1]],
                self._id("promote", claim.evidence[-1].key),
            )
            if hold and not last.promoted and (why := backing(claim.evidence, held.wording, self.draft.rules(sheet))):
                sheet.put(last._replace(promoted=self.draft.now))
                self._changed("promoted", sheet, f"{_said(claim)} replaces {_said(held)}: {why}", claim.id, hold)
                return True
        return False

    def _age(self, sheet: Sheet) -> None:
        draft, config = self.draft, self.config
        now, was = page_confidence(draft, sheet), stored_confidence(sheet)
        sources = {draft.source(e.source).path for e in sheet.evidence.values()}
        in_use = self.used is not None and bool(self.used & {sheet.path, *sources})
        if "archived" in sheet.book:
            by_hand = text_of(sheet.page.meta.get("status")) != "deprecated"
            if in_use or by_hand:
                del sheet.book["archived"]
                self._changed(
                    "restored", sheet, "a person took it out of the archive" if by_hand else "it is in use again"
                )
                if by_hand:
                    draft.decide("decline", (f"archive:{digest(sheet.path)}",), "archiving a page")
            return
        if now is None or not draft.rules(sheet).type.half_life:
            return
        recent = max(e.recorded for e in sheet.evidence.values()) > _days_before(draft.now, config.unused_days)
        if (
            now < config.archive_below
            and self.used is not None
            and not in_use
            and not recent
            and (id := self._id("archive", sheet.path))
        ):
            why = f"its confidence is {now:.2f}, and it has not been used for {config.unused_days} days"
            self.chores.append(_Chore((0, now), sheet.path, lambda s: self._archive(s, why, id)))
        if not sheet.touched and was is not None and abs(was - now) >= config.confidence_drift:
            why_decayed = f"its confidence went from {was:.2f} to {now:.2f}"
            self.chores.append(_Chore((1, now - was), sheet.path, lambda s: self._changed("decayed", s, why_decayed)))

    def _archive(self, sheet: Sheet, why: str, id: str) -> None:
        sheet.book["archived"] = self.today
        self._changed("archived", sheet, why, id)

    def _refresh_summary(self, sheet: Sheet) -> None:
        if self.model and basis(self.draft, sheet) not in ("", sheet.book.get("basis")):
            if sheet.touched:
                self._summarise(sheet)
            else:
                self.chores.append(_Chore((2, 0), sheet.path, self._summarise))

    def _summarise(self, sheet: Sheet) -> None:
        assert self.model
        summarise(self.draft, sheet, self.model)
        if sheet.book.get("basis") != sheet.page.book.get("basis"):
            self._changed("summarised", sheet, "its claims had changed since its summary")

    def _protect(self, graph: Graph, managed: set[str]) -> None:
        draft, config = self.draft, self.config
        protected = set(draft.vault.catalog.paths("state", "protected"))
        for path, dependants in sorted(graph.dependants.items()):
            if path in protected or path not in managed or len(dependants) < config.min_dependants:
                continue
            sheet, id = draft.sheet(path), self._id("protect", path)
            # A page that was guarded once and has no date now had it taken off by a person.
            if graph.gravity(path) >= config.gravity_floor and id and not {"guarded", "merged"} & sheet.book.keys():
                sheet.meta["protected_since"] = Bare(self.today)
                sheet.book.pop("archived", None)
                draft.guard(sheet)
                protected.add(path)
                self._changed(
                    "protected",
                    sheet,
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
            sheet = self.draft.sheet(path)
            for chore in chores:
                chore.do(sheet)
            if sheet.touched:
                sheet.book["aged"] = self.today
        self.draft.trailers.append((HOLD, f"day:{self.today}"))
        if len(due) > max(share, 0):
            self.report.held.append(
                Action("upkeep", "", f"{len(due) - max(share, 0)} more pages are due, and wait for later passes")
            )


def _said(claim: Belief) -> str:
    return f"“{claim.wording.text[:160]}”"


def _days_before(now: str, days: int) -> str:
    return str(date.fromisoformat(now[:10]) - timedelta(days))
