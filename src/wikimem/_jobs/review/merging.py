"""Joining two pages about one subject."""

from wikimem._core.errors import UsageError
from wikimem._core.frontmatter import Bare
from wikimem._core.markup import link
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.draft.filing import move_evidence


def merge_pages(draft: Draft, old: PageDraft, kept: PageDraft, by: str = "") -> None:
    """The old page stays as a pointer, with whatever a person wrote on it, so that every link keeps working."""
    if old is kept:
        raise UsageError(f"Both names mean {old.path}.", hint="Name two pages.")
    for page_draft in (old, kept):
        if "merged" in page_draft.state:
            raise UsageError(
                f"{page_draft.path} is already merged into {page_draft.state['merged']}.", hint="Name that page."
            )
        if not page_draft.stored.managed or "source" in page_draft.state:
            what = "a source's page" if page_draft.stored.managed else "a person's page"
            hint = "Name a subject's page. A line `<!-- wikimem -->` lets wikimem edit a page of yours."
            raise UsageError(f"{page_draft.path} is {what}, which cannot be merged.", hint=hint)
    names = [old.title, *old.stored.aliases, *old.state.get("names", "").split("\n")]
    draft.pages.directory.forget(draft.pages.home_of(old))
    move_evidence(draft, old, list(old.evidence.values()), kept)
    for part in draft.pages.parts_of(old):
        part.touch().state["part_of"] = kept.state.get("subject", kept.title)
    for name in filter(None, names):
        draft.pages.directory.add(name, draft.pages.home_of(kept))
    old.touch().state["merged"] = kept.title
    kept.touch().state["names"] = "\n".join(
        filter(None, dict.fromkeys([*kept.state.get("names", "").split("\n"), *names]))
    )
    kept.state["absorbed"] = "\n".join(filter(None, [kept.state.get("absorbed", ""), old.path]))
    if old.stored.pinned and not kept.stored.pinned:
        kept.meta["pinned"] = Bare("true")
    for page_draft in draft.pages.having("link", old.path):
        page_draft.touch().dead_links.add(old.path)

    def both(page: str) -> str:
        return f"{link(old.title, page, old.path)} into {link(kept.title, page, kept.path)}"

    draft.journal.decide("merge", (), both(draft.layout.decisions), by)
    draft.journal.log.append(f"**Merged** {both(draft.layout.log)}.")
