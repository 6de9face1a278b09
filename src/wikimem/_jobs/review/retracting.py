"""Taking a source's evidence off every page. What it superseded returns by replay, so no model is needed."""

import posixpath

from wikimem._core.errors import NotFound
from wikimem._core.markup import link
from wikimem._core.values import Source
from wikimem._jobs.ingest.screening import suspects_in
from wikimem._store.draft import Draft
from wikimem._store.pages.sources import source_id


def find_source(draft: Draft, name: str) -> Source:
    """By its path in raw/, its id, its page or its file name. A file that is still waiting can be retracted too."""
    vault = draft.vault
    given = name.replace("\\", "/").removeprefix(vault.root.as_posix() + "/").removeprefix("./")
    sources = vault.sources.all()
    waiting = [hash for _, hash, *_ in vault.catalog.raw_files([given])]
    if waiting and not any(given in (s.path, *s.earlier.values()) for s in sources):
        draft.include.append(given)
        return Source(
            source_id(given, waiting[0]),
            given,
            posixpath.basename(given),
            version=waiting[0],
            date=draft.now,
            dated="clock",
            recorded=draft.now,
        )
    for matches in (
        lambda s: given in (s.path, s.id, s.page, s.path.removeprefix(vault.layout.raw), *s.earlier.values()),
        lambda s: posixpath.basename(given) == posixpath.basename(s.path),
        lambda s: given in (posixpath.splitext(posixpath.basename(s.path))[0], s.title),
    ):
        found = [source for source in sources if matches(source)]
        if len(found) > 1:
            raise NotFound(
                f"{name!r} could be {' or '.join(s.path for s in found[:5])}.", hint="Give its path in raw/."
            )
        if found:
            return found[0]
    raise NotFound(
        f"No source {name!r} has been ingested.", hint="Give its path in raw/, as `wikimem claims` shows it."
    )


def retract(draft: Draft, source: Source) -> None:
    if source.state == "retracted":
        return
    waiting = draft.vault.read(source.path) if source.path in draft.include else None
    for suspect in suspects_in(waiting or b"", source.path, draft.vault.config):
        raise suspect.refusal(source.path, [], "Retracting would commit it. Move the file out of raw/ instead.")
    pieces = draft.pages.evidence_from(source.id)
    for error in draft.pages.blocked.values():
        raise error
    draft.put_source(source._replace(state="retracted", fed=()))
    source = draft.sources.get(source.id)
    for page_draft, e in pieces:
        page_draft.remove([e])
    draft.journal.decide("retract", (source.id,), link(source.path, draft.layout.decisions, source.page))
    pages = dict.fromkeys(
        link(page_draft.title, draft.layout.log, page_draft.path) for page_draft, _ in pieces if page_draft.evidence
    )
    where = f" from {', '.join(pages)}" if pages else ""
    draft.journal.log.append(f"**Retracted** {link(source.path, draft.layout.log, source.page)}{where}.")
