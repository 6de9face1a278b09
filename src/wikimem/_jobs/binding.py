"""Putting a claim beside those that a judge has linked it to, since a replay sees one page."""

from wikimem._core.values import Evidence, Verdict, digest, quote_key_of
from wikimem._store.draft import Draft, PageDraft


def bind(draft: Draft, e: Evidence, written: str, *, is_placed: bool = False) -> bool:
    """Adds the evidence to the page of each claim that it repeats, ends or contradicts. Returns whether there is one.

    `written` is the date of its source. With `is_placed` it stands on a page already, and the others get copies.
    """
    homes: dict[tuple[PageDraft, str], list[Verdict]] = {}
    doubts = [verdict for verdict in e.verdicts if verdict.relation == "doubts"]
    for verdict in (verdict for verdict in e.verdicts if verdict.relation != "doubts"):
        page = draft.pages.home_of_evidence(verdict.key)
        if page:
            old = page.evidence[verdict.key]
            homes.setdefault((page, old.subject), []).append(verdict)
            # "Since January" does not make a later note older than the one that it corrects.
            if verdict.relation == "ends" and e.date <= old.date < written:
                e = e._replace(date=written)
    for page in filter(None, map(draft.pages.home_of_evidence, e.replaces)):
        homes.setdefault((page, next(page.evidence[key].subject for key in e.replaces if key in page.evidence)), [])
    for number, ((page, subject), verdicts) in enumerate(homes.items()):
        is_copy = bool(number) or is_placed
        key = quote_key_of(e.key) + digest(e.key, page.path, subject, size=3) if is_copy else e.key
        own = (*verdicts, *(() if is_copy else doubts), *(page.evidence[key].verdicts if key in page.evidence else ()))
        draft.pages.add(
            page,
            e._replace(key=key, claim=key if is_copy else e.claim, subject=subject, verdicts=()).with_verdicts(own),
        )
    return bool(homes)
