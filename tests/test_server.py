"""The server for programs: tokens, the JSON API, `Wiki.connect`, MCP over HTTP and A2A."""

import asyncio
import json
import random
import subprocess
import sys
import threading
from urllib.parse import quote

import httpx
import pytest
from conftest import Bench, serving

from wikimem import Wiki, WikimemError
from wikimem._front.web.server import Server
from wikimem._wiki.tokens import Tokens

LEAD = {"subject": "Atlas", "attribute": "lead"}


def token(wiki, name="scout", read=(), write=("shared",), kind="agent"):
    return Tokens(wiki.root).create(name, kind, read, write)[0]


def client(url, secret):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {secret}"}, timeout=120)


@pytest.fixture
def served(wiki):
    with serving(wiki) as server:
        yield server.url


def test_tokens_are_made_listed_and_revoked_and_only_their_hashes_are_kept(wiki, served):
    assert httpx.get(f"{served}/api/claims").status_code == 200
    made = json.loads(wiki.cli("token", "create", "Ann", "--person", "--write", "ann", "--json").stdout)
    api = client(served, made["token"])
    assert (httpx.get(f"{served}/api/claims").status_code, api.get("/api/claims").status_code) == (401, 200)
    assert "Ann (person, 2026-12-01): reads user/ann, shared; writes user/ann" in wiki.cli("token", "list").stdout
    assert wiki.holds_anywhere(made["token"]) == [] and wiki.git("status", "--porcelain") == ""
    assert wiki.cli("token", "revoke", "nobody").returncode == 1
    assert wiki.cli("token", "revoke", made["id"]).returncode == 0
    assert {caller.get(f"{served}{to}").status_code for caller in (api, httpx) for to in ("/api/claims", "/")} == {401}


def test_off_loopback_it_does_not_start_without_tokens(wiki, monkeypatch):
    monkeypatch.setattr("ipaddress.IPv4Address.is_loopback", False)
    with pytest.raises(WikimemError, match="has no tokens"):
        Server(wiki, 0)


def test_a_program_moves_from_a_folder_to_a_server_by_one_line(wiki, atlas, served):
    with Wiki.connect(served, token(wiki)) as remote:
        [stored] = remote.remember("Sam Okafor took over Atlas.", value="Sam Okafor", **LEAD).sources
        assert (stored.status, stored.superseded) == ("compiled", 1)
        assert wiki.git("log", "-2", "--format=%an") == "scout via wikimem\nscout via wikimem"
        id = wiki.claim("Sam Okafor").id
        for read in (
            lambda w: w.search("lead of Atlas", 3, as_of="2026-03-01"),
            lambda w: w.ask("Who leads Atlas?"),
            lambda w: w.context("Atlas", tokens=300),
            lambda w: w.page("Atlas"),
            lambda w: w.claims("Atlas", all=True),
            lambda w: w.why(id),
            lambda w: w.log(limit=3),
            lambda w: w.review(),
        ):
            assert read(remote) == read(wiki)
        remote.correct(id, "Lee Wu leads Atlas.", value="Lee Wu")
        assert remote.ask("Who leads Atlas?", save=True).saved and "Lee Wu" in wiki.values()
        for wrong, said in (
            (lambda: remote.page("Nowhere"), "no page"),
            (lambda: remote.remember(" "), "no text"),
            (lambda: remote.remember("The key is ghp_" + "a1B2" * 9), "looks like"),
            (lambda: remote.search("x", mode="psychic"), "mode"),
            (lambda: remote.ingest("/etc/hostname"), "needs the wiki's folder"),
            (lambda: Wiki.connect(served, "wrong").claims(), "revoked"),
        ):
            with pytest.raises(WikimemError, match=said):
                wrong()


def test_a_write_is_searchable_at_once_and_compiled_in_the_background(wiki, model):
    from wikimem._stages.model.read import ModelReader

    may_read, read = threading.Event(), ModelReader.read
    with pytest.MonkeyPatch.context() as patch, serving(wiki) as server:
        patch.setattr(ModelReader, "read", lambda *args: may_read.wait(120) and read(*args))
        api = client(server.url, token(wiki))
        written = api.post("/api/remember", json={"text": "The kiln fires at 1200 C."})
        source = written.json()["sources"][0]["source"]
        assert written.status_code == 202 and "1200 C" in api.get("/api/search?query=kiln").text
        assert api.post("/api/remember", json={"text": "The pump runs at night."}).status_code == 202
        assert api.get("/api/compiled", params={"source": source}).json()["status"] == "waiting"
        may_read.set()
        assert api.get("/api/compiled", params={"source": source, "wait": True}).json()["status"] == "compiled"
        assert "1200 C" in api.get("/api/claims").text


def test_what_a_model_that_was_down_left_is_compiled_at_the_next_start(wiki, monkeypatch):
    monkeypatch.setattr("wikimem._models.pool._BACKOFF_SECONDS", 0)
    with pytest.MonkeyPatch.context() as patch, serving(wiki) as server:
        from wikimem._core.errors import ModelUnavailable

        def down(*_):
            raise ModelUnavailable("The model is down.")

        patch.setattr("wikimem._front.web.clerk.Clerk._compile", down)
        [stored] = Wiki.connect(server.url, secret := token(wiki)).remember("Maria Chen leads Atlas.").sources
        assert (stored.status, stored.reason) == ("waiting", "The model is down.")
    with serving(wiki) as server:
        done = client(server.url, secret).get("/api/compiled", params={"source": stored.source, "wait": True})
    assert done.json()["status"] == "compiled" and wiki.git("log", "-1", "--format=%an") == "scout via wikimem"
    assert wiki.values() == ["Maria Chen"]


def test_a_retried_write_is_stored_once_even_after_the_fact_has_changed(wiki, served):
    api = client(served, token(wiki))

    def write(name, key):
        body = {"text": f"{name} has taken over as lead of Atlas.", "wait": True}
        return api.post("/api/remember", json=body, headers={"Idempotency-Key": key})

    for name, key in (("Maria Chen", "1"), ("Maria Chen", "1"), ("Priya Nair", "2"), ("Maria Chen", "1")):
        assert write(name, key).status_code == 200
    assert wiki.status().sources == 2 and wiki.values() == ["Priya Nair"]
    assert write("Lee Wu", "1").status_code == 400


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_note_under_a_key_is_revised_and_forgotten(wiki, served, is_remote):
    memory, key = Wiki.connect(served) if is_remote else wiki, "../a/b: c"
    for text, defer in (("Maria Chen", False), ("Priya Nair", True), ("Maria Chen", True), ("Lee Wu", False)):
        memory.remember(f"{text} leads Atlas.\n\n", key=key, data={"who": [text]}, defer=defer)
        [note] = memory.notes("../a")
        assert (note.key, note.text, note.data) == (key, f"{text} leads Atlas.\n\n", {"who": [text]})
    assert wiki.values() == ["Lee Wu"] and wiki.status().waiting == [] and wiki.errors() == []
    assert memory.remember(note.text, key=key, data=note.data).commits == []
    assert memory.forget(key).commit and not memory.forget(key).commit
    assert memory.notes() == wiki.claims() == []
    memory.remember("", key=key)
    memory.remember(note.text, key=key)
    assert wiki.values() == ["Lee Wu"] and len(memory.notes()) == 1


def test_sizes_rates_and_malformed_calls(wiki):
    wiki.configure("requests_per_minute = 5")
    with serving(wiki) as server:
        api = client(server.url, token(wiki))
        assert api.post("/api/remember", json={"text": "x" * 1_100_000}).status_code == 413
        assert api.post("/api/remember", content=iter([b" " * 600_000] * 2)).status_code == 413
        wrong = api.post("/api/remember", json={"path": "/etc/hostname"})
        assert wrong.status_code == 400 and "'text' in the body" in wrong.json()["error"]
        assert api.get("/api/nothing").json()["kind"] == "NotFound"
        assert "/api/remember" in api.get("/api/openapi.json").json()["paths"]
        refused = api.get("/api/claims")
        assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0
        assert client(server.url, token(wiki, "other")).get("/api/claims").status_code == 200


def test_a_mistyped_scope_stores_nothing(wiki, served):
    api, note = client(served, token(wiki, write=("shared", "ann"))), {"text": "My salary is 90,000 euros."}
    assert [api.post(f"{to}?scop=user/ann", json=note).status_code for to in ("/api/remember", "/mcp", "/a2a")] == [
        400
    ] * 3
    assert "?scope=" in api.post("/api/remember", json=note | {"scope": "user/ann"}).json()["error"]
    assert "Content-Type" in api.post("/api/remember", data=note).json()["error"] and wiki.status().sources == 0


def test_a_text_that_names_a_file_has_no_file_read(wiki, served):
    wiki.write("raw/scopes/user/bo/x.png", b"picture")
    text = "Maria Chen leads Atlas. ![x](../../scopes/user/bo/x.png)"
    assert Wiki.connect(served).remember(text).sources[0].reason == ""


def test_the_viewer_signs_in_and_obeys_the_grant(wiki, atlas, served):
    with httpx.Client(base_url=served, follow_redirects=True) as browser:
        secret = token(wiki, "Ann Berg", kind="person")
        assert 'name="secret"' in browser.get(f"/page/{atlas}").text
        assert browser.post("/login", data={"secret": "wrong"}).status_code == 401
        assert browser.post("/login", data={"secret": secret, "next": "//other.example"}).url.path == "/"
        form = {"id": atlas, "text": "Hello.", "token": form_token(browser)}
        assert browser.post("/note", data=form).status_code == 200
        assert wiki.git("log", "-1", "--format=%an") == "Ann Berg"
        assert browser.get("/api/claims").status_code == 401
        for name, kind, write in (("Reader", "person", ()), ("scout", "agent", ("shared",))):
            browser.post("/login", data={"secret": token(wiki, name, write=write, kind=kind)})
            assert "Fix" not in browser.get(f"/page/{atlas}").text
            assert browser.post("/note", data=form | {"token": form_token(browser)}).status_code == 403
        assert browser.post("/logout").status_code == 401


def form_token(browser):
    return browser.get("/").text.partition('name="token" value="')[2].partition('"')[0]


def mcp_call(url, secret, tool, **arguments):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async def run():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, timeout=120)
        async with http, Client(streamable_http_client(f"{url}/mcp", http_client=http)) as session:
            return (await session.call_tool(tool, arguments)).content[0].text

    return asyncio.run(run())


def test_mcp_over_http(wiki, atlas, served):
    secret = token(wiki)
    assert "being compiled" in mcp_call(served, secret, "remember", text="The kiln fires at 1200 C.")
    assert "1200 C" in mcp_call(served, secret, "search", query="kiln")
    assert "Priya" in mcp_call(served, secret, "ask", question="Who leads Atlas?")
    assert "Unknown tool" in mcp_call(served, token(wiki, "reader", write=()), "remember", text="No.")


def test_an_a2a_client_has_it_remember_and_answer(wiki, served):
    from a2a.client import ClientConfig, create_client
    from a2a.helpers import get_message_text, new_message, new_text_part, new_url_part
    from a2a.types import Role, SendMessageRequest
    from a2a.utils.errors import InvalidParamsError

    async def say(part, secret=token(wiki), **metadata):  # noqa: B008
        async with httpx.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, timeout=120) as http:
            agent = await create_client(served, ClientConfig(httpx_client=http))
            request = SendMessageRequest(message=new_message([part], role=Role.ROLE_USER), metadata=metadata)
            return "".join([get_message_text(event.message) async for event in agent.send_message(request)])

    assert asyncio.run(say(new_text_part("Remember: Maria Chen leads Atlas."), wait=True)) == "Remembered."
    assert "Maria Chen" in asyncio.run(say(new_text_part("Who leads Atlas?")))
    with pytest.raises(InvalidParamsError, match="only text"):
        asyncio.run(say(new_url_part(f"{served}/style.css")))
    with pytest.raises(InvalidParamsError, match="may not write"):
        asyncio.run(say(new_text_part("Bo leads Atlas."), token(wiki, "reader", write=()), skill="remember"))


SECRETS = {"user/ann": "quokka", "user/bo": "narwhal", "agent/scout": "pangolin"}


def fill_scope(root, scope, word):
    """A page, a dispute, a named note, a saved answer, a branch and a commit by hand. Returns what names them."""
    with Bench.open(root, scope=scope) as own:
        name = f"Project {word.capitalize()}"
        for lead in ("Maria", "Priya"):
            own.fact(f"{lead} {word.capitalize()}", "2026-05-01", subject=name)
        own.remember(f"Atlas keeps its {word} in the garden shed.", key=word)
        own.ask(f"Who leads {name}?", save=True)
        branch = own.ingest(text=f"The garden has a {word} pond.", review=True).branch
        own.write(f"wiki/scopes/{scope}/notes/{word}.md", f"# {word}\n\n[[Atlas]] has a {word}.\n")
        own.git("add", "-A")
        own.git("commit", "-qm", f"Note the {word}")
        claim, commits = own.claims(name)[0], [commit.commit for commit in own.log(limit=3).commits]
        return [claim.id, claim.page, claim.evidence[0].source, f"wiki/scopes/{scope}/decisions.md", branch, *commits]


def calls(name, form_token):
    """For every route, a request that names something."""
    for view in ("page", "timeline", "claim", "source", "diff"):
        yield "GET", f"/{view}/{quote(name)}", {}
    for view in ("", "graph", "changes", "review", "search", "suggest", "ask", "upload", "login"):
        yield "GET", f"/{view}", {"params": {"q": "garden lead Atlas", "page": name, "done": name, "after": name}}
    for action in ("review", "undo", "note", "claim", "save", "upload", "logout"):
        yield "POST", f"/{action}", {"data": {"id": name, "verdict": "reject", "text": "Hi.", "token": form_token}}
    asked = {"page": {"name": name}, "why": {"target": name}, "compiled": {"source": name}, "claims": {"all": True}}
    asked |= {
        "search": {"query": "garden"},
        "log": {"since": "2020-01-01"},
        "review": {},
        "notes": {},
        "openapi.json": {},
    }
    yield from (("GET", f"/api/{route}", {"params": params}) for route, params in asked.items())
    yield "GET", "/api/claims", {"params": {"page": name}}
    yield "DELETE", "/api/notes", {"params": {"key": name}}
    yield "POST", "/api/search", {"json": {"query": "garden lead"}}
    yield "POST", "/api/remember", {"json": {"text": "The garden is dry.", "wait": True}}
    yield "POST", "/api/correct", {"json": {"claim": name, "text": "It is otherwise.", "wait": True}}
    for route in ("ask", "context"):
        yield "POST", f"/api/{route}", {"json": {"question": "What does Atlas keep in the garden?"}}
    tools = {"search": {"query": "garden"}, "read_page": {"page": name}, "why": {"target": name}, "context": {}}
    for method, params in (
        *(("tools/call", {"name": tool, "arguments": given}) for tool, given in tools.items()),
        *(("tools/call", {"name": tool, "arguments": {}}) for tool in ("compile", "next_passage")),
        ("resources/list", {}),
        ("resources/read", {"uri": f"wikimem://page/{name}"}),
    ):
        yield "POST", "/mcp", {"json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}}
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "What does Atlas keep in the garden?"}]}
    for method, params in (("SendMessage", {"message": message}), ("ListTasks", {})):
        yield "POST", "/a2a", {"json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}}
    yield from (("GET", path, {}) for path in ("/.well-known/agent-card.json", "/style.css", "/viewer.js"))


def test_the_property_test_calls_every_route(wiki):
    from wikimem._front.web import api

    with Server(wiki, 0) as server:
        routes = [route for route in (*server.routes, *api.router.routes) if route.path != "/api/{route:path}"]
    called = {(method, path.removesuffix("NAME")) for method, path, _ in calls("NAME", "")}
    for route in routes:
        assert any((method, route.path.partition("{")[0]) in called for method in route.methods or ("GET", "POST")), (
            route
        )


@pytest.mark.parametrize("seed", range(3))
def test_no_text_of_another_scope_ever_appears_and_none_is_written(wiki, atlas, served, seed):
    pick, seen = random.Random(seed), set()
    names = [name for scope, word in SECRETS.items() for name in fill_scope(wiki.root, scope, word)]
    for number in range(3):
        read = pick.sample(list(SECRETS), pick.randint(1, 2))
        write = [scope for scope in (*read, "shared") if pick.random() < 0.4]
        caller = client(served, token(wiki, f"caller {number}", read, write, pick.choice(["agent", "person"])))
        caller.headers.update({"Accept": "application/json, text/event-stream", "A2A-Version": "1.0"})
        before, form = wiki.git("rev-parse", "HEAD"), form_token(caller)
        for scope in ("", "shared", pick.choice(list(SECRETS))):
            for method, path, options in zip_randomly(pick, [list(calls(name, form)) for name in names]):
                params = options.get("params", {}) | ({"scope": scope} if scope else {})
                reply = caller.request(method, path, **options | {"params": params})
                assert reply.status_code < 500, (path, reply.text)
                # What the caller itself has named may be echoed.
                shown = (reply.text + reply.headers.get("location", "")).lower()
                for name in (name for name in names if name in f"{path} {options}"):
                    shown = shown.replace(name.lower(), "").replace(quote(name, safe="").lower(), "")
                found = {scope for scope, word in SECRETS.items() if word in shown}
                assert found <= set(read), (method, path, options, scope)
                seen |= found
        changed = wiki.git("diff", "--name-only", before).split()
        assert {"/".join(path.split("/")[2:4]) if "/scopes/" in path else "shared" for path in changed} <= set(write)
    assert seen


def zip_randomly(pick, alternatives):
    return [pick.choice(same_route) for same_route in zip(*alternatives, strict=True)]


def test_an_acknowledged_write_outlives_a_killed_server(wiki):
    command = [sys.executable, "-m", "wikimem", "-C", wiki.root, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            remote = Wiki.connect(process.stdout.readline().split()[2])
            stored = [remote.remember(f"Kiln {n} fires at 1200 C.", defer=True).sources[0].source for n in range(4)]
        finally:
            process.kill()
    wiki.ingest()
    assert {claim.evidence[0].source for claim in wiki.claims()} == set(stored) and wiki.errors() == []
