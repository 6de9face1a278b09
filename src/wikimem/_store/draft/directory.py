"""Which page a name means."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from wikimem._core.text.words import STOP
from wikimem._store.vault import Vault

_TOKEN = re.compile(r"https?://\S+|[^\W_](?:[\w+#]|[.\-/@](?=\w))*")
_BREAKS_A_NAME = re.compile(r'[,;:()"]')
_LONGEST_NAME = 6


class Home(NamedTuple):
    """Where a subject's claims are. A subject with no page is `parked` under its name on a source's page."""

    path: str
    title: str
    parked: bool = False
    writable: bool = True
    type: str = ""


class Directory:
    """Names are read from the catalogue as they are asked for, so that a small change to a large wiki reads few."""

    def __init__(self, vault: Vault) -> None:
        self._schema, self._catalog = vault.schema, vault.catalog
        self._by_key = cache(lambda key: [home for _, home in self._stored("key", key)])
        self._by_core = cache(lambda core: self._stored("core", core))
        self._first_word = cache(lambda word: "" if word.lower() in STOP else self._schema.key(word).partition(" ")[0])
        self._longest: dict[str, int] = {"": 0}
        self._added: dict[str, list[tuple[str, Home]]] = defaultdict(list)  # by the first word of their key
        self._gone: set[Home] = set()

    def _stored(self, by: str, value: str) -> list[tuple[str, Home]]:
        return [
            (key, Home(path, parked, True) if parked else Home(path, title, False, bool(managed), kind))
            for key, parked, path, title, managed, kind in self._catalog.names(by, value)
        ]

    def add(self, name: str, home: Home) -> None:
        self._gone.discard(home)
        if home not in self._by_key(key := self._schema.key(name)):
            self._by_key(key).append(home)
            self._by_core(self._schema.core(name)).append((key, home))
            self._added[first := key.partition(" ")[0]].append((key, home))
            if first and not home.parked:
                self._longest[first] = max(self._reach(first), key.count(" ") + 1)

    def forget(self, home: Home) -> None:
        self._gone.add(home)

    def exact(self, name: str) -> list[Home]:
        """Best first: a page of ours, then parked claims, then a person's page; a title before an alias."""
        key = self._schema.key(name)
        homes = [home for home in self._by_key(key) if home not in self._gone]
        return sorted(homes, key=lambda h: (not h.writable, h.parked, self._schema.key(h.title) != key))

    def homes(self, name: str, kind: str = "") -> list[Home]:
        if found := self.exact(name):
            return found + [home for home in self.exact(found[0].title) if home not in found]
        key = self._schema.key(name)
        titles = self._titles_with_core(key, self._schema.core(name))
        if not titles and " " not in key and name[:1].isupper():
            titles = self._people_with_first_name(key, kind)
        return self.exact(titles.pop()) if len(titles) == 1 else []

    def _titles_with_core(self, key: str, core: str) -> set[str]:
        near = [(other, home) for other, home in self._by_core(core) if home not in self._gone]
        if key != core:
            # "Billing team" may be "Billing", unless that is already short for "Billing service".
            taken = {home for other, home in near if other != core and sorted(other.split()) != sorted(key.split())}
            near = [(other, home) for other, home in near if home not in taken]
        return {home.title for _, home in near}

    def _people_with_first_name(self, key: str, kind: str) -> set[str]:
        """Their titles. A parked subject has no type, so `kind` stands in for it."""
        starting = [home for other, home in (*self._stored("start", key), *self._added[key]) if other != key]
        return {home.title for home in starting if "person" in (home.type, kind if home.parked else "")}

    def pages(self) -> list[Home]:
        found = dict.fromkeys(home for _, home in chain(self._stored("unparked", ""), *self._added.values()))
        return [home for home in found if home.writable and not home.parked and home not in self._gone]

    def mentions(self, text: str) -> Iterator[tuple[int, int, str]]:
        tokens, end = list(_TOKEN.finditer(text)), 0
        for at, token in enumerate(tokens):
            if (reach := self._reach(self._first_word(token[0]))) and token.start() >= end:
                for last in reversed(tokens[at : at + min(reach, _LONGEST_NAME)]):
                    if path := self._page_named(text[token.start() : last.end()], text[last.end() : last.end() + 3]):
                        yield token.start(), (end := last.end()), path
                        break

    def _reach(self, first: str) -> int:
        """The most words in the name of a page that starts with this one."""
        if first not in self._longest:
            self._longest[first] = self._catalog.longest_name(first)
        return self._longest[first]

    def _page_named(self, name: str, following: str) -> str:
        if _BREAKS_A_NAME.search(name) or (following[:1] == " " and following[1:2].isdecimal()):
            return ""
        home = next((h for h in self._by_key(self._schema.key(name)) if not h.parked and h not in self._gone), None)
        # One lower-case word is too often just a word.
        return home.path if home and (" " in name or not name.islower() or name == home.title) else ""
