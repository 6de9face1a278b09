"""Letting an agent do the extraction. Its claims are checked and reconciled exactly as a model's are."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wikimem._core.errors import NotFound
from wikimem._core.results import IngestReport
from wikimem._core.text.words import squeeze
from wikimem._core.values import digest
from wikimem._jobs.ingest.arrivals import unsettled
from wikimem._jobs.ingest.placing import Options
from wikimem._jobs.ingest.propose import Chunk, Reading, Triple, checked_proposals
from wikimem._jobs.ingest.run import Ingestion, Job
from wikimem._store import files
from wikimem._store.vault import Vault
from wikimem._wiki.correcting import record_edits
from wikimem._wiki.session import Session

# An agent reads more at a time than a small model does.
_CHUNKS_A_PASSAGE = 5


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    run: Ingestion
    job: Job
    chunk: Chunk
    file: Path  # where what was submitted for it waits for the rest of its source


@dataclass(frozen=True, slots=True)
class Submitted:
    dropped: list[tuple[str, str]]
    passages_left: int
    report: IngestReport | None


def _passages(vault: Vault, session: Session, path: str = "") -> list[Passage]:
    """Those of one waiting source. `sort_out` holds back a source with a secret in it."""
    for arrival in (arrival for arrival in unsettled(vault) if path in ("", digest(arrival.label))):
        run = Ingestion(vault, None, Options(), session.progress)
        run.report.model = f"agent:{vault.agent or 'unnamed'}"
        run.sort_out([arrival])
        for job in (job for job in run.jobs if job.extracts):
            chunks, found = run.chunks(job), []
            for start in range(0, len(chunks) or 1, _CHUNKS_A_PASSAGE):
                statements = tuple(s for chunk in chunks[start : start + _CHUNKS_A_PASSAGE] for s in chunk.statements)
                id = f"{digest(arrival.label)}-{digest(arrival.version, str(start), *(s.quote for _, s in statements))}"
                chunk = Chunk(arrival.document.title, statements)
                found.append(Passage(id, run, job, chunk, vault.cache / "submitted" / f"{id}.json"))
            return found
    return []


def next_passage(session: Session) -> Passage | None:
    with session.fresh() as vault:
        passages = _passages(vault, session)
        return next((passage for passage in passages if not passage.file.exists()), passages[-1] if passages else None)


def _reading(passage: Passage, claims: Sequence[Sequence[str]]) -> tuple[Reading, list[tuple[str, str]]]:
    """Each claim is a subject, an attribute, a value and a quote. Code finds the sentence."""
    statements = [statement for _, statement in passage.chunk.statements]
    triples, lost = [list[Triple]() for _ in statements], []
    for subject, attribute, value, quote in claims:
        words = squeeze(quote or value)
        places = (i for i, s in enumerate(statements) if words in f"{s.speaker}: {s.text}" or words in s.quote)
        if words and (at := next(places, None)) is not None:
            triples[at].append((subject, attribute, value))
        else:
            lost.append((f"{subject}, {attribute}: {value}", f"{'quote' if quote else 'value'} not in source"))
    return Reading(passage.chunk, [(claim[0], "") for claim in claims], triples), lost


def submit(session: Session, id: str, claims: Sequence[Sequence[str]]) -> Submitted:
    with session.fresh(writing=True) as vault:
        passages = _passages(vault, session, id.partition("-")[0] or "none")
        passage = next((passage for passage in passages if passage.id == id), None)
        if passage is None:
            raise NotFound(f"No passage {id!r} is waiting.", hint="Its source may have changed. Take the next passage.")
        run, job, document = passage.run, passage.job, passage.job.arrival.document
        reading, dropped = _reading(passage, claims)
        dropped += checked_proposals(document, [reading], vault.schema, lambda: True).dropped
        files.write(passage.file, json.dumps(claims).encode())
        if left := sum(not other.file.exists() for other in passages):
            return Submitted(dropped, left, None)
        readings = [_reading(other, json.loads(other.file.read_bytes()))[0] for other in passages]
        job.proposals = checked_proposals(document, readings, vault.schema, lambda: True)
        record_edits(vault)
        run.report.commits += filter(None, [vault.apply(lambda: run.plan([job])).commit])
        for other in passages:
            files.write(other.file, None)
        return Submitted(dropped, 0, run.report)
