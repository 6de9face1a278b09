"""Who may use the server. Tokens are kept as hashes, in a file of the git folder that no commit or push includes."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from wikimem._core.errors import InvalidFile, NotFound, UsageError
from wikimem._core.layout import check_scope
from wikimem._core.values import digest
from wikimem._store import files
from wikimem._store.git import Git
from wikimem._wiki.session import agent_name, clock

SHARED = "shared"


@dataclass(frozen=True, slots=True)
class Grant:
    """What a token allows. Every scope is laid over the shared part, so every token reads that."""

    id: str
    name: str
    kind: str  # "agent" or "person"
    read: tuple[str, ...]  # the first is where a request goes that names none
    write: tuple[str, ...]
    created: str = ""


def scope_name(given: str) -> str:
    return SHARED if given == SHARED else check_scope(given)


def _hash(token: str) -> str:
    """A token is 256 random bits, so it needs no salt and no slow hash."""
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()


class Tokens:
    """The file is read for every request, so a revoked token ends at once."""

    def __init__(self, root: Path) -> None:
        folder = Git(root).dir
        # Several wikis may share one repository.
        self.file = folder / "wikimem" / f"tokens-{digest(os.path.relpath(root, folder))}.json"

    @property
    def are_required(self) -> bool:
        """From the first one on. Revoking the last must not open the server to everyone."""
        return self.file.exists()

    def _read(self) -> dict[str, Grant]:
        try:
            rows = json.loads(files.read(self.file) or "{}")
            return {
                hash: Grant(**row | {"read": tuple(row["read"]), "write": tuple(row["write"])})
                for hash, row in rows.items()
            }
        except (ValueError, TypeError, KeyError, AttributeError):
            hint = "Restore it from a backup, or delete it and make the tokens again."
            raise InvalidFile(self.file.name, 1, "the file of tokens is damaged.", hint=hint) from None

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Grant]]:
        from filelock import FileLock

        self.file.parent.mkdir(exist_ok=True)
        with FileLock(self.file.with_suffix(".lock")):
            yield (grants := self._read())
            text = json.dumps({hash: asdict(grant) for hash, grant in grants.items()}, indent=1)
            files.write(self.file, text.encode(), durable=True)

    def all(self) -> list[Grant]:
        return list(self._read().values())

    def find(self, token: str) -> Grant | None:
        return self._read().get(_hash(token))

    def create(self, name: str, kind: str, read: Iterable[str], write: Iterable[str]) -> tuple[str, Grant]:
        """Returns the token, which is not kept."""
        if not (name := agent_name(name)):
            raise UsageError("A token needs a name.", hint="Give that of the agent or person; commits will carry it.")
        writable = tuple(dict.fromkeys(map(scope_name, write)))
        readable = tuple(dict.fromkeys([*writable, *map(scope_name, read), SHARED]))
        token = f"wikimem_{secrets.token_hex(32)}"
        grant = Grant(secrets.token_hex(4), name, kind, readable, writable, clock()[:10])
        with self._editing() as grants:
            if any(other.name == name and other.kind != kind for other in grants.values()):
                hint = "Give --person as before, or leave it out as before, or use another name."
                raise UsageError(f"{name} has a token of another kind than {kind}.", hint=hint)
            grants[_hash(token)] = grant
        return token, grant

    def revoke(self, which: str) -> list[Grant]:
        """One by its id, or all that have a name."""
        if not any(which in (grant.id, grant.name) for grant in self.all()):
            raise NotFound(f"No token has the id or name {which!r}.", hint="`wikimem token list` shows them.")
        with self._editing() as grants:
            return [grants.pop(hash) for hash, grant in list(grants.items()) if which in (grant.id, grant.name)]
