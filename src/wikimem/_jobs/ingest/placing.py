"""Deciding what an arrival is: a new source, a new version of one, a copy, or nothing new."""

import itertools
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from wikimem._core.errors import InvalidFile
from wikimem._core.text.dates import find_dates
from wikimem._core.values import SET_ASIDE, Source, hold_key
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._sources import SUFFIXES
from wikimem._sources import convert as _convert
from wikimem._store import files
from wikimem._store.draft import Draft
from wikimem._store.pages.sources import source_id

_YEARS_AHEAD = 20


@dataclass(frozen=True, slots=True)
class Options:
    date: str = ""
    trust: str = ""
    recompile: bool = False
    defer: bool = False
    secrets: str = "refuse"
    bulk: bool = False


@dataclass(frozen=True, slots=True)
class Placement:
    """`source` is the record to write, and None where there is nothing to do."""

    status: str
    path: str
    reason: str = ""
    source: Source | None = None
    previous: Source | None = None

    @property
    def needs_extraction(self) -> bool:
        return self.source is not None and self.status in ("compiled", "revised")


def place(draft: Draft, arrival: Arrival, options: Options) -> Placement:
    if arrival.failure:
        raise arrival.failure
    if passed_over := _passed_over(draft, arrival):
        return passed_over
    known = _known_source(draft, arrival)
    found = _again(draft, arrival, known, options) if known else _first_time(draft, arrival, options)
    if found.source and not arrival.named and hold_key(found.path, arrival.version) in draft.journal.held(*SET_ASIDE):
        return Placement("skipped", found.path, "it was undone, or is in review; name it to compile it")
    if found.source and options.defer and found.needs_extraction:
        return _queued(found, found.source)
    return found


def _label(arrival: Arrival) -> str:
    return arrival.places[0] if arrival.in_raw else arrival.label


def _passed_over(draft: Draft, arrival: Arrival) -> Placement | None:
    """The placement of a link, of a file that cannot be read, or of an earlier version. None for anything else."""
    label = _label(arrival)
    if arrival.in_raw and arrival.file and arrival.file.is_symlink():
        return Placement("skipped", label, "it is a link; name it to have its target copied")
    if not arrival.is_readable:
        if arrival.named and arrival.data is not None:
            raise InvalidFile(
                label,
                1,
                "this kind of file cannot be read.",
                hint=f"Convert it to one of {', '.join(SUFFIXES + _convert.SUFFIXES)}.",
            )
        reason = "a picture needs the extra [ocr]" if arrival.is_picture else "not a kind of file that can be read"
        return Placement("skipped", label, reason)
    if arrival.in_raw and draft.vault.catalog.paths("holds", label) and not draft.sources.all("raw", label):
        return Placement("unchanged", label, "an earlier version of another source")
    return None


def _known_source(draft: Draft, arrival: Arrival) -> Source | None:
    """The source that the arrival is a version of, going by its path in raw/ or by its origin."""
    column, value = ("raw", _label(arrival)) if arrival.in_raw else ("origin", arrival.origin)
    known = next(iter(draft.sources.all(column, value) if value else ()), None)
    if not known or known.converted != arrival.is_converted:
        return None
    if not arrival.in_raw and known.state == "retracted" and known.version != arrival.version:
        return None
    return known


def _queued(found: Placement, source: Source) -> Placement:
    waiting = source._replace(state="waiting")
    if found.previous and found.previous.state != "waiting":
        # The record keeps the version that its claims came from, so the new text counts as changed.
        moved = {found.previous.version: found.previous.path} if found.path != found.previous.path else {}
        waiting = found.previous._replace(path=found.path, earlier={**found.previous.earlier, **moved})
    return replace(found, status="waiting", reason="queued", source=waiting)


def _dated(draft: Draft, arrival: Arrival, options: Options) -> tuple[str, str]:
    document = arrival.document
    if not options.date and document.date_problem:
        line, text = document.date_problem
        if not any(find_dates(text)):
            raise InvalidFile(arrival.label, line, f"{text} cannot be its date.", hint="Correct it, or give --date.")
        hint = 'Set date_order = "dmy" or "mdy" in wikimem.toml, or give --date.'
        raise InvalidFile(arrival.label, line, f"the date {text} could be day first or month first.", hint=hint)
    if stated := options.date or document.date:
        if int(stated[:4]) > int(draft.now[:4]) + _YEARS_AHEAD:
            problem = f"{stated[:10]} is too far ahead to be its date, and it would outrank every other source."
            raise InvalidFile(arrival.label, 1, problem, hint="Correct it, or give its true date with --date.")
        return stated, "stated"
    return draft.now, "unknown" if options.bulk else "clock"


def _again(draft: Draft, arrival: Arrival, known: Source, options: Options) -> Placement:
    if known.state == "retracted":
        return Placement("skipped", known.path, "it is retracted")
    source = known._replace(trust=options.trust or known.trust)
    same = known.version == arrival.version
    if same and options.date:
        source = source._replace(date=options.date, dated="stated")
    if same and known.state != "waiting" and not (options.recompile and known.state == "compiled"):
        return (
            Placement("unchanged", known.path)
            if source == known
            else Placement("updated", known.path, "new date or trust", source, known)
        )
    if same:
        return Placement("compiled", known.path, "", source._replace(state="compiled"), known)
    if arrival.document.derived:
        return Placement("skipped", known.path, "it now holds text that wikimem wrote, which is no evidence")
    path = known.path
    if not arrival.in_raw:
        stem, suffix = posixpath.splitext(known.path if not known.earlier else next(iter(known.earlier.values())))
        stem = stem if "/." not in stem else posixpath.splitext(known.path)[0]
        path = _free(draft, arrival, (known.path, *(f"{stem}.v{n}{suffix}" for n in range(2, 10_000))))
    date, dated = _dated(draft, arrival, replace(options, bulk=False))
    source = source._replace(
        path=path, version=arrival.version, date=date, dated=dated, recorded=draft.now, state="compiled"
    )
    return Placement("revised" if known.state == "compiled" else "compiled", path, "", source, known)


def _first_time(draft: Draft, arrival: Arrival, options: Options) -> Placement:
    label = _label(arrival)
    if _has_nothing_to_record(arrival):
        return Placement("skipped", label, "it has no text")
    date, dated = _dated(draft, arrival, options)
    twins = [s for s in draft.sources.all("version", arrival.version) if s.state != "copy"]
    if arrival.in_raw and (gone := _first_without_a_file(draft, twins)):
        return Placement("moved", label, f"from {gone.path}", gone._replace(path=label), gone)
    twin = _repeated_source(draft, arrival, twins, date, dated)
    if twin and not arrival.in_raw:
        return _as_repeat(draft, arrival, twin, options)
    path = label if arrival.in_raw else _new_path(draft, arrival)
    source = Source(
        id=source_id(path, arrival.version), path=path, title=_title(arrival, path, date)[:200],
        version=arrival.version, date=date, dated=dated, recorded=draft.now, author=arrival.document.author[:200],
        trust=options.trust, origin=arrival.origin, url=arrival.label if arrival.url else "", agent=draft.vault.agent,
        converted=arrival.is_converted, doi=arrival.document.header.get("doi", "")[:200],
    )  # fmt: skip
    return _as_new(arrival, source, twin)


def _has_nothing_to_record(arrival: Arrival) -> bool:
    # A picture in raw/ is recorded all the same, or every run would look at it again. So is a note that has a key.
    return arrival.document.empty and not (arrival.in_raw and (arrival.is_picture or arrival.is_typed))


def _first_without_a_file(draft: Draft, sources: list[Source]) -> Source | None:
    return next((s for s in sources if not (draft.vault.root / s.path).exists() and s.path not in draft.files), None)


def _repeated_source(draft: Draft, arrival: Arrival, twins: list[Source], date: str, dated: str) -> Source | None:
    """Of the sources with the arrival's text, the one that it only repeats."""
    twin = next((s for s in reversed(twins) if dated != "stated" or s.date == date), None)
    if twin and arrival.is_typed and dated != "stated" and (twin.state == "retracted" or not _still_holds(draft, twin)):
        return None  # Said again after it had stopped being so: that is news.
    return twin


def _as_repeat(draft: Draft, arrival: Arrival, twin: Source, options: Options) -> Placement:
    if twin.state == "waiting":
        return _again(draft, arrival, twin, options)
    if twin.state == "retracted":
        return Placement("skipped", twin.path, "it is retracted")
    is_same_file = not arrival.file or posixpath.basename(twin.path) == arrival.file.name
    return Placement("unchanged" if is_same_file else "copy", twin.path, "the wiki has this text")


def _title(arrival: Arrival, path: str, date: str) -> str:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    stem = re.sub(r" [0-9a-f]{32}(?:_all)?$", "", stem)  # Notion's id
    return arrival.document.title or (f"Note of {date[:10]}" if arrival.is_typed else stem)


def _as_new(arrival: Arrival, source: Source, twin: Source | None) -> Placement:
    if twin:
        return Placement("copy", source.path, f"a copy of {twin.path}", source._replace(state="copy"))
    if arrival.document.derived:
        record = source._replace(state="derived") if arrival.in_raw else None
        return Placement("skipped", source.path, "wikimem wrote this text, so it is no evidence", record)
    return Placement("compiled", source.path, "", source)


def _still_holds(draft: Draft, source: Source) -> bool:
    claims = (
        claim
        for page_draft in draft.pages.having("cites", source.id)
        for claim in draft.pages.beliefs(page_draft).claims
    )
    return all(claim.status != "superseded" for claim in claims if any(e.source == source.id for e in claim.evidence))


def _new_path(draft: Draft, arrival: Arrival) -> str:
    stem, suffix = posixpath.splitext(arrival.places[0])
    names = itertools.chain(arrival.places, (f"{stem}-{n}{suffix}" for n in itertools.count(2)))
    return _free(draft, arrival, (name + ("" if suffix else ".txt") for name in names))


def _free(draft: Draft, arrival: Arrival, paths: Iterable[str]) -> str:
    """The first path that is unused, or that holds these very bytes and belongs to no other source."""
    planned = {path.lower() for path in draft.files}
    for path in paths:
        if path.lower() not in planned and not draft.vault.is_taken(path):
            if not draft.sources.all("raw", path):
                return path
        elif (draft.vault.root / path).is_symlink():
            continue
        elif (draft.vault.root / path).is_file() and files.hash_of(draft.vault.read(path)) == arrival.version:
            owners = draft.sources.all("raw", path)
            if all(arrival.origin and s.origin == arrival.origin for s in owners) and not draft.vault.catalog.paths(
                "holds", path
            ):
                return path
    raise AssertionError("the candidates do not end")
