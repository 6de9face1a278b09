"""Keeping keys and tokens out of git and away from models."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from wikimem._core.config import Config
from wikimem._core.errors import InvalidFile
from wikimem._core.text.secrets import Secret, find_secrets, redacted
from wikimem._core.values import digest
from wikimem._jobs.ingest.arrivals import Arrival
from wikimem._sources import convert, decode_source
from wikimem._store.draft import Draft

POLICIES = ("refuse", "redact", "allow")


class Suspect(NamedTuple):
    value: str
    kind: str
    line: int
    part: str  # the attachment or member that holds it, if that is not the file's own text

    def refusal(self, label: str, others: list[int], hint: str) -> InvalidFile:
        more = f", and there are more at lines {', '.join(map(str, others))}" if others else ""
        problem = f"{f'something in {self.part}' if self.part else 'this'} looks like {self.kind}{more}."
        return InvalidFile(label, self.line, problem, hint=hint)


def suspects_in(data: bytes, name: str, config: Config) -> Iterator[Suspect]:
    """In all of the file, since all of it is committed: a transcript's tool output, a mail's attachments."""
    from wikimem._sources.convert.contents import contents

    for part, text in contents(data, name, config):
        yield from _suspects(find_secrets(text), text, part)


def _suspects(found: Iterable[Secret], text: str, part: str = "") -> Iterator[Suspect]:
    return (Suspect(text[s.start : s.end], s.kind, 1 if part else s.line, part) for s in found)


def secrets_in(draft: Draft, arrival: Arrival) -> dict[str, Suspect]:
    """Each that has not been allowed before, by the key that would allow it."""
    unseen = suspects_in(arrival.data, arrival.places[0], draft.vault.config) if arrival.is_converted else ()
    found: dict[str, Suspect] = {}
    for suspect in (*unseen, *_suspects(arrival.secrets, arrival.text)):
        found.setdefault(f"secret:{digest(suspect.value)}", suspect)
    allowed = draft.journal.held("allow") if found else set()
    return {key: suspect for key, suspect in found.items() if key not in allowed}


def screened(draft: Draft, arrival: Arrival, policy: str) -> Arrival:
    """The arrival as it may be committed."""
    found = list(secrets_in(draft, arrival).values())
    if not found or policy == "allow":
        return arrival
    # A web page's scripts often hold a public key. Its reader loses nothing if that goes.
    is_unseen = arrival.url and arrival.is_converted and not arrival.secrets
    if (policy != "redact" and not is_unseen) or arrival.in_raw:
        way = "Take it out, or move the file out of raw/ and give" if arrival.in_raw else "Give"
        hint = f"Nothing of it is committed. {way} --secrets redact. If it is no secret, give --secrets allow."
        raise found[0].refusal(arrival.label, sorted({s.line for s in found} - {found[0].line})[:9], hint)
    values = [suspect.value for suspect in found]
    if arrival.is_converted and not convert.is_packed(arrival.places[0]):
        cleaned = replace(arrival, given=redacted(decode_source(arrival.data, arrival.label), values).encode())
        if _is_clean(draft, cleaned, values):
            return cleaned
    # What cannot be cleaned in its own format is kept as its text alone.
    places = tuple(f"{place}.md" if convert.is_converted(place) else place for place in arrival.places)
    return replace(arrival, given=redacted(arrival.text, values).encode(), places=places)


def _is_clean(draft: Draft, arrival: Arrival, values: list[str]) -> bool:
    try:
        return not secrets_in(draft, arrival) and redacted(arrival.text, values) == arrival.text
    except InvalidFile:  # a mask has broken its syntax
        return False
