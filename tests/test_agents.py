"""The MCP server, through the SDK's client, and scopes."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from conftest import Bench, git
from mcp import Client, StdioServerParameters
from mcp.types import Implementation
from stub import Script, reply_to

from wikimem import WikimemError
from wikimem._models import estimate_tokens


def converse(wiki, talk, *options):
    """`talk` gets a function that calls a tool and returns its JSON, its text, or "error: …"."""
    args = ["-m", "wikimem", "-C", str(wiki.root), "mcp", *options]

    async def run():
        server = StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
        async with Client(server, client_info=Implementation(name="Test Agent", version="1")) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                text = result.content[0].text
                return f"error: {text}" if result.is_error else json.loads(text) if text[0] == "{" else text

            call.client = client
            await talk(call, (await client.list_tools()).tools)

    asyncio.run(run())


def test_an_agent_remembers_recalls_and_corrects_under_its_own_name(wiki, atlas):
    async def talk(call, tools):
        listed = json.dumps([tool.model_dump(exclude_none=True) for tool in tools])
        assert len(tools) <= 10 and estimate_tokens(listed) < 2000
        for port in ("8080", "9090"):
            await call("remember", text=f"The billing service listens on port {port}.")
        hit = (await call("search", query="billing port"))["hits"][0]
        assert "9090" in hit["text"] and hit["evidence"][0]["quote"].endswith("9090.")
        await call("correct", claim=hit["claim"], text="It is really 7070.", value="7070")
        assert (await call("why", target=hit["claim"]))["replaced_by"]["value"] == "7070"
        assert "Priya Nair" in await call("read_page", page="Atlas") and "7070" in await call(
            "context", question="billing"
        )
        assert "no text" in await call("remember", text=" ")

    converse(wiki, talk)
    assert wiki.git("log", "-1", "--format=%an") == "Test Agent via wikimem"
    assert wiki.why(wiki.claim("7070").id).confidence.independent_sources == ["normal"]


def test_an_agents_correction_does_not_outrank_a_persons(wiki, atlas):
    wiki.edit(atlas, "**Lead:** Priya Nair", "**Lead:** Ida Roy")
    wiki.consolidate()
    wiki.correct(wiki.claim("Ida Roy").id, "Bo Ek leads Atlas.", value="Bo Ek")
    assert "Ida Roy" in wiki.values() and wiki.values("disputed") == ["Bo Ek"]


def test_an_agent_extracts_and_its_claims_are_grounded_and_reconciled(wiki, atlas):
    wiki.note("july", "2026-07-01", "The reins of Atlas are with Bo Ek these days.", defer=True)

    async def talk(call, _):
        passage = await call("next_passage")
        assert passage["sentences"] == ["The reins of Atlas are with Bo Ek these days."]
        claims = [
            {"subject": "Atlas", "attribute": "lead", "value": "Bo Ek"},
            {"subject": "Atlas", "attribute": "budget", "value": "9 euros", "quote": "The reins of Atlas"},
        ]
        done = await call("submit_claims", passage=passage["passage"], claims=claims)
        assert [d["reason"] for d in done["dropped"]] == ["value not in source"] and done["sources"][0][
            "superseded"
        ] == 1
        assert await call("next_passage") == {"passage": None}
        assert (await call("submit_claims", passage="../../x", claims=[])).startswith("error")

    converse(wiki, talk)
    assert "Bo Ek" in wiki.values() and "240,000 euros" in wiki.values()


async def with_replies(call, script, tool, **arguments):
    """Does the tasks that a tool returns, as an agent would, until it gives its result."""
    result = await call(tool, **arguments)
    while isinstance(result, str) and result.startswith("Do these tasks"):
        tasks = re.findall(r"(?s)# Task (\S+)\n(.*?)\n\nSchema: ([^\n]*)", result)
        replies = {id: reply_to(script, prompt, json.loads(schema)) for id, prompt, schema in tasks}
        result = await call(tool, **arguments, replies=replies)
    return result


def test_an_agent_that_compiles_over_mcp_gets_the_wiki_that_an_api_gives(wiki, model):
    wiki.commit()
    other, script = wiki.clone("other"), Script()
    for own in (model, script):
        own.will_judge("Maria", "Priya")
        own.will_write("Priya Nair leads Atlas.", "Priya")
        own.answer = "Priya Nair"
    for own in (wiki, other):
        own.note("january", "2026-01-12", "Maria Chen leads Atlas. The budget is 9 euros.", defer=True)
        own.note("june", "2026-06-09", "Priya Nair leads Atlas now.", defer=True)
    wiki.ingest()

    async def talk(call, _):
        assert "does not fit" in await call(
            "compile", replies={re.search(r"# Task (\S+)", await call("compile"))[1]: {}}
        )
        assert (await with_replies(call, script, "compile"))["failed"] == []
        answer = await with_replies(call, script, "ask", question="Who leads Atlas?")
        assert answer["answer"] == "Priya Nair" and answer["evidence"][0]["source"] == "raw/june.md"
        bodies = [[own.read(page).split("---\n", 2)[2] for page in own.pages()] for own in (wiki, other)]
        assert bodies[0] == bodies[1] and "Priya Nair leads Atlas.[^" in bodies[0][0]
        assert "Call compile" in (await call("remember", text="Atlas uses Redis."))["next"]
        assert (await with_replies(call, script, "compile", job="consolidate")).startswith("Done")
        assert (await with_replies(call, script, "compile", text="Atlas uses Kafka."))["done"]

    other.configure('model = "agent"')
    converse(other, talk)
    assert other.claim("Redis") and other.claim("Kafka") and other.tasks() == []


def test_pages_are_resources_and_the_common_jobs_are_prompts(wiki, atlas):
    async def talk(call, _):
        listed = {resource.name: resource for resource in (await call.client.list_resources()).resources}
        assert "Priya Nair" in (await call.client.read_resource(listed[atlas].uri)).contents[0].text
        with pytest.raises(Exception, match="no page"):
            await call.client.read_resource("wikimem://page/wikimem.toml")
        assert "compile_notes" in [prompt.name for prompt in (await call.client.list_prompts()).prompts]
        assert "Atlas" in (await call.client.get_prompt("catch_up", {"topic": "Atlas"})).messages[0].content.text

    converse(wiki, talk)


def test_a_read_only_server_has_no_tool_that_writes_and_reads_only_pages(wiki, atlas, tmp_path):
    (tmp_path / "private.md").write_text("The safe code is 1234.")

    async def talk(call, tools):
        assert {tool.name for tool in tools} == {"ask", "search", "context", "read_page", "why"}
        assert (await call("remember", text="Atlas is over.")).startswith("error")
        for name in ("../private.md", str(tmp_path / "private.md"), "wiki/../../private.md", ".git/config"):
            assert "There is no page" in await call("read_page", page=name)

    converse(wiki, talk, "--read-only")


@pytest.fixture
def people(wiki, atlas):
    alice, bob = (Bench.open(wiki.root, scope=f"user/{name}") for name in ("alice", "bob"))
    alice.remember("I live in Porto.")
    bob.remember("I live in Oslo.")
    yield alice, bob
    alice.close()
    bob.close()


def test_a_scope_sees_itself_and_what_is_shared_and_supersedes_nothing_shared(wiki, people):
    alice, bob = people
    alice.remember("Bo Ek leads Project Atlas.")
    assert {"Porto", "Priya Nair", "Bo Ek"} <= set(alice.values()) and "Oslo" not in alice.values()
    assert alice.claim("Porto").page != bob.claim("Oslo").page and bob.search("Porto") == wiki.search("Porto") == []
    assert "Priya Nair" in wiki.values() and "Bo Ek" not in wiki.values() + bob.values()
    assert "Oslo" in wiki.cli("ask", "Where does Bob live?", "--scope", "user/bob").stdout


def test_a_server_in_a_scope_cannot_leave_it(wiki, people):
    theirs = people[1].claim("Oslo")

    async def talk(call, _):
        assert await call("search", query="Oslo") == {"hits": []} and "Oslo" not in await call("context")
        for tool, arguments in (
            ("read_page", {"page": theirs.page}),
            ("why", {"target": theirs.id}),
            ("correct", {"claim": theirs.id, "text": "I live in Rome."}),
        ):
            assert (await call(tool, **arguments)).startswith("error")
        await call("remember", text="I work at Globex.", scope="user/bob")

    converse(wiki, talk, "--scope", "user/alice")
    assert "Globex" in people[0].values() and "Globex" not in people[1].values()


@pytest.mark.parametrize("scope", ["../x", "user/../../x", "a/b/c", "", "User/Alice"])
def test_a_malformed_scope_is_refused(wiki, scope):
    with pytest.raises(WikimemError, match="scope"):
        Bench.open(wiki.root, scope=scope)


def test_two_back_ends_in_two_worktrees_share_one_wiki(wiki, model, tmp_path):
    git(tmp_path, "init", "-q", "code")
    git(tmp_path / "code", "commit", "-qm", "Start", "--allow-empty")
    git(tmp_path / "code", "worktree", "add", "-q", "../other")

    def run(folder, spec, *args):
        env = os.environ | {"WIKIMEM_DIR": str(wiki.root), "WIKIMEM_MODEL": spec}
        command = [sys.executable, "-m", "wikimem", *args]
        return subprocess.run(
            command, cwd=tmp_path / folder, env=env, check=True, capture_output=True, text=True
        ).stdout

    run("code", "builtin", "remember", "The billing service listens on port 8080.")
    model.answer = "8080"
    assert "8080" in run("other", "ollama:stub", "ask", "What is the port of the billing service?")
    model.will_judge("8080", "9090")
    run("other", "ollama:stub", "remember", "The billing service now listens on port 9090.")
    answer = run("code", "builtin", "ask", "What is the port of the billing service?")
    assert "9090" in answer and "8080" not in answer and git(tmp_path / "code", "status", "--porcelain") == ""


def test_context_as_toon_has_the_same_facts_in_flat_rows(wiki, atlas):
    from toon_format import decode

    printed = wiki.cli("context", "Who leads Atlas?", "--format", "toon").stdout
    rows = [row for table in decode(printed).values() for row in table]
    assert [row["claim"] for row in rows if row.get("claim")] == wiki.context("Who leads Atlas?").claims
    assert any("Priya Nair" in row["text"] and row["source"] == "raw/june.md:6" for row in rows)
    assert wiki.context("Atlas", tokens=60, format="toon").tokens <= 60
    assert wiki.cli("context", "--format", "xml").returncode == 2
