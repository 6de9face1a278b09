"""Joining two pages about one subject."""

from wikimem._core.errors import UsageError
from wikimem._core.frontmatter import Bare
from wikimem._core.markup import link
from wikimem._store.draft import Draft, Sheet
from wikimem._store.draft.filing import move_evidence


def merge_pages(draft: Draft, old: Sheet, kept: Sheet, by: str = "") -> None:
    """The old page stays as a pointer, with whatever a person wrote on it, so that every link keeps working."""
    if old is kept:
        raise UsageError(f"Both names mean {old.path}.", hint="Name two pages.")
    for sheet in (old, kept):
        if "merged" in sheet.book:
            raise UsageError(f"{sheet.path} is already merged into {sheet.book['merged']}.", hint="Name that page.")
        if not sheet.page.managed or "source" in sheet.book:
            what = "a source's page" if sheet.page.managed else "a person's page"
            hint = "Name a subject's page. A line `<!-- wikimem -->` lets wikimem edit a page of yours."
            raise UsageError(f"{sheet.path} is {what}, which cannot be merged.", hint=hint)
    names = [old.title, *old.page.aliases, *old.book.get("names", "").split("\n")]
    draft.directory.forget(draft.home_of(old))
    move_evidence(draft, old, list(old.evidence.values()), kept)
    for name in filter(None, names):
        draft.directory.add(name, draft.home_of(kept))
    old.touch().book["merged"] = kept.title
    kept.touch().book["names"] = "\n".join(
        filter(None, dict.fromkeys([*kept.book.get("names", "").split("\n"), *names]))
    )
    kept.book["absorbed"] = "\n".join(filter(None, [kept.book.get("absorbed", ""), old.path]))
    if old.page.pinned and not kept.page.pinned:
        kept.meta["pinned"] = Bare("true")
    for sheet in draft.having("link", old.path):
        sheet.touch()

    def both(page: str) -> str:
        return f"{link(old.title, page, old.path)} into {link(kept.title, page, kept.path)}"

    draft.decide("merge", (), both(draft.layout.decisions), by)
    draft.log.append(f"**Merged** {both(draft.layout.log)}.")
