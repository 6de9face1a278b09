"""What a draft will add to the decisions, the log and its commit's message."""

from wikimem._core.values import Decision
from wikimem._store.pages.journals import held
from wikimem._store.vault import Vault


class Journal:
    def __init__(self, vault: Vault, now: str) -> None:
        self._vault, self._now = vault, now
        self.decisions: list[Decision] = []
        self.log: list[str] = []
        self.trailers: list[tuple[str, str]] = []

    def decide(self, what: str, keys: tuple[str, ...], note: str, by: str = "") -> None:
        self.decisions.append(Decision(what, self._now, by or self._vault.git.person, keys, note))

    def held(self, *kinds: str) -> set[str]:
        return held((*self._vault.decisions, *self.decisions), *kinds)
