"""Where each view is, for the server and for a static site."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode


@dataclass(frozen=True, slots=True)
class Urls:
    """A view is named like `page/wiki/people/ann.md`. A static site has relative links, so it works from any folder."""

    here: str = ""
    static: bool = False
    as_of: str = ""
    done: str = ""  # the commit that a form has just made

    @staticmethod
    def file_of(view: str) -> str:
        return f"{view or 'index'}.html"

    def __call__(self, view: str, anchor: str = "", **query: str | int) -> str:
        mark = f"#{quote(anchor)}" if anchor else ""
        if self.static:
            name = view if view == "style.css" else self.file_of(view)
            return "../" * self.here.count("/") + quote(name, errors="replace") + mark
        given = {name: value for name, value in ({"as_of": self.as_of} | query).items() if value}
        return f"/{quote(view, errors='replace')}{'?' * bool(given)}{urlencode(given, errors='replace')}{mark}"
