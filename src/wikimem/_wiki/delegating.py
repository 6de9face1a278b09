"""Letting an agent do the extraction. Its claims are checked against the source, and builtin judges them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wikimem._core.errors import NotFound
from wikimem._core.results import IngestReport
from wikimem._core.values import digest
from wikimem._jobs.ingest.arrivals import unsettled
from wikimem._jobs.ingest.placing import Options
from wikimem._jobs.ingest.run import Ingestion, Job
from wikimem._stages.builtin import submitted
from wikimem._stages.builtin.extract import BuiltinReader
from wikimem._stages.builtin.ground import Proposals
from wikimem._store import files
from wikimem._store.draft import Draft
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    run: Ingestion
    job: Job
    text: submitted.Passage
    file: Path  # where what was submitted for it waits for the rest of its source


@dataclass(frozen=True, slots=True)
class Submitted:
    dropped: list[tuple[str, str]]
    passages_left: int
    report: IngestReport | None


def _passages(vault: Vault, session: Session, path: str = "") -> list[Passage]:
    """Those of one waiting source. `sort_out` holds back a source with a secret in it."""
    for arrival in (arrival for arrival in unsettled(vault) if path in ("", digest(arrival.label))):
        run = session.ingestion(Options(), None)
        run.report.model = f"agent:{vault.agent or 'unnamed'}"
        run.sort_out([arrival])
        for job in (job for job in run.jobs if job.extracts):
            found = []
            for number, text in enumerate(submitted.passages_of(arrival.document, job.text(Draft(vault)).known)):
                id = f"{digest(arrival.label)}-{digest(arrival.version, str(number), *text.sentences)}"
                found.append(Passage(id, run, job, text, vault.cache / "submitted" / f"{id}.json"))
            return found
    return []


def next_passage(session: Session) -> Passage | None:
    with session.fresh() as vault:
        passages = _passages(vault, session)
        return next((passage for passage in passages if not passage.file.exists()), passages[-1] if passages else None)


def submit(session: Session, id: str, claims: Sequence[Sequence[str]]) -> Submitted:
    with session.fresh(writing=True) as vault:
        passages = _passages(vault, session, id.partition("-")[0] or "none")
        passage = next((passage for passage in passages if passage.id == id), None)
        if passage is None:
            raise NotFound(f"No passage {id!r} is waiting.", hint="Its source may have changed. Take the next passage.")
        run, job, own = passage.run, passage.job, Proposals()
        submitted.add_claims(own, passage.text, claims, vault.schema)
        dropped, proposals = own.dropped, Proposals()
        files.write(passage.file, json.dumps(claims).encode())
        if left := sum(not other.file.exists() for other in passages):
            return Submitted(dropped, left, None)
        for other in passages:
            submitted.add_claims(proposals, other.text, json.loads(other.file.read_bytes()), vault.schema)
        job.reading = BuiltinReader(vault.schema, proposals).read(job.text(Draft(vault)))
        record_edits(vault)
        run.report.commits += filter(None, [vault.apply(lambda: run.plan([job])).commit])
        for other in passages:
            files.write(other.file, None)
        return Submitted(dropped, 0, run.report)
