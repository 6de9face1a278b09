"""A working copy of the wiki in memory. Every operation edits a `Draft`, which then gives its change set."""

from wikimem._store.draft.draft import Draft
from wikimem._store.draft.finish import finish
from wikimem._store.draft.page_draft import PageDraft

__all__ = ["Draft", "PageDraft", "finish"]
