"""The commands that say who may use the server."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wikimem._front.cli.app import Json, app, examples, open_wiki
from wikimem._front.cli.output import note, say, say_json

if TYPE_CHECKING:
    from wikimem._wiki.tokens import Grant, Tokens

token = typer.Typer(
    help="Make, list and revoke the tokens of `serve`.",
    epilog=examples("token create Ann --person --write shared", "token list", "token revoke Ann"),
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(token, name="token")


def _tokens(context: typer.Context) -> "Tokens":
    from wikimem._wiki.tokens import Tokens

    return Tokens(open_wiki(context, None).root)


def _line(grant: "Grant") -> str:
    may = f"reads {', '.join(grant.read)}; writes {', '.join(grant.write) or 'nothing'}"
    return f"{grant.id}  {grant.name} ({grant.kind}, {grant.created}): {may}"


@token.command(epilog=examples("token create Ann --person --write shared", "token create scout --write agent/scout"))
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    read: Annotated[list[str] | None, typer.Option(metavar="SCOPE", help="A scope that it may read.")] = None,
    write: Annotated[
        list[str] | None, typer.Option(metavar="SCOPE", help='A scope, or "shared", that it may read and write.')
    ] = None,
    person: Annotated[bool, typer.Option("--person", help="For a person, who may correct in the viewer.")] = False,
    as_json: Json = False,
) -> None:
    """Make a token for an agent or a person. Every token reads the shared part."""
    secret, grant = _tokens(context).create(name, "person" if person else "agent", read or (), write or ())
    if as_json:
        say_json({"token": secret, **asdict(grant)})
    else:
        say(secret)
        note(f"{_line(grant)}\nKeep the token: it is not stored. The server now asks everyone for one.")


@token.command("list", epilog=examples("token list --json"))
def list_(context: typer.Context, as_json: Json = False) -> None:
    """List the tokens, without their secrets."""
    grants = (tokens := _tokens(context)).all()
    say_json({"tokens": grants}) if as_json else say("\n".join(map(_line, grants)) or "There are no tokens.")
    if tokens.are_required and not grants:
        note(f"The server lets nobody in. Make a token, or delete {tokens.file} to open it to this machine again.")


@token.command(epilog=examples("token revoke 3f9a01c2", "token revoke Ann"))
def revoke(
    context: typer.Context, which: Annotated[str, typer.Argument(metavar="ID_OR_NAME")], as_json: Json = False
) -> None:
    """End a token, or all of a name, at once."""
    grants = _tokens(context).revoke(which)
    say_json({"revoked": grants}) if as_json else say("\n".join(f"Revoked {_line(grant)}" for grant in grants))
