"""`setup`, hooks and `command:` models, with a stand-in agent and a temporary home folder."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from conftest import ROOT, Bench

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")
AGENTS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini", "cursor": "cursor-agent"}
HOOKS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
STANDIN = shlex.join([sys.executable, str(ROOT / "tests" / "standin.py")])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No agent that is really installed can be found."""
    for name in ("home", "bin"):
        (tmp_path / name).mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("STANDIN_LOG", str(tmp_path / "calls"))
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"


def install(home, agent):
    (program := home.parent / "bin" / AGENTS[agent]).write_text(f'#!/bin/sh\nexec {STANDIN} "$@"\n')
    program.chmod(0o755)


def calls():
    return [json.loads(line) for line in Path(os.environ["STANDIN_LOG"]).read_text(encoding="utf-8").splitlines()]


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


class Chat:
    """A conversation with a stand-in that runs the hooks in its settings, and keeps a transcript as that agent does."""

    def __init__(self, wiki, home, agent, id):
        self.wiki, self.agent, self.file = wiki, agent, home / f"{id}.jsonl"
        self.events = json.loads((home / HOOKS[agent]).read_text())["hooks"]
        self.rows = [{"sessionId": id, "projectHash": "ab"}] if agent == "gemini" else []
        output = self.fire("start")
        self.context = output.get("additional_context") or output.get("hookSpecificOutput", {}).get(
            "additionalContext", ""
        )

    def fire(self, kind):
        [name] = (name for name in self.events if kind in name.lower())
        [hook] = self.events[name][-1].get("hooks", self.events[name][-1:])
        event = {"hook_event_name": name, "session_id": self.file.stem, "transcript_path": str(self.file)}
        done = subprocess.run(hook["command"], shell=True, input=json.dumps(event), capture_output=True, text=True)
        assert done.returncode == 0 and self.wiki.cli("hook", "--work").returncode == 0
        output = json.loads(done.stdout)
        return self.fire(kind) if "not ready" in str(output) else output

    def say(self, text, role="user", at="2026-11-01T10:00:00Z"):
        parts = [{"type": "text", "text": text}]
        self.add(
            {
                "claude-code": {"type": role, "timestamp": at, "message": {"role": role, "content": parts}},
                "codex": {"type": "response_item", "timestamp": at, "payload": {"role": role, "content": parts}},
                "gemini": {
                    "id": str(len(self.rows)),
                    "timestamp": at,
                    "type": role.replace("assistant", "gemini"),
                    "content": text,
                },
                "cursor": {
                    "role": role,
                    "message": {"content": [{"type": "text", "text": f"<user_query>{text}</user_query>"}]},
                },
            }[self.agent]
        )

    def add(self, row):
        self.rows.append(row)
        self.file.write_text("".join(json.dumps(row) + "\n" for row in self.rows))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_decision_of_one_conversation_reaches_the_next_and_a_changed_one_goes(wiki, home, agent, clock):
    install(home, agent)
    wiki.configure(f'model = "command:{agent}"')
    assert wiki.cli("setup", agent, "--user").returncode == 0
    first = Chat(wiki, home, agent, "first")
    first.say("We decided to keep invoices in Postgres.")
    first.fire("end")
    second = Chat(wiki, home, agent, "second")
    assert first.context == "" and "Postgres" in second.context
    clock("2026-12-02T12:00:00Z")
    second.say(second.context, at="2026-11-02T10:00:00Z")
    second.say("We will keep invoices in SQLite after all.", at="2026-11-02T10:01:00Z")
    second.fire("end")
    third = Chat(wiki, home, agent, "third")
    assert "SQLite" in third.context and "Postgres" not in third.context
    assert wiki.git("grep", "-l", "Postgres", "raw/conversations").count("\n") == 0


def test_with_builtin_a_changed_fact_leaves_the_context_too(wiki, home):
    wiki.cli("setup", "claude-code", "--user")
    for day, port in ((1, 8080), (2, 9090)):
        chat = Chat(wiki, home, "claude-code", str(port))
        chat.say(f"We decided that the billing service listens on port {port}.", at=f"2026-11-0{day}T10:00:00Z")
        chat.fire("end")
    context = Chat(wiki, home, "claude-code", "last").context
    assert "9090" in context and "8080" not in context


@pytest.mark.parametrize("asked", [False, True])
def test_only_what_is_new_is_stored_and_tool_output_only_if_asked(wiki, home, asked):
    wiki.cli("setup", "claude-code", *["--tool-output"] * asked)
    chat = Chat(wiki, home, "claude-code", "a")
    chat.say("I live in Porto. My token is ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8.")
    for name, output in (("Bash", "The dummy listens on port 9999."), ("mcp__wikimem__search", "Zorblat")):
        chat.add({"message": {"role": "assistant", "content": [{"type": "tool_use", "id": name, "name": name}]}})
        chat.add(
            {"message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "content": output}]}}
        )
    chat.fire("compact")
    chat.say("I work at Globex.", at="2026-11-01T11:00:00Z")
    chat.fire("end")
    chat.fire("end")
    stored = [text.decode() for text in contents(wiki.root / "raw" / "conversations").values()]
    assert sorted(("Porto" in text, "Globex" in text) for text in stored) == [(False, True), (True, False)]
    assert {"Porto", "Globex"} <= set(wiki.values()) and "9999" not in str(wiki.values())
    assert wiki.holds_anywhere("Zorblat", "a1B2c3D4e5") == [] and bool(wiki.search("dummy")) == asked


def test_wikimems_own_model_calls_are_no_conversation(wiki, home, monkeypatch):
    wiki.cli("setup", "codex")
    chat = Chat(wiki, home, "codex", "a")
    chat.say("<wikimem-task>Read this: I live in Porto.</wikimem-task>")
    chat.say("We decided on Porto, as the text says.", "assistant")
    chat.fire("end")
    monkeypatch.setenv("WIKIMEM_NO_HOOKS", "1")
    chat = Chat(wiki, home, "codex", "b")
    chat.say("I live in Porto.")
    chat.fire("end")
    assert wiki.holds_anywhere("Porto") == []


def test_a_hook_never_fails_the_agent_and_doctor_tells_what_went_wrong(wiki, home):
    (home / "t.jsonl").write_text("not\nJSON\n")
    events = ["", "[1]", '{"transcript_path": null}', json.dumps({"transcript_path": str(home / "t.jsonl")})]
    for done in (wiki.cli("hook", stdin=event) for event in events):
        assert (done.returncode, done.stdout.strip()) == (0, "{}")
    wiki.cli("hook", "--work")
    assert "not valid JSON" in next(check for check in wiki.doctor() if check.name == "hook").detail
    (wiki.root / "wikimem.toml").unlink()
    assert wiki.cli("hook", stdin='{"hook_event_name": "SessionStart"}').returncode == 0


THEIRS = {
    ".mcp.json": '{\n\t"mcpServers": {\n\t\t"other": {\n\t\t\t"command": "é"\n\t\t}\n\t}\n}\n',
    ".claude/settings.json": json.dumps({"hooks": {"SessionEnd": [{"hooks": [{"command": "mine"}]}]}}, indent=2) + "\n",
    ".codex/config.toml": '# Mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other]\r\ncommand = "y"  # keep\r\n',
    ".gemini/settings.json": '{\n    "theme": "dark"\n}\n',
    ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"stop": [{"command": "mine"}]}}, indent=2) + "\n",
}


@pytest.mark.parametrize("where", [[], ["--user"]])
@pytest.mark.parametrize("agent", AGENTS)
def test_setup_previews_repeats_and_is_removed_without_a_trace(wiki, home, agent, where):
    for name, text in THEIRS.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_bytes(text.encode())
    before = contents(home)
    assert "SKILL.md" in wiki.cli("setup", agent, *where, "--dry-run").stdout and contents(home) == before
    assert wiki.cli("setup", agent, *where).returncode == 0
    after = contents(home)
    assert "Nothing to change" in wiki.cli("setup", agent, *where).stdout and contents(home) == after
    settings = [
        (tomllib if name.endswith("toml") else json).loads(after[name].decode())
        for name in after
        if "SKILL" not in name
    ]
    [server] = filter(None, ((own.get("mcpServers") or own.get("mcp_servers", {})).get("wikimem") for own in settings))
    assert subprocess.run([server["command"], *server["args"], "--help"], capture_output=True).returncode == 0
    assert next(check for check in wiki.doctor() if check.name == agent).state == "ok"
    next(home.rglob("SKILL.md")).unlink()
    assert "SKILL.md" in next(check for check in wiki.doctor() if check.name == agent).detail
    assert wiki.cli("setup", agent, *where, "--remove").returncode == 0 and contents(home) == before
    assert agent not in [check.name for check in wiki.doctor()]


@pytest.mark.parametrize("text", ['{\n// mine\n"a": 1}', "[]", '{"hooks": 3}'])
def test_settings_that_cannot_be_read_are_left_alone(wiki, home, text):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(text)
    done = wiki.cli("setup", "gemini")
    assert "settings.json" in done.stderr and "Traceback" not in done.stderr
    assert contents(home) == {".gemini/settings.json": text.encode()}


@pytest.mark.parametrize(
    ("agent", "guard"),
    [("claude-code", "--tools"), ("codex", "features.shell_tool=false"), ("gemini", "deny.toml"), ("cursor", "ask")],
)
def test_an_agent_as_a_command_gets_the_text_on_stdin_with_its_tools_off(wiki, home, agent, guard):
    install(home, agent)
    text = "The kiln $(touch pwned) is `blue`."
    assert wiki.cli("--model", f"command:{agent}:small", "remember", text).returncode == 0 and wiki.claim("kiln")
    assert "touch pwned" in calls()[0]["prompt"] and not list(home.parent.rglob("pwned"))
    for call in calls():
        assert guard in call["args"] and call["args"][-2:] == ["--model", "small"] and "kiln" not in str(call["args"])
        assert call["quiet"] and set(call["folder"]) <= {"settings.json", "deny.toml", ".cursor"}


def test_a_command_that_fails_or_hangs_or_is_missing_is_named(wiki, home):
    wiki.configure("retries = 0")
    assert "no program 'codex'" in wiki.cli("--model", "command:codex", "remember", "Signed out.").stderr
    install(home, "codex")
    assert "Please log in" in wiki.cli("--model", "command:codex", "ingest").stderr
    wiki.configure("timeout_seconds = 0.2")
    hanging = shlex.join([sys.executable, "-c", "import time; time.sleep(600)"])
    assert "timeout_seconds" in wiki.cli("--model", f"command:{hanging}", "ingest").stderr


def test_a_clone_runs_a_program_from_its_settings_only_once_it_is_allowed(wiki):
    wiki.configure('roles = "all"')
    wiki.commit()
    Bench.init(wiki.root, model=f"command:{STANDIN}")
    assert wiki.cli("remember", "The kiln is blue.").returncode == 0
    clone, before = wiki.clone("clone"), len(calls())
    refusal = clone.cli("remember", "The oven is red.").stderr
    assert len(calls()) == before
    clone.git(*shlex.split(refusal.partition("run: git ")[2]))
    assert clone.cli("remember", "The oven is red.").returncode == 0 and len(calls()) > before


def test_init_suggests_what_is_there_and_picks_no_hosted_model(home, monkeypatch):
    install(home, "codex")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k")
    monkeypatch.setattr("wikimem._models.ollama.installed_chat_model", lambda: None)
    wiki = Bench.init(home / "notes")
    said = wiki.cli("init").stdout
    assert wiki.model == "builtin" and "misses most changes" in said and not (home.parent / "calls").exists()
    assert "--model command:codex   # suggested" in said and "--model anthropic:" in said
