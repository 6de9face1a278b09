"""What a draft changes in the wiki's beliefs, for reports, the log and review."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wikimem._core.layout import Layout
from wikimem._core.markup import escape_inline, link
from wikimem._core.results import SourceReport
from wikimem._core.text.words import in_words, plural
from wikimem._core.values import Belief
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.pages.editor import shown_statuses

_LOGGED = 12


@dataclass(frozen=True, slots=True)
class Effect:
    """`what` is added, confirmed, superseded or disputed, and `source` is the id of the source that did it."""

    what: str
    source: str
    page_draft: PageDraft
    claim: Belief
    successor: Belief | None = None


def effects(draft: Draft) -> Iterator[Effect]:
    known = {e.key for page_draft in draft.pages.loaded.values() for e in page_draft.loaded}
    changed = [page_draft for page_draft in draft.pages.loaded.values() if page_draft.touched and page_draft.evidence]
    for page_draft in changed:
        yield from _effects_on_page(draft, page_draft, known)


def _effects_on_page(draft: Draft, page_draft: PageDraft, known_keys: set[str]) -> Iterator[Effect]:
    claims = {claim.id: claim for claim in draft.pages.beliefs(page_draft).claims}
    before = _statuses_before(draft, page_draft)
    new = {id: [e.source for e in c.evidence if e.key not in known_keys] for id, c in claims.items()}
    for id, claim in claims.items():
        if new[id]:
            yield from _support(page_draft, claim, new[id], existed=id in before)
        if claim.status in ("superseded", "disputed") and before.get(id) != claim.status and (id in before or new[id]):
            yield Effect(claim.status, _cause(draft, claim, new), page_draft, claim, claims.get(claim.superseded_by))


def _support(page_draft: PageDraft, claim: Belief, new_sources: list[str], *, existed: bool) -> Iterator[Effect]:
    """The first source of a wholly new claim adds it. Any other confirms it."""
    is_new = not existed and len(new_sources) == len(claim.evidence)
    for i, source in enumerate(dict.fromkeys(new_sources)):
        yield Effect("added" if is_new and not i else "confirmed", source, page_draft, claim)


def _cause(draft: Draft, claim: Belief, new_sources: Mapping[str, list[str]]) -> str:
    """The id of the source that superseded or disputed the claim. `new_sources` are by claim."""
    causes = [s for other in (claim.superseded_by, *claim.rivals, claim.id) for s in new_sources.get(other, ())]
    causes += [s.id for s in draft.sources.succession(draft.sources.get(claim.wording.source)).replaced_by]
    return next(iter(causes), claim.evidence[-1].source)


def _statuses_before(draft: Draft, page_draft: PageDraft) -> Mapping[str, str]:
    """A second replay is needed only where the page does not already show each retired or disputed claim as such."""
    shown = shown_statuses(page_draft.stored)
    if all(c.status in ("current", "rejected", shown.get(c.id)) for c in draft.pages.beliefs(page_draft).claims):
        return shown
    return {claim.id: claim.status for claim in draft.pages.beliefs_before(page_draft).claims}


def count(report: SourceReport, own: list[Effect]) -> None:
    for effect in own:
        setattr(report, effect.what, getattr(report, effect.what) + 1)
    report.pages = sorted({effect.page_draft.path for effect in own})


def counted(report: SourceReport) -> str:
    return ", ".join(
        f"{n} {what}" for what in ("added", "confirmed", "superseded", "disputed") if (n := getattr(report, what))
    )


def log_entry(layout: Layout, report: SourceReport, source_page: str, own: list[Effect]) -> str:
    """Names pages and attributes, and carries no claim text, so that erasing a source need not rewrite the log."""
    by_page: dict[PageDraft, list[Effect]] = {}
    for effect in (effect for effect in own if effect.page_draft.path != source_page):
        by_page.setdefault(effect.page_draft, []).append(effect)
    pages = [
        link(page.title, layout.log, page.path) + _changed(effects) for page, effects in list(by_page.items())[:_LOGGED]
    ]
    entry = f"**{report.status.capitalize()}** {link(report.source, layout.log, source_page)}"
    return (
        entry + (f": {counts}" if (counts := counted(report)) else "") + (f" on {in_words(pages)}." if pages else ".")
    )


def _changed(effects: list[Effect]) -> str:
    retired = [effect.claim for effect in effects if effect.what == "superseded"]
    names = [escape_inline(name) for name in dict.fromkeys(claim.attribute for claim in retired) if name][:_LOGGED]
    others = sum(not claim.attribute for claim in retired)
    return f" ({in_words([*names, *([plural(others, 'fact')] if others else [])])} changed)" if retired else ""
