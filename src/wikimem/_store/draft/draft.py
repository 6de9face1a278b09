"""The working copy: pages, sources and decisions laid over the vault."""

from wikimem._core.markup import link
from wikimem._core.values import Source, quote_key_of
from wikimem._store.draft.journal import Journal
from wikimem._store.draft.page_draft import PageDraft
from wikimem._store.draft.page_drafts import PageDrafts
from wikimem._store.draft.source_drafts import SourceDrafts
from wikimem._store.vault import Vault


class Draft:
    def __init__(self, vault: Vault, model: str = "", *, as_of: str = "") -> None:
        """`model` is whatever compiles or writes prose in this draft. One `as_of` a past day is only for showing."""
        self.vault, self.schema, self.layout, self.model, self.now = (
            vault,
            vault.schema,
            vault.layout,
            model,
            vault.now(),
        )
        self.journal, self.sources = Journal(vault, self.now), SourceDrafts(vault, as_of)
        self.pages = PageDrafts(vault, self.now, self.sources, self.journal, as_of)
        self.files: dict[str, bytes | None] = {}  # to be written as they are, such as new sources
        self.include: list[str] = []
        self.reindex = False  # rebuild every index, not only those of changed folders

    def put_source(self, source: Source) -> PageDraft:
        """Records a source, and marks every page that cites it for writing."""
        source = source if source.page else source._replace(page=f"{self.layout.sources}{source.id}.md")
        known = source.id in self.sources.changed or self.vault.sources.known(source.id)
        has_moved = known and self.sources.get(source.id).path != source.path
        self.sources.put(source)
        page = self.pages.get(source.page).touch() if known else self.pages.new(source.title, "source", source.page)
        page.state["source"] = source.id
        for citing in self.pages.having("cites", source.id):
            citing.touch()
        for _, e in self.pages.evidence_from(source.id) if has_moved else ():
            for quoting in self.pages.having("rests", e.claim):
                quoting.touch()
        return page

    def deleted_quotes(self, source: Source) -> set[str]:
        """The sentences of a source from which a person has deleted a claim, by itself or with its page."""
        present = {e.key for _, e in self.pages.evidence_from(source.id)}
        known = self.journal.held("delete")
        gone = tuple(key for key in source.fed if key not in present and key not in known)
        if gone and not any(path in self.pages.blocked for path in self.vault.catalog.paths("cites", source.id)):
            self.journal.decide("delete", gone, f"claims from {link(source.title, self.layout.decisions, source.page)}")
        return {quote_key_of(key) for key in (*known, *gone)}
