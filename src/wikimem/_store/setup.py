"""Making a wiki, in a new repository, an existing one, or a vault of notes."""

import json
from pathlib import Path

from wikimem._core import config as _config
from wikimem._core import schema as _schema
from wikimem._core.errors import UsageError
from wikimem._core.layout import Layout
from wikimem._core.specs import is_own_command
from wikimem._core.text.decoding import decode_source, decoded
from wikimem._core.values import ChangeSet
from wikimem._store import commands, files
from wikimem._store.git import Git, find_git_dir
from wikimem._store.pages.journals import write_index
from wikimem._store.settings import find_layout
from wikimem._store.writer import Writer


def _folder(root: Path, wanted: str | None) -> str:
    if config := files.read(root / _config.FILE):
        folder = _config.parse_config(decode_source(config, _config.FILE)).wiki_folder
        if wanted not in (None, folder):
            raise UsageError(f"This wiki has its pages in {folder}.", hint="Change wiki_folder in wikimem.toml.")
        return folder
    is_vault = any((root / name).is_dir() for name in (".obsidian", ".foam")) and not (root / "wiki").exists()
    folder = wanted or ("." if is_vault else "wiki")
    if not _config.is_wiki_folder(folder):
        raise UsageError(f"{folder!r} cannot hold the pages.", hint=_config.FOLDER_HINT)
    return folder


def _git_files(root: Path, layout: Layout) -> dict[str, bytes]:
    """Where people have their own .gitattributes, ours go into the folders that they are about."""
    if layout.folder in ("", "wiki/") and not (root / ".gitattributes").exists():
        return {".gitattributes": f"{layout.folder}**/*.md merge=wikimem\nraw/** -text !merge\n".encode()}
    if b"merge=wikimem" in (files.read(root / ".gitattributes") or b""):
        return {}
    return {"raw/.gitattributes": b"* -text\n", f"{layout.folder}.gitattributes": b"*.md merge=wikimem\n"}


def create(root: Path, preset: str, model: str, now: str, *, set_model: bool, github: bool, folder: str | None) -> None:
    """Adds whatever is missing. Of what is there, only the model is ever changed."""
    folder = _folder(root, folder and (folder.replace("\\", "/").rstrip("/") or folder))
    layout = find_layout(root, folder)
    wanted = {
        _schema.FILE: _schema.preset_text(preset).encode(),
        _config.FILE: _config.new_config(model, folder).encode(),
        layout.index: write_index("", layout.index, [], root=True).encode(),
        "raw/.gitkeep": b"",
    }
    if schema := files.read(root / _schema.FILE):
        _schema.parse_schema(decode_source(schema, _schema.FILE))
    git = _repository(root)
    if github:
        wanted |= _github_workflow(git)
    writes = _missing_files(root, layout, wanted) | _config_change(root, model, set_model=set_model)
    untracked = tuple(path for path in wanted if path not in writes and not git.ask("ls-files", "--", path))
    writer = Writer(git, layout)
    with writer.locked():
        git.install_merge_driver()
        if set_model and is_own_command(model):
            commands.allow(git, model)
        if writes or untracked:
            writer.commit(ChangeSet("init", "Start a wiki", writes, {}, include=untracked), now)


def _repository(root: Path) -> Git:
    """Makes the folder, and starts a repository in it if it needs one."""
    root.mkdir(parents=True, exist_ok=True)
    git = Git(root)
    # A folder that the repository around it ignores needs a repository of its own.
    ignored = not (root / ".git").exists() and git.attempt("check-ignore", "-q", _config.FILE)[0] == 0
    if ignored or not find_git_dir(root):
        git.run("init", "--quiet", "--initial-branch", git.ask("config", "init.defaultBranch") or "main")
    return git


def _github_workflow(git: Git) -> dict[str, bytes]:
    workflow = Path(__file__).with_name("consolidate.yml").read_text(encoding="utf-8")
    workflow = workflow.replace('WIKIMEM_DIR: "."', f"WIKIMEM_DIR: {json.dumps(git.prefix.rstrip('/') or '.')}")
    return {"../" * git.prefix.count("/") + ".github/workflows/consolidate.yml": workflow.encode()}


def _missing_files(root: Path, layout: Layout, wanted: dict[str, bytes]) -> dict[str, bytes]:
    """Of the wanted files and of those that set up git."""
    # The cache ignores itself, so people's own .gitignore needs no line.
    optional = {".gitignore": b".wikimem/\n", **_git_files(root, layout)}
    return {path: data for path, data in (wanted | optional).items() if not (root / path).exists()}


def _config_change(root: Path, model: str, *, set_model: bool) -> dict[str, bytes]:
    """The write that sets the model in an existing config, if one is needed."""
    config = files.read(root / _config.FILE)
    old = decoded(config or b"")
    if set_model and config and (new := _config.with_setting(old, "model", model)) != old:
        return {_config.FILE: new.encode()}
    return {}
