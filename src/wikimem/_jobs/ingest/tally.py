"""What a draft changes in the wiki's beliefs, for reports, the log and review."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wikimem._core.layout import Layout
from wikimem._core.markup import link
from wikimem._core.results import SourceReport
from wikimem._core.values import Belief
from wikimem._store.draft import Draft, Sheet
from wikimem._store.pages.editor import shown_statuses

_LOGGED = 12


@dataclass(frozen=True, slots=True)
class Effect:
    """`what` is added, confirmed, superseded or disputed, and `source` is the id of the source that did it."""

    what: str
    source: str
    sheet: Sheet
    claim: Belief
    successor: Belief | None = None


def effects(draft: Draft) -> Iterator[Effect]:
    known = {e.key for sheet in draft.sheets.values() for e in sheet.loaded}
    for sheet in [sheet for sheet in draft.sheets.values() if sheet.touched and sheet.evidence]:
        claims = {claim.id: claim for claim in draft.beliefs(sheet).claims}
        before = _statuses_before(draft, sheet)
        new = {id: [e.source for e in c.evidence if e.key not in known] for id, c in claims.items()}
        for id, claim in claims.items():
            for i, source in enumerate(dict.fromkeys(new[id])):
                first = not i and id not in before and len(new[id]) == len(claim.evidence)
                yield Effect("added" if first else "confirmed", source, sheet, claim)
            if claim.status in ("superseded", "disputed") and before.get(id) != claim.status:
                causes = [s for other in (claim.superseded_by, *claim.rivals, id) for s in new.get(other, ())]
                cause = next(iter(causes), claim.evidence[-1].source)
                yield Effect(claim.status, cause, sheet, claim, claims.get(claim.superseded_by))


def _statuses_before(draft: Draft, sheet: Sheet) -> Mapping[str, str]:
    """A second replay is needed only where the page does not already show each retired or disputed claim as such."""
    shown = shown_statuses(sheet.page)
    if all(c.status in ("current", "rejected", shown.get(c.id)) for c in draft.beliefs(sheet).claims):
        return shown
    return {claim.id: claim.status for claim in draft.beliefs_before(sheet).claims}


def count(report: SourceReport, own: list[Effect]) -> None:
    for effect in own:
        setattr(report, effect.what, getattr(report, effect.what) + 1)
    report.pages = sorted({effect.sheet.path for effect in own})


def counted(report: SourceReport) -> str:
    return ", ".join(
        f"{n} {what}" for what in ("added", "confirmed", "superseded", "disputed") if (n := getattr(report, what))
    )


def log_entry(layout: Layout, report: SourceReport, source_page: str, own: list[Effect]) -> str:
    """Names pages and ids, and carries no claim text, so that erasing a source need not rewrite the log."""
    counts = counted(report)
    sheets = list(dict.fromkeys(effect.sheet for effect in own if effect.sheet.path != source_page))
    pages = ", ".join(link(sheet.title, layout.log, sheet.path) for sheet in sheets[:_LOGGED])
    retired = ", ".join([effect.claim.id for effect in own if effect.what == "superseded"][:_LOGGED])
    entry = f"**{report.status.capitalize()}** {link(report.source, layout.log, source_page)}"
    return (
        entry
        + (f": {counts}" if counts else "")
        + (f" on {pages}" if pages else "")
        + (f". Retired {retired}." if retired else ".")
    )
