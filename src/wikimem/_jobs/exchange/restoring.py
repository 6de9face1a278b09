"""Entering an export's claims into a draft, with their ids, dates and decisions."""

import posixpath
from typing import Any

from wikimem._core.frontmatter import Bare
from wikimem._core.markup import code_span, link
from wikimem._core.results import SourceReport
from wikimem._core.values import PERSON, Evidence, Source, content_hash, hold_key
from wikimem._jobs.exchange.archive import STATE_KEYS
from wikimem._jobs.exchange.unpacking import Archive
from wikimem._store.draft import Draft, PageDraft
from wikimem._store.draft.directory import Home
from wikimem._store.history import HOLD, SOURCE


def restore(draft: Draft, archive: Archive) -> list[SourceReport]:
    """A source that the wiki has already is left as it is, so importing twice changes nothing."""
    reports = {}
    for id, source in archive.sources.items():
        known = draft.vault.sources.known(id)
        path = known.path if known else _add_source(draft, archive, source)
        reports[id] = SourceReport(path, "unchanged" if known else "compiled")
    for path, every in archive.evidence.items():
        pieces = [e for e in every if e.source in draft.sources.changed]
        keys = {e.key for e in pieces}
        for e in sorted((e for e in every if e.source == PERSON), key=lambda e: e.recorded):
            if keys.intersection(e.replaces):
                keys.add(e.key)
                pieces.append(e)
        for e in pieces:
            page_draft = _file(draft, archive.pages[path], e)
            if e.source == PERSON:
                where = link(page_draft.title, draft.layout.decisions, page_draft.path)
                draft.journal.decide("correct", (e.key, *e.replaces), f"on {where}, {code_span(e.quote)}", e.by)
            else:
                report = reports[e.source]
                report.added, report.pages = report.added + 1, sorted({*report.pages, page_draft.path})
            for key in e.judged("doubts"):
                draft.pages.doubt(e.key, key)
    return list(reports.values())


def _add_source(draft: Draft, archive: Archive, source: Source) -> str:
    files, places = archive.files[source.id], {}
    for name in dict.fromkeys([source.path, *source.earlier.values(), *files]):
        path = draft.layout.raw + name
        taken = draft.files.get(path) or draft.vault.read(path)
        if name in files and taken is not None and (taken != files[name] or draft.sources.all("raw", path)):
            stem, suffix = posixpath.splitext(path)
            path = path if name.startswith(".text/") else f"{stem}-{content_hash(source.id.encode())[:4]}{suffix}"
        places[name] = path
        if name in files and draft.vault.read(path) is None:
            draft.files[path] = files[name]
        elif name in files:
            draft.include.append(path)
    earlier = {version: places[name] for version, name in source.earlier.items()}
    pictures = tuple(places[name] for name in source.pictures if name in files)
    source = source._replace(path=places[source.path], earlier=earlier, pictures=pictures)
    page = draft.put_source(source).path
    if archive.deleted[source.id]:
        draft.journal.decide(
            "delete", archive.deleted[source.id], f"claims from {link(source.title, draft.layout.decisions, page)}"
        )
    draft.journal.log.append(f"**Imported** {link(source.path, draft.layout.log, page)}.")
    draft.journal.trailers += [(SOURCE, source.path), (HOLD, hold_key(source.path, source.version))]
    return source.path


def _file(draft: Draft, page: dict[str, Any], e: Evidence) -> PageDraft:
    name = e.subject or page["title"]
    home = next((home for home in draft.pages.directory.exact(name) if home.writable), None)
    if not home and e.subject and "source" in page:
        home = Home(draft.sources.get(page["source"]).page, name, parked=True)
        draft.pages.directory.add(name, home)
    page_draft = draft.pages.get(home.path) if home else _new_page(draft, page)
    draft.pages.add(page_draft, e._replace(subject=home.title if home and home.parked else ""))
    if page_draft.hash is None and "archived" in page:
        page_draft.state["archived"] = page["archived"]
    return page_draft


def _new_page(draft: Draft, page: dict[str, Any]) -> PageDraft:
    path = draft.layout.pages + page["path"]
    is_free = path not in draft.pages.loaded and not draft.vault.is_taken(path) and "/." not in path
    is_article = draft.layout.is_page(path) and draft.layout.is_article(path) and path != draft.layout.decisions
    kind = page.get("type") if page.get("type") not in ("source", "answer") else ""
    page_draft = draft.pages.new(
        page["title"], kind or draft.schema.type("").name, path if is_free and is_article else ""
    )
    page_draft.state |= {key: page[key] for key in STATE_KEYS if key in page}
    page_draft.state["names"] = "\n".join(page.get("aliases", ()))
    page_draft.meta |= {key: Bare(str(page[key]).lower()) for key in ("pinned", "protected_since") if page.get(key)}
    return page_draft
