"""What the benchmarks share: throwaway wikis, and a reply cache that outlasts them."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wikimem import Wiki


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data file or folder")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--replies", type=Path, help="a folder in which to keep model replies between runs")
    return parser


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def new_wiki(root: Path, model: str = "builtin", replies: Path | None = None) -> Wiki:
    wiki = Wiki.init(root, model=model)
    if replies and not (root / ".wikimem" / "replies").exists():
        replies.mkdir(parents=True, exist_ok=True)
        (root / ".wikimem").mkdir(exist_ok=True)
        (root / ".wikimem" / "replies").symlink_to(replies.resolve(), target_is_directory=True)
    return wiki


@contextmanager
def scratch_wiki(model: str = "builtin", replies: Path | None = None, keep: Path | None = None) -> Iterator[Wiki]:
    folder = keep or Path(tempfile.mkdtemp(prefix="wikimem-"))
    try:
        with new_wiki(folder, model, replies) as wiki:
            yield wiki
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def server(root: Path, port: int = 0) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """`wikimem serve` in a process of its own, with its address."""
    command = [sys.executable, "-m", "wikimem", "-C", str(root), "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[2], process
        finally:
            process.terminate()
