"""The README and the docs are true, and a new user's first steps work."""

import dataclasses
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import typer
from conftest import ROOT, Bench, git

from wikimem import Wiki, WikimemError
from wikimem._core.config import Config
from wikimem._front.cli import app

COMMANDS = {name: command for name, command in typer.main.get_command(app).commands.items() if not command.hidden}


def doc(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented_and_has_an_example(name):
    text = doc("docs/commands.md")
    commands = [COMMANDS[name], *getattr(COMMANDS[name], "commands", {}).values()]
    options = [
        option
        for command in commands
        for parameter in command.params
        for option in parameter.opts
        if option.startswith("--")
    ]
    assert f"| `{name}" in text and [option for option in options if option not in text] == []
    assert f" {name}" in COMMANDS[name].epilog


def test_every_setting_and_method_is_documented():
    assert [f.name for f in dataclasses.fields(Config) if f"`{f.name}`" not in doc("docs/configuration.md")] == []
    assert [
        name for name in vars(Wiki) if name[0] != "_" and not re.search(rf"[`.]{name}\b", doc("docs/python.md"))
    ] == []


def test_every_link_in_the_docs_leads_somewhere():
    for file in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = re.sub(r"(?s)```.*?```", "", file.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = file.parent / path if path else file
            assert target.exists(), (file, path)
            assert not anchor or re.search(rf"(?im)^#+ {anchor.replace('-', '.')}$", doc(target)), (file, anchor)


def test_help_lists_every_command_and_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wikimem", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert [name for name in COMMANDS if f"\n  {name} " not in done.stdout] == []
    assert not loaded & {"tantivy", "numpy", "fastembed", "git", "ollama", "httpx", "mcp", "jinja2", "pydantic", "rich"}


def test_the_shell_completes_a_command():
    env = os.environ | {"_WIKIMEM_COMPLETE": "complete_bash", "COMP_WORDS": "wikimem cons", "COMP_CWORD": "1"}
    assert (
        subprocess.run([sys.executable, "-m", "wikimem"], env=env, capture_output=True).stdout.strip() == b"consolidate"
    )


def test_the_readmes_demo(capfd, monkeypatch, tmp_path):
    assert "python3 run.py demo" in doc("README.md") and "python3 run.py test" in doc(".ci/run")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    runpy.run_path(str(ROOT / "run.py"))["demo"](Path(sys.executable))
    now, april, parking = capfd.readouterr().out.split("$ wikimem ask")[1:]
    assert "Priya Nair" in now and "Maria Chen" in april and "does not know" in parking


def test_the_readmes_commands_on_ones_own_notes(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(ROOT / "raw", tmp_path / "Documents" / "meetings")
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", doc("README.md")))
    model.answer, lines = "Priya Nair", re.findall(r"(?m)^wikimem ([^#\n]*)", blocks)
    for line in (line for line in lines if not line.strip().endswith("serve")):
        args = [
            re.sub("^(?:ollama|command):.*", "ollama:stub", arg).replace("~", str(tmp_path))
            for arg in shlex.split(line)
        ]
        done = subprocess.run([sys.executable, "-m", "wikimem", *args], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        assert "ask" not in args or "Priya Nair" in done.stdout
    assert len(lines) >= 4 and model.asked("answer-briefly") and "wikimem" in (tmp_path / ".mcp.json").read_text()


def test_the_first_hour_gives_the_output_that_it_shows(tmp_path):
    blocks = re.findall(r"(?s)```(sh|text)\n(.*?)```", doc("docs/first-hour.md"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(text for kind, text in blocks if kind == "sh")
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
    shown = [line for kind, text in blocks if kind == "text" for line in text.splitlines()]
    assert done.returncode == 0 and "consolidate.yml" in done.stdout, done.stderr
    assert [line for line in shown if line not in done.stdout.splitlines()] == []


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", doc("docs/python.md"))[1])
    assert capsys.readouterr().out.startswith("current Lead: Priya Nair")


def test_the_example_wiki_is_sound(tmp_path):
    for name in ("raw", "wiki", "SCHEMA.md", "wikimem.toml"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    with Bench.init(tmp_path) as wiki:
        assert [f for f in wiki.lint().findings if f.severity == "error"] == [] and wiki.status().waiting == []
        assert "Priya Nair" in wiki.values() and "Maria Chen" in wiki.values("superseded")


def test_a_wiki_of_format_1_opens_whole_and_goes_on_and_a_newer_one_is_refused(tmp_path):
    root = shutil.copytree(ROOT / "tests" / "format-1", tmp_path / "wiki")
    with Bench.init(root) as wiki:
        for scope, expected in json.loads((root / "claims.json").read_text(encoding="utf-8")).items():
            done = wiki.cli("claims", "--all", "--json", *(["--scope", scope] if scope else []))
            assert [{key: claim[key] for key in expected[0]} for claim in json.loads(done.stdout)["claims"]] == expected
        assert [f for f in wiki.lint().findings if f.severity == "error"] == [] and wiki.ingest().commits == []
        wiki.fact("Bo Ek", "2026-11-01")
        assert "Bo Ek" in wiki.values("disputed") and "A thought of mine." in wiki.read(wiki.claim("Bo Ek").page)
        wiki.configure("format = 3")
        with pytest.raises(WikimemError, match="format 3") as refusal:
            wiki.claims()
        assert "Upgrade" in refusal.value.hint


@pytest.mark.install
def test_it_works_outside_the_checkout_from_a_wheel_and_from_a_git_url(tmp_path):
    source, scripts = tmp_path / "source", tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        git(source, *args)
    venv.create(tmp_path / "env", with_pip=True)

    def run(program, *args):
        done = subprocess.run([scripts / program, *args], cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("python", "-m", "pip", "wheel", "--no-deps", "-w", "dist", source)
    for n, origin in enumerate(
        [[*tmp_path.glob("dist/*.whl")], ["--force-reinstall", "--no-deps", f"git+{source.as_uri()}"]]
    ):
        run("python", "-m", "pip", "install", *origin)
        run("wikimem", "init", f"w{n}", "--model", "builtin", "--github")
        run("wikimem", "-C", f"w{n}", "ingest", ROOT / "raw")
        assert "Priya Nair" in run("wikimem", "-C", f"w{n}", "ask", "Who leads Atlas?")
        assert "index.html" in run("wikimem", "-C", f"w{n}", "export", "--format", "html")
