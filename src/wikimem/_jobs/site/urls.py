"""Where each view is, for the server and for a static site, and who is looking."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

ASSETS = Path(__file__).with_name("assets")


@dataclass(frozen=True, slots=True)
class Urls:
    """A view is named like `page/wiki/people/ann.md`. A static site has relative links, so it works from any folder."""

    here: str = ""
    static: bool = False
    as_of: str = ""
    scope: str = ""  # where the visitor has a choice of them

    @staticmethod
    def file_of(view: str) -> str:
        return f"{view or 'index'}.html"

    def asset(self, name: str) -> str:
        return ("../" * self.here.count("/") if self.static else "/") + name

    def __call__(self, view: str, anchor: str = "", **query: str | int) -> str:
        mark = f"#{quote(anchor)}" if anchor else ""
        if self.static:
            return self.asset(quote(self.file_of(view), errors="replace")) + mark
        given = {name: value for name, value in ({"as_of": self.as_of, "scope": self.scope} | query).items() if value}
        return f"/{quote(view, errors='replace')}{'?' * bool(given)}{urlencode(given, errors='replace')}{mark}"


@dataclass(frozen=True, slots=True)
class Visit:
    url: Urls
    token: str = ""  # for forms
    may_write: bool = False
    name: str = ""  # of who is signed in
    scopes: tuple[str, ...] = ()  # those to choose from
    done: str = ""  # the commit that a form has just made
    notice: str = ""
