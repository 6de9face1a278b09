"""Running git. Paths are literal, and relative to the wiki's root, which may lie inside a larger repository."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from wikimem._core.errors import GitError
from wikimem._store import leftovers

# These run only under wikimem's lock.
_TAKE_LOCKS = ("update-index", "write-tree", "update-ref", "commit", "reset", "reflog", "gc")
_DRIVER = "merge.wikimem.driver"
NAME, EMAIL = "wikimem", "wikimem@localhost"


def find_git_dir(root: Path) -> Path | None:
    for folder in (root, *root.parents):
        marker = folder / ".git"
        if marker.is_dir():
            return marker
        if marker.is_file():
            return folder / marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    return None


def nul_joined(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Git:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.acting = ""  # the person on whose word wikimem is making a change

    @cached_property
    def _runner(self) -> Any:
        try:
            import git
        except ImportError:
            raise GitError("git is not installed.", hint="Install git, and put it on the PATH.") from None
        return git.Git(self.root)

    @property
    def dir(self) -> Path:
        found = find_git_dir(self.root)
        if found is None:
            raise GitError(f"{self.root} is not in a git repository.", hint="Run `wikimem init` there.")
        return found

    def attempt(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> tuple[int, bytes, str]:
        # check-ignore takes plain paths, and refuses the option. Paths that say so themselves need none.
        is_marked = args[0] == "log" and args[-1].startswith((":(literal)", ":(exclude,literal)"))
        literal = [] if args[0] == "check-ignore" or is_marked else ["--literal-pathspecs"]
        locks = args[0] in _TAKE_LOCKS or args[:2] == ("config", _DRIVER)
        with tempfile.TemporaryFile() as stream, leftovers.marked(self.dir) if locks else nullcontext(()) as inherited:
            stream.write(stdin)
            stream.seek(0)
            status, out, error = self._runner.execute(
                ["git", *literal, "-c", "core.quotepath=off", *args], istream=stream, env=env, pass_fds=inherited,
                with_extended_output=True, with_exceptions=False, stdout_as_string=False, strip_newline_in_stdout=False,
            )  # fmt: skip
            if status < 0:
                raise GitError(f"git {args[0]} was killed.", hint="Run the command again.")
        return status, out, error

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        status, out, error = self.attempt(*args, stdin=stdin, env=env)
        if status:
            cause = (error or out.decode(errors="replace")).strip() or f"exit status {status}; a hook may have refused"
            raise GitError(f"git {args[0]} failed: {cause}", hint="Put that right, then run the command again.")
        return out.decode("utf-8", "surrogateescape")

    def ask(self, *args: str) -> str:
        """The output, or "" if git fails."""
        status, out, _ = self.attempt(*args)
        return "" if status else out.decode("utf-8", "surrogateescape").strip()

    def succeeds_within(self, seconds: float, *args: str) -> bool:
        """For a command that goes over the network. It asks for no password."""
        env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            return not subprocess.run(["git", *args], cwd=self.root, env=env, timeout=seconds, **quiet).returncode
        except subprocess.TimeoutExpired:
            return False

    def head(self) -> str:
        return self.ask("rev-parse", "--verify", "-q", "HEAD")

    def show(self, revision: str, path: str) -> bytes | None:
        status, out, _ = self.attempt("cat-file", "blob", f"{revision}:./{path}")
        return None if status else out

    def blob(self, id: str) -> bytes:
        """Through one git that stays running until `close`."""
        return bytes(self._runner.get_object_data(id)[3])

    def close(self) -> None:
        if "_runner" in self.__dict__:
            self._runner.clear_cache()

    @cached_property
    def settings(self) -> dict[str, str]:
        entries = self.ask("config", "-z", "--get-regexp", r"^(user|merge\.wikimem)\.").split("\0")
        return {key: value for key, _, value in (entry.partition("\n") for entry in entries)}

    def install_merge_driver(self) -> None:
        command = f"{shlex.quote(Path(sys.executable).as_posix())} -P -m wikimem merge-driver %O %A %B %P"
        if self.settings.get(_DRIVER) != command:
            self.attempt("config", _DRIVER, command)
            self.settings[_DRIVER] = command

    @property
    def user(self) -> str:
        return os.environ.get("GIT_AUTHOR_NAME") or self.settings.get("user.name") or "a person"

    @property
    def person(self) -> str:
        return self.acting or self.user

    def acting_identity(self) -> dict[str, str]:
        """Only the address of git's own user is known."""
        return {"GIT_AUTHOR_NAME": self.acting} | ({} if self.acting == self.user else {"GIT_AUTHOR_EMAIL": EMAIL})

    def identity(self, now: str, *, by_person: bool = False) -> dict[str, str]:
        """wikimem is the author of its own commits, and stands in where git knows nobody."""
        env = {"GIT_AUTHOR_DATE": now[:19] + " +0000", "GIT_COMMITTER_DATE": now[:19] + " +0000"}
        for role in ("AUTHOR", "COMMITTER"):
            for part, ours in (("NAME", NAME), ("EMAIL", EMAIL)):
                known = os.environ.get(f"GIT_{role}_{part}") or self.settings.get(f"user.{part.lower()}")
                if not known or (role == "AUTHOR" and not by_person):
                    env[f"GIT_{role}_{part}"] = ours
        return env

    def dirty(self, *paths: str) -> dict[str, str]:
        """The two-letter status of each changed file at or below the paths."""
        shown = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        out = self.run("status", *shown, "--", *paths, env={"GIT_OPTIONAL_LOCKS": "0"})
        return {entry[3:].removeprefix(self.prefix): entry[:2] for entry in out.split("\0") if entry}

    @cached_property
    def prefix(self) -> str:
        return "" if (self.root / ".git").exists() else self.ask("rev-parse", "--show-prefix")

    def merge_text(self, base: bytes, ours: bytes, theirs: bytes, *, with_base: bool = False) -> tuple[bytes, bool]:
        """A three-way merge by lines, and whether it was clean."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
            for path, data in zip(paths, (ours, base, theirs), strict=True):
                path.write_bytes(data)
            labels = ["-L", "ours", "-L", "base", "-L", "theirs"]
            status, out, _ = self.attempt(
                "merge-file", "-p", *(["--diff3"] if with_base else []), *labels, *map(str, paths)
            )
        return out, status == 0
