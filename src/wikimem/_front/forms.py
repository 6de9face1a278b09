"""What the viewer's forms do. Each is one commit under the person's name."""

from collections.abc import Mapping
from functools import partial

from wikimem._core.errors import NotFound, UsageError
from wikimem._core.results import Change
from wikimem._jobs.review import amending
from wikimem._store.vault import Vault
from wikimem._wiki import correcting
from wikimem._wiki.session import Session


def submit(session: Session, action: str, form: Mapping[str, str]) -> tuple[str, Change]:
    """Returns the view that shows the result, and the change."""
    id, text, verdict = (form.get(name, "") for name in ("id", "text", "verdict"))
    with session.acting(session.vault.git.user) as vault:
        match action, verdict:
            case "review", "accept" | "reject":
                return "review", correcting.decide(vault, id, verdict == "accept", False, form.get("seen", "").split())
            case "undo", _ if id:
                return "changes", correcting.undo(vault, id, False)
            case "note", _:
                return f"page/{id}", correcting.apply(vault, partial(amending.plan_note, path=id, text=text))
            case "claim", "fix":
                plan = partial(amending.plan_fix, id=id, text=text)
            case "claim", "reject":
                plan = partial(amending.plan_rejection, id=id)
            case "claim", "confirm":
                plan = partial(amending.plan_confirmation, id=id)
            case _:
                raise UsageError("That is no decision.", hint="Use the buttons on a claim or on the review page.")
        view = f"page/{_home_of(vault, id)}"
        return view, correcting.apply(vault, plan)


def _home_of(vault: Vault, id: str) -> str:
    for path in vault.catalog.paths("claim", id):
        return path
    raise NotFound(f"There is no claim {id}.", hint="It may have been deleted, or belong to the shared part.")
