"""What all routes share: who is calling, and a desk for each scope."""

import hmac
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from wikimem._core.errors import Forbidden
from wikimem._front.web.clerk import QUEUE
from wikimem._front.web.desk import Desk
from wikimem._store import files
from wikimem._wiki.session import Session
from wikimem._wiki.tokens import SHARED, Grant, Tokens, scope_name


@dataclass(frozen=True, slots=True)
class Caller:
    """A grant, and the scope that a request is for."""

    grant: Grant
    scope: str

    @classmethod
    def choosing(cls, grant: Grant, scope: str | None) -> "Caller":
        """The refusal is the same whether or not such a scope exists."""
        if scope and scope_name(scope) not in grant.read:
            raise Forbidden("You may not read that scope.", hint=f"Yours are {', '.join(grant.read)}.")
        return cls(grant, scope_name(scope) if scope else grant.read[0])

    @property
    def vault_scope(self) -> str:
        """As a session names it, with "" for the shared part."""
        return "" if self.scope == SHARED else self.scope

    @property
    def may_write(self) -> bool:
        return self.scope in self.grant.write

    def check_writes(self) -> None:
        if not self.may_write:
            hint = f"You may write to {', '.join(self.grant.write)}." if self.grant.write else "Your token only reads."
            raise Forbidden(f"You may not write to {self.scope}.", hint=hint)


class Office:
    def __init__(self, session: Session, *, is_local: bool) -> None:
        """`is_local` says that only this machine can reach the server."""
        self.tokens, self._session, self._is_local = Tokens(session.vault.root), session, is_local
        self._desks: dict[str, Desk] = {}
        self._opening = threading.Lock()
        own = (session.vault.layout.scope or SHARED,)
        self.local_grant = Grant("", session.vault.git.user, "person", own, own if session.vault.is_writable else ())
        self.local_agent = replace(self.local_grant, name=session.vault.agent or "agent", kind="agent")
        # It outlasts a restart, so that a form in an open tab still works.
        file = session.vault.shared_cache / "form-key"
        if not (key := files.read(file)):
            with session.fresh():
                files.write(file, key := secrets.token_bytes(32))
        self._form_key = key

    @property
    def needs_tokens(self) -> bool:
        return not self._is_local or self.tokens.are_required

    def form_token(self, grant: Grant) -> str:
        return hmac.new(self._form_key, grant.id.encode(), "sha256").hexdigest()

    def desk(self, caller: Caller) -> Desk:
        with self._opening:
            if caller.scope not in self._desks:
                self._desks[caller.scope] = Desk(self._session, caller.vault_scope)
            return self._desks[caller.scope]

    def resume(self) -> None:
        """Opens the desk of each scope that has stored sources which it did not get to compile."""
        cache = self._session.vault.shared_cache
        for file in (*cache.glob(f"{QUEUE}/*.json"), *cache.glob(f"scopes/*/*/{QUEUE}/*.json")):
            self.desk(Caller(self.local_grant, "/".join(file.relative_to(cache).parts[1:-2]) or SHARED))

    def session_for(self, caller: Caller) -> Session:
        """A new one, whose commits name the caller."""
        return self._session.another(caller.vault_scope, caller.grant.name)

    @contextmanager
    def writing(self, caller: Caller) -> Iterator[Session]:
        """A session for one slow change."""
        caller.check_writes()
        session = self.session_for(caller)
        try:
            with session.signed(caller.grant.name, is_person=caller.grant.kind == "person"):
                yield session
        finally:
            session.close()

    def close(self) -> None:
        for desk in self._desks.values():
            desk.close()
