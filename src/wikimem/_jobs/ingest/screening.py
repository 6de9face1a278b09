"""Keeping keys and tokens out of git and away from models."""

from dataclasses import replace

from wikimem._core.errors import InvalidFile
from wikimem._core.text.secrets import find_secrets, redacted
from wikimem._core.values import digest
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._sources import decode_source
from wikimem._store.draft import Draft

POLICIES = ("refuse", "redact", "allow")
_BINARY = (".pdf", ".docx", ".epub")


def _original(arrival: Arrival) -> str:
    """A transcript's tool output is committed too, though it is never compiled. A web page's scripts are public."""
    has_more = arrival.is_converted and not arrival.url and not arrival.places[0].lower().endswith(_BINARY)
    return decode_source(arrival.data, arrival.label) if has_more else ""


def secrets_in(draft: Draft, arrival: Arrival) -> dict[str, tuple[str, int]]:
    """The kind and line of each that has not been allowed before, by the key that would allow it."""
    found: dict[str, tuple[str, int]] = {}
    for text in (_original(arrival), arrival.text):
        for secret in find_secrets(text):
            found.setdefault(f"secret:{digest(text[secret.start : secret.end])}", (secret.kind, secret.line))
    allowed = draft.journal.held("allow") if found else set()
    return {key: place for key, place in found.items() if key not in allowed}


def screened(draft: Draft, arrival: Arrival, policy: str) -> Arrival:
    """The arrival as it may be committed."""
    found = list(secrets_in(draft, arrival).values())
    if not found or policy == "allow":
        return arrival
    if policy != "redact" or arrival.in_raw:
        (kind, line), others = found[0], ", ".join(str(line) for _, line in found[1:10])
        problem = f"this looks like {kind}{f', and there are more at lines {others}' if others else ''}."
        way = "Take it out, or move the file out of raw/ and give" if arrival.in_raw else "Give"
        hint = f"Nothing of it is committed. {way} --secrets redact. If it is no secret, give --secrets allow."
        raise InvalidFile(arrival.label, line, problem, hint=hint)
    if original := _original(arrival):
        cleaned = replace(arrival, given=redacted(original).encode())
        if not secrets_in(draft, cleaned):
            return cleaned
    # What cannot be cleaned in its own format is kept as its text alone.
    places = tuple(f"{place}.md" if arrival.is_converted else place for place in arrival.places)
    return replace(arrival, given=redacted(arrival.text).encode(), places=places)
