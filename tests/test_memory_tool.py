"""Anthropic's memory tool, inside the SDK's own tool runner."""

import json

import httpx2
from anthropic import Anthropic

from wikimem.integrations.anthropic import WikiMemoryTool


def scripted(commands, results):
    """A client whose model gives one command a turn. `results` gets what the tool returned."""
    left = list(commands)

    def answer(request):
        last = json.loads(request.content)["messages"][-1]["content"]
        results.extend(() if isinstance(last, str) else last)
        use = [{"type": "tool_use", "id": f"use_{len(left)}", "name": "memory", "input": left.pop(0)}] if left else []
        message = {"id": "m", "type": "message", "role": "assistant", "model": "scripted"}
        message |= {
            "content": use or [{"type": "text", "text": "Done."}],
            "stop_reason": "tool_use" if use else "end_turn",
        }
        return httpx2.Response(200, json=message | {"usage": {"input_tokens": 1, "output_tokens": 1}})

    return Anthropic(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))


def run(wiki, *commands):
    results, messages = [], [{"role": "user", "content": "Go."}]
    runner = scripted(commands, results).beta.messages.tool_runner
    runner(model="scripted", max_tokens=10, tools=[WikiMemoryTool(wiki)], messages=messages).until_done()
    return [("error: " if result.get("is_error") else "") + result["content"] for result in results]


CREATE = {"command": "create", "path": "/memories/work/atlas.md", "file_text": "Maria Chen leads Project Atlas.\n"}


def test_the_example(example, capsys):
    example("anthropic_memory_tool")["main"](scripted([CREATE], []), "scripted")
    assert "Maria Chen" in capsys.readouterr().out


def test_the_wiki_follows_the_models_files(wiki):
    path = CREATE["path"]
    *_, listing, text, page = run(
        wiki,
        CREATE,
        {"command": "str_replace", "path": path, "old_str": "Maria Chen", "new_str": "Priya Nair"},
        {"command": "insert", "path": path, "insert_line": 1, "insert_text": "The budget of Atlas is 900 euros."},
        {"command": "rename", "old_path": "/memories/work", "new_path": "/memories/projects"},
        {"command": "view", "path": "/memories"},
        {"command": "view", "path": "/memories/projects/atlas.md", "view_range": [2, 2]},
        {"command": "view", "path": "/memories/wiki/projects/project-atlas.md"},
    )
    assert "/memories/projects/atlas.md" in listing and "work" not in listing
    assert text.endswith("numbers:\n     2\tThe budget of Atlas is 900 euros.") and "Priya Nair" in page
    assert wiki.values() == ["900 euros", "Priya Nair"]
    run(wiki, {"command": "delete", "path": "/memories/projects"})
    assert wiki.claims() == []


def test_bad_commands_are_errors_for_the_model(wiki):
    results = run(
        wiki,
        CREATE | {"path": "/memories/../wikimem.toml"},
        CREATE | {"path": "/memories/wiki/atlas.md"},
        CREATE | {"file_text": "The key is ghp_" + "a1B2" * 9},
        {"command": "view", "path": "/memories/nothing.md"},
        {"command": "delete", "path": "/memories"},
    )
    assert [result[:6] for result in results] == ["error:"] * 5 and wiki.notes() == []
