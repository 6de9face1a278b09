"""Wiring `setup`. What was set up is noted in the git folder, so that `doctor` reads no other agent's settings."""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from wikimem._core.errors import WikimemError, install_hint
from wikimem._core.results import Check
from wikimem._jobs.agents.installing import Edit, Installation, plan
from wikimem._store import files
from wikimem._store.vault import Vault
from wikimem._wiki.hooks import last_failure


def planned(wanted: Installation, *, remove: bool) -> list[Edit]:
    if not (find_spec("mcp") and find_spec("tomlkit")):
        raise WikimemError("Setting up an agent needs the extra [mcp].", hint=install_hint("mcp"))
    return plan(wanted, remove=remove)


def apply(vault: Vault, wanted: Installation, edits: list[Edit], *, remove: bool) -> None:
    for edit in edits:
        _write(edit)
    place = (wanted.agent, wanted.project)
    kept = [own for own in _installations(vault) if (own.agent, own.project) != place] + [wanted] * (not remove)
    files.write(_record(vault), json.dumps([asdict(own) for own in kept]).encode())


def _write(edit: Edit) -> None:
    """Through a link, since people keep such files in a repository of their own, and with the same line ends."""
    file = edit.file.resolve()
    if edit.after or edit.file.is_symlink():
        text = edit.after or ("{}\n" if file.suffix == ".json" else "")
        newline = "\r\n" if b"\r\n" in (files.read(file) or b"") else "\n"
        file.parent.mkdir(parents=True, exist_ok=True)
        temporary = file.with_name(f".{file.name}.wikimem")
        temporary.touch()
        if file.exists():
            shutil.copymode(file, temporary)
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace", newline=newline)
        temporary.replace(file)
        return
    file.unlink()
    with suppress(OSError):
        file.parent.rmdir() if file.parent.name == "wikimem" else None


def _record(vault: Vault) -> Path:
    return vault.git.dir / "wikimem" / "agents.json"


def _installations(vault: Vault) -> list[Installation]:
    return [Installation(**own) for own in json.loads(files.read(_record(vault)) or b"[]")]


def checks(vault: Vault) -> Iterator[Check]:
    for own in _installations(vault):
        where = f"--project {own.project}" if own.project else "--user"
        hint = f"Run `wikimem setup {own.agent} {where}` again, or add --remove."
        try:
            stale = [str(edit.file) for edit in planned(own, remove=False)] if Path(own.wiki).exists() else [own.wiki]
        except WikimemError as error:
            yield Check(own.agent, "error", str(error), error.hint)
            continue
        if stale:
            yield Check(own.agent, "warning", f"not as setup would leave it: {', '.join(stale)}", hint)
        else:
            yield Check(own.agent, "ok", f"its server, hooks and skill are set up for {own.project or 'the user'}")
    if failure := last_failure(vault):
        yield Check("hook", "warning", failure, "The next hook tries again. `wikimem ingest` compiles what waits.")
