"""Import and export."""

import json
import shutil

import documents
import pytest
from conftest import Bench

from wikimem import WikimemError


@pytest.fixture
def other(template, tmp_path):
    with Bench.open(shutil.copytree(template, tmp_path / "other")) as wiki:
        yield wiki


def comparable(wiki):
    claims = json.loads(wiki.cli("claims", "--all", "--json").stdout)["claims"]
    for e in (e for claim in claims for e in claim["evidence"] if e["source"] == "wiki/decisions.md"):
        e["start_line"] = e["end_line"] = 0
    return sorted(claims, key=lambda claim: claim["id"])


def test_claims_import_back_without_loss_and_twice_is_once(wiki, atlas, other, tmp_path):
    wiki.note("tank", "2026-02-01", "The tank holds 50 L. Ida Roy lives in Porto.", title="Tank", trust="high")
    wiki.note("tank", "2026-02-01", "The tank holds 500 L. Ida Roy lives in Porto.", title="Tank")
    wiki.ingest(wiki.write("raw/a.pdf", documents.pdf("Project Atlas uses Postgres.")))
    wiki.fact("Bo Ek", "2026-06-09")
    wiki.edit(atlas, "240,000 euros (since", "250,000 euros (since")
    wiki.edit(atlas, "type: project", "type: project\npinned: true")
    wiki.drop_line(atlas, "- Exports run")
    wiki.consolidate()
    file = tmp_path / "claims.jsonl"
    wiki.export("jsonl", file)
    assert all("text" in json.loads(line) for line in file.read_text().splitlines())
    assert other.cli("import", file).returncode == 0 and comparable(other) == comparable(wiki)
    assert {claim["status"] for claim in comparable(other)} == {"current", "disputed", "superseded"}
    assert other.why("Atlas").pinned and [f for f in other.lint().findings if f.severity == "error"] == []
    assert other.import_(file).commits == other.ingest().commits == []
    other.ingest(recompile=True)
    assert not any("Exports" in claim.text for claim in other.claims())


@pytest.mark.parametrize(
    ("old", "new"),
    [('"path": "june.md"', '"path": "../../june.md"'), ('"path": "projects/', '"path": "../.git/'), ('"format": 2', '"format": 3'),
     ('"recorded": "2026', '"recorded": "x'), ('"evidence": [{"key"', '"evidence": [{"nokey"')],
)  # fmt: skip
def test_a_damaged_export_is_refused_whole_with_its_line(wiki, atlas, other, tmp_path, old, new):
    text = wiki.export()
    assert old in text
    (tmp_path / "x.jsonl").write_text(text.replace(old, new))
    with pytest.raises(WikimemError, match=r"x\.jsonl:\d"):
        other.import_(tmp_path / "x.jsonl")
    assert other.claims() == [] and other.git("status", "--porcelain") == ""


GRAPH = [
    {"type": "entity", "name": "Ida_Roy", "entityType": "person", "observations": ["Lives in Porto", "Vegan"]},
    {"type": "relation", "from": "Ida_Roy", "to": "Globex", "relationType": "works_at"},
]
MEM0 = {"results": [
    {"id": "1", "memory": "Lives in Oslo", "user_id": "ida", "created_at": "2025-01-05T10:00:00-08:00", "updated_at": None},
    {"id": "2", "memory": "Lives in Porto", "user_id": "ida", "created_at": "2025-07-01T10:00:00Z"},
]}  # fmt: skip
LETTA = {
    "agents": [{"name": "helper", "block_ids": ["block-0"], "messages": [{"role": "assistant", "content": [{"type": "text", "text": "I like jam."}]}]}],
    "blocks": [{"id": "block-0", "label": "human", "value": "Lives in Porto"}],
    "created_at": "2025-07-01T10:00:00Z",
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "text", "current", "since"),
    [
        ("memory.jsonl", "\n".join(map(json.dumps, GRAPH)), ["Globex", "Porto", "Vegan"], "2026-12-01"),
        ("mem0.json", json.dumps(MEM0), ["Porto"], "2025-07-01"),
        ("helper.af", json.dumps(LETTA), ["Porto"], "2025-07-01"),
    ],
    ids=["mcp", "mem0", "letta"],
)
def test_other_memories_come_in_with_their_dates_and_no_model(wiki, model, tmp_path, name, text, current, since):
    (tmp_path / name).write_text(text)
    wiki.import_(tmp_path / name)
    assert (wiki.values(), wiki.claim("Porto").valid_from, model.requests) == (current, since, [])


def test_a_relation_is_a_fact_about_the_end_that_it_describes(wiki, outside):
    relations = [{"source": "Globex", "relationship": "OWNS", "destination": "Kestrel"}]
    wiki.import_(outside("mem0.json", json.dumps({"results": [], "relations": relations})))
    wiki.import_(
        outside("graph.jsonl", '{"type": "relation", "from": "Ada_Roy", "relationType": "worksAt", "to": "Initech"}')
    )
    assert wiki.facts() == {("Kestrel", "Globex"), ("Ada Roy", "Initech")}


def test_a_bad_record_is_reported_and_the_others_arrive(wiki, outside):
    lines = [
        '{"name": "Al',
        json.dumps(GRAPH[0]),
        '{"type": "entity", "entityType": "person"}',
        *map(json.dumps, GRAPH[1:]),
    ]
    [source] = wiki.import_(outside("memory.jsonl", "\n".join(lines))).sources
    assert wiki.values() == ["Globex", "Porto", "Vegan"]
    assert "line 1 is not valid JSON" in source.reason and "has no 'name'" in source.reason


def test_openmemorys_zip_is_opened(wiki, outside):
    export = {"export_meta": {}, "user": {"user_id": "ada"}, "memories": [{"id": "1", "content": "Lives in Porto"}]}
    wiki.import_(
        outside("export.zip", documents.archive({"memories.jsonl.gz": "x", "memories.json": json.dumps(export)}))
    )
    assert wiki.values() == ["Porto"]


def test_a_letta_agents_reply_is_kept_and_its_monologue_is_not(wiki, outside):
    call = {"function": {"name": "send_message", "arguments": '{"message": "Try quince jam."}'}}
    message = {"role": "assistant", "content": "I wonder about marmalade.", "tool_calls": [call]}
    wiki.import_(outside("a.af", json.dumps(LETTA | {"agents": [{"name": "helper", "messages": [message]}]})))
    assert wiki.finds("quince") and not wiki.finds("marmalade")


def test_any_other_file_is_pointed_to_ingest(wiki, tmp_path):
    (tmp_path / "a.json").write_text('{"a": 1}')
    done = wiki.cli("import", tmp_path / "a.json")
    assert done.returncode == 1 and "wikimem ingest" in done.stderr


def test_the_memory_graph_and_llms_txt_have_what_holds_now(wiki, atlas, other, tmp_path):
    wiki.note("priya", "2026-07-01", "Priya Nair lives in Porto.", title="Priya Nair")
    rows = [json.loads(line) for line in wiki.export("mcp", tmp_path / "m.jsonl").splitlines()]
    assert {"type": "relation", "from": "Project Atlas", "to": "Priya Nair", "relationType": "has lead"} in rows
    other.import_(tmp_path / "m.jsonl")
    assert "Priya Nair" in other.values() and "Maria Chen" not in json.dumps(rows)
    listing = wiki.cli("export", "--format", "llms.txt").stdout
    assert listing.startswith("# wiki\n\n> ") and f"- [Project Atlas]({atlas}): Budget: 240,000 euros" in listing
