import os
import runpy
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from stub import StubModel

from wikimem import Wiki

ROOT = Path(__file__).parent.parent
MARKUP = 'The banner says <script>alert(1)</script> and <img src="/pixel" onerror="alert(2)"> in full.'


class Bench(Wiki):
    """A wiki, with what a person does around it."""

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new, 1))

    def drop_line(self, path, words):
        lines = self.read(path).splitlines(keepends=True)
        lines.remove(next(line for line in lines if words in line))
        self.write(path, "".join(lines))

    def note(self, name, date, text, title="Project Atlas", **options):
        front = f"---\ndate: {date}\n---\n" if date else ""
        heading = f"# {title}\n\n" if title else ""
        return self.ingest(self.write(f"raw/{name}.md", f"{front}{heading}{text}\n"), **options)

    def fact(self, value, date, subject="Atlas", attribute="lead", text=None):
        text = text or f"{subject} has {value} for {attribute}."
        return self.remember(text, subject=subject, attribute=attribute, value=value, date=date)

    def values(self, status="current", **options):
        return sorted(c.value or c.text for c in self.claims(all=True, **options) if c.status == status)

    def claim(self, words):
        return next(claim for claim in self.claims(all=True) if words in claim.text)

    def facts(self):
        return {(claim.subject, claim.value or claim.text) for claim in self.claims(all=True)}

    def finds(self, words):
        return any(words in e.quote for hit in self.search(words, mode="keyword") for e in hit.evidence)

    def pages(self):
        found = (file.relative_to(self.root).as_posix() for file in self.root.glob("wiki/*/*.md"))
        return sorted(path for path in found if "/sources/" not in path and not path.endswith("/index.md"))

    def errors(self):
        return [finding for finding in self.lint().findings if finding.severity == "error"]

    def configure(self, line):
        kept = [old for old in self.read("wikimem.toml").splitlines() if old.split(" ")[0] != line.split(" ")[0]]
        self.write("wikimem.toml", "\n".join([*kept, line, ""]))

    def git(self, *args):
        return git(self.root, *args)

    def holds_anywhere(self, *words):
        """Those of the words that are in any git object, or in the name or the bytes of any file."""
        files = [file for file in self.root.rglob("*") if file.is_file()]
        parts = [
            self.git("cat-file", "--batch-all-objects", "--batch"),
            *(str(f.relative_to(self.root)) for f in files),
        ]
        everything = "".join([*parts, *(file.read_bytes().decode("latin-1") for file in files)]).lower()
        return [word for word in words if word.lower() in everything]

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-qm", "By hand")

    def cli(self, *args, stdin=""):
        command = [sys.executable, "-m", "wikimem", "-C", str(self.root), *map(str, args)]
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")

    def clone(self, name, *options):
        git(self.root.parent, "clone", "-q", *options, self.root.as_uri(), name)
        return Bench.open(self.root.parent / name)


def git(folder, *args):
    done = subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode(errors="replace").strip()


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    config = tmp_path_factory.mktemp("git") / "config"
    config.write_text("[user]\nname = Pat Doe\nemail = pat@example.org\n[gc]\nauto = 0\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name
            for name in os.environ
            if name.startswith(("GIT_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "OPENROUTER_", "CLAUDE_", "CODEX_"))
        ]:
            patch.delenv(name)
        for name in ("WIKIMEM_DIR", "WIKIMEM_MODEL"):
            patch.delenv(name, raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("WIKIMEM_EXAMS", str(config.parent / "exams"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("WIKIMEM_NOW", "2026-12-01T12:00:00Z")
        yield


@pytest.fixture(scope="session")
def template(tmp_path_factory, isolated):
    with Bench.init(tmp_path_factory.mktemp("template"), model="builtin") as wiki:
        wiki.configure('embedding_model = "none"')
        wiki.commit()
    return wiki.root


@pytest.fixture
def wiki(template, tmp_path):
    with Bench.open(shutil.copytree(template, tmp_path / "wiki")) as wiki:
        yield wiki


@pytest.fixture
def model(wiki, monkeypatch, tmp_path):
    """A stand-in that has every role."""
    monkeypatch.setenv("WIKIMEM_EXAMS", str(tmp_path / "exams"))
    stub = StubModel()
    monkeypatch.setenv("OLLAMA_HOST", stub.host)
    monkeypatch.setattr("wikimem._models.pool._BACKOFF_SECONDS", 0)
    wiki.configure('model = "ollama:stub"')
    wiki.configure('roles = "all"')
    yield stub
    stub.server.shutdown()
    stub.server.server_close()


@pytest.fixture
def weak(wiki, model):
    """A stand-in that sits the exams. Like a small model, it may pick sentences, raise doubts and answer briefly."""
    wiki.configure('roles = ""')
    return model


@pytest.fixture
def outside(tmp_path):
    def write(name, data):
        file = tmp_path / "outside" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data if isinstance(data, bytes) else data.encode())
        return file

    return write


@pytest.fixture
def clock(monkeypatch):
    return lambda when: monkeypatch.setenv("WIKIMEM_NOW", when)


@pytest.fixture
def atlas(wiki):
    """Maria Chen leads from January and Priya Nair from June. Returns the page's path."""
    wiki.note("january", "2026-01-12", "Maria Chen leads Project Atlas. The budget is 240,000 euros.")
    wiki.note("june", "2026-06-09", "Priya Nair has taken over as lead of Atlas.\n\nExports run every night.")
    return "wiki/projects/project-atlas.md"


@pytest.fixture
def embedding(wiki):
    """The real default embedding model, which is downloaded once."""
    wiki.configure('embedding_model = "Xenova/all-MiniLM-L6-v2"')
    check = next(check for check in wiki.doctor() if check.name == "embedding")
    if check.state != "ok":
        pytest.skip(check.detail)


@contextmanager
def serving(wiki):
    from wikimem._front.web.server import Server

    with Server(wiki, 0) as server:
        (thread := threading.Thread(target=server.run, daemon=True)).start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()


@pytest.fixture
def url(wiki, atlas):
    """The server of a wiki with a change, a dispute, a person's page, and markup that must stay text."""
    wiki.note("markup", "2026-02-01", MARKUP)
    wiki.note("rival", "2026-01-12", "The budget is 300,000 euros.")
    wiki.write("wiki/notes/mine.md", f"# Mine\n\n[[Atlas]] ![x](/pixel.png) [y](javascript:alert(3)) {MARKUP}\n")
    with serving(wiki) as server:
        yield server.url


@pytest.fixture
def example(wiki, monkeypatch):
    """Loads a file of examples/, with the test's wiki as the current one."""
    monkeypatch.setenv("WIKIMEM_DIR", str(wiki.root))
    return lambda name: runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
