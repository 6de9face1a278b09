"""Wiring import and export."""

from pathlib import Path

from wikimem._core.errors import InvalidFile, NotFound, UsageError
from wikimem._core.results import IngestReport
from wikimem._core.values import ChangeSet
from wikimem._jobs.exchange import archive, listings
from wikimem._jobs.exchange.restoring import restore
from wikimem._jobs.exchange.unpacking import Archive, is_archive, read_archive
from wikimem._jobs.ingest.arrivals import from_paths
from wikimem._jobs.ingest.screening import suspects_in
from wikimem._sources import decode_source
from wikimem._store.draft import Draft, finish
from wikimem._store.vault import Vault
from wikimem._wiki import ingesting
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session

_WRITERS = {"jsonl": archive.claim_lines, "mcp": listings.memory_graph, "llms.txt": listings.llms_txt}


def export(session: Session, format: str, output: Path | None) -> str:
    if format != "html" and format not in _WRITERS:
        raise UsageError(f"{format!r} is not a format.", hint=f"Use {', '.join(_WRITERS)} or html.")
    with session.fresh() as vault:
        place = output.resolve() if output else None
        if place and place.is_relative_to(vault.root):
            inside = place.relative_to(vault.root).as_posix()
            if f"{inside}/".startswith("raw/") or vault.layout.is_page(inside):
                raise UsageError(f"{output} is among the wiki's own files.", hint="Write the export somewhere else.")
        if format == "html":
            if place is None:
                raise UsageError("A site needs a folder.", hint="Name one with --output.")
            from wikimem._jobs.site.static import write_site

            return str(write_site(session.searcher, place))
        text = "".join(f"{line}\n" for line in _WRITERS[format](vault))
    if output:
        output.write_bytes(text.encode("utf-8", "replace"))
    return text


def import_file(session: Session, path: Path, secrets: str, dry_run: bool) -> IngestReport:
    options = ingesting.options("", None, secrets)
    if not path.is_file():
        raise NotFound(f"There is no file {path}.", hint="Name the exported file.")
    with session.fresh(writing=True) as vault:
        arrival, *others = from_paths(vault, [path])
        arrival = next((own for own in others if own.label.endswith("/memories.json")), arrival)  # OpenMemory's zip
        text = decode_source(arrival.data, arrival.label)
        if is_archive(text):
            return _restore(vault, read_archive(text, arrival.label), secrets, dry_run)
        if not arrival.is_converted or arrival.document.header.get("kind") != "memories":
            problem = "it is no export of wikimem, Mem0, Letta or the MCP memory server."
            raise InvalidFile(arrival.label, 1, problem, hint="`wikimem ingest` takes other files.")
        run = session.ingestion(options, None)
        return ingesting.ingest(run, [arrival], ingesting.Delivery(dry_run=dry_run))


def _restore(vault: Vault, found: Archive, secrets: str, dry_run: bool) -> IngestReport:
    for files in found.files.values() if secrets != "allow" else ():
        for name, data in files.items():
            for suspect in suspects_in(data, name, vault.config):
                hint = "Nothing is imported. Erase that source and export again, or give --secrets allow."
                raise suspect.refusal(name, [], hint)
    report = IngestReport("builtin")

    def plan() -> ChangeSet:
        draft = Draft(vault)
        report.sources = restore(draft, found)
        return finish(draft, "import", f"Import the claims of {len(draft.sources.changed)} sources")

    if not dry_run:
        record_edits(vault)
    change = vault.apply(plan, dry_run=dry_run)
    report.commits, report.diff = [change.commit] if change.commit else [], change.diff
    return report
