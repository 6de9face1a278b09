"""The files that people have, and their limits."""

import json

import documents
import pytest

FACT = "Maria Chen leads Project Atlas."
PAGE = f"<html><body><nav>Bo Ek leads the menu.</nav><main><p>{FACT}</p></main><script>x()</script></body></html>"
CHATGPT = [{"title": "Work", "current_node": "c", "mapping": {
    "a": {"parent": None, "message": None},
    "x": {"parent": "a", "message": {"author": {"role": "user"}, "content": {"parts": ["I live in Paris."]}}},
    "b": {"parent": "a", "message": {"author": {"role": "user"}, "create_time": 1772532000, "content": {"content_type": "text", "parts": ["I live in Porto."]}}},
    "c": {"parent": "b", "message": {"author": {"role": "assistant"}, "content": {"parts": ["I live in Oslo. You work at Initech."]}}},
}}]  # fmt: skip
CLAUDE = [{"name": "Work", "chat_messages": [
    {"sender": "human", "text": "I live in Porto.", "created_at": "2026-03-03T10:00:00Z"},
    {"sender": "assistant", "text": "I live in Oslo. You work at Initech."},
]}]  # fmt: skip
ROLES = [
    {"role": "user", "content": "I live in Porto.", "timestamp": "2026-03-03T10:00:00Z"},
    {"role": "assistant", "content": "I live in Oslo. You work at Initech."},
]
FILES = {
    "a.pdf": documents.pdf(FACT),
    "a.DOCX": documents.docx(FACT),
    "a.epub": documents.epub(FACT),
    "a.html": PAGE,
    "a.csv": "Name,Lead\nProject Atlas,Maria Chen\n",
    "titled.csv": "Projects of 2026;\n\nName;Lead\r\nProject Atlas;Maria Chen\r\n",
    "a.tsv": "Name\tLead\nProject Atlas\tMaria Chen\n".encode("utf-16"),
    "a.json": '[{"name": "Project Atlas", "lead": "Maria Chen"}]',
    "a.jsonl": '{"name": "Project Atlas", "lead": "Maria Chen"}\n{"name": "cut sh',
    "a.eml": f"From: Al <al@example.org>\nSubject: News\nDate: Tue, 3 Mar 2026 10:00:00 +0000\n\n{FACT}\n\n> Bo Ek leads Project Atlas.\n",
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nMaria Chen leads\n\n00:02.000 --> 00:03.000\nProject Atlas.\n",
    "a.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{FACT}\n",
    "a.org": "#+TITLE: News\n* Staff\n:PROPERTIES:\n:ID: 4f2a\n:END:\n  [[id:77][Maria Chen]] leads *Project Atlas*.\n#+begin_src sh\nBo Ek leads Project Atlas.\n#+end_src\n",
    "a.adoc": "= News\nAl Roy\n:who: Maria Chen\n\n== Staff\n\n{who} leads link:a.html[Project Atlas].\n\n////\nBo Ek leads Project Atlas.\n////\n",
    "table.adoc": "|===\n|Name |Lead\n\n|Project Atlas\n|Maria Chen\n|===\n",
    "table.org": "| Name | Lead |\n|---+---|\n| Project Atlas | Maria Chen |\n",
    "a.ipynb": json.dumps({"cells": [{"cell_type": "markdown", "source": ["# News\n", FACT]}, {"cell_type": "code", "source": "x", "outputs": [{"text": ["Bo Ek leads Project Atlas."]}]}]}),
    "excel.txt": "Name\tLead\r\nProject Atlas\tMaria Chen\r\n".encode("utf-16"),
    "logseq.md": "title:: Project Atlas\nlead:: [[Maria Chen]]\n\n- Notes\n  id:: 6512-ab\n",
    "Project Atlas.md": '---\nlead: "[[Maria Chen]]"\ntags: [work]\n---\n',
    "notion.html": "<h1>Project Atlas</h1><table><tr><th>Lead</th><td>Maria Chen</td></tr><tr><th>Status</th><td>Late</td></tr></table>",
    "a.rst": f"News\n====\n\n{FACT}\n",
    "toml.md": f'+++\ntitle = "News"\ndate = 2026-03-03\n+++\n{FACT}\n',
    "odd name (1) #2 ü.TXT": FACT,
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_claim_with_a_quote_that_lint_finds(wiki, outside, name):
    file = outside(name, FILES[name])
    [source] = wiki.ingest(file).sources
    assert [(c.subject, c.value) for c in wiki.claims(all=True) if c.attribute == "lead"] == [
        ("Project Atlas", "Maria Chen")
    ]
    assert (wiki.root / source.source).read_bytes() == file.read_bytes()
    assert [f for f in wiki.lint().findings if f.severity == "error"] == [] and wiki.ingest(file).commits == []


def test_a_pdf_is_cited_by_page_and_one_with_no_text_is_explained(wiki, outside):
    report = wiki.ingest(
        outside("a.pdf", documents.pdf("Nothing much is said here.", FACT)), outside("b.pdf", documents.pdf(None))
    )
    assert wiki.claim("Maria").evidence[0].page == 2 and "a.pdf, page 2" in wiki.cli("ask", "Who leads Atlas?").stdout
    assert report.sources[1].status == "failed" and "no text" in report.sources[1].reason


@pytest.mark.parametrize("export", [CHATGPT, CLAUDE, ROLES])
def test_what_the_assistant_said_is_no_fact_about_the_user(wiki, outside, export):
    wiki.ingest(outside("conversations.json", json.dumps(export)))
    assert [(c.value, c.valid_from) for c in wiki.claims(all=True) if c.attribute] == [("Porto", "2026-03-03")]


def test_a_transcript_gets_an_episode_and_when_it_grows_only_the_new_part_is_read(wiki, outside, model):
    turns = [*ROLES, {"role": "user", "content": "We decided to use Postgres for the billing service."}]
    model.pages = {"Postgres": ("Choosing a database", "episode")}
    wiki.ingest(outside("t.jsonl", "".join(json.dumps(turn) + "\n" for turn in turns)))
    before, calls = {claim.id for claim in wiki.claims()}, len(model.asked("read"))
    turns.append({"role": "user", "content": "I work at Globex.", "timestamp": "2026-03-03T11:00:00Z"})
    wiki.ingest(outside("t.jsonl", "".join(json.dumps(turn) + "\n" for turn in turns)))
    [asked] = model.asked("read")[calls:]
    assert "Globex" in asked and "Porto" not in asked and before < {claim.id for claim in wiki.claims()}
    [episode] = [page for page in wiki.pages() if "episodes/" in page]
    assert "Postgres" in wiki.read(episode)


def test_a_paper_keeps_its_authors_and_doi_and_its_bibliography_is_not_compiled(wiki):
    text = "Authors: Ida Roy, Bo Ek\n\ndoi:10.1234/kiln.5\n\nThe kiln fires at 1200 C.\n\n## References\n\nZed Quill wrote about glazes in 1999."
    wiki.note("paper", "2026-01-01", text, title="Kilns")
    page = next(wiki.root.glob("wiki/sources/paper-*.md")).read_text()
    assert "Ida Roy, Bo Ek" in page and "10.1234/kiln.5" in page
    assert not any("Quill" in claim.text for claim in wiki.claims()) and wiki.search("Quill")


def test_an_ambiguous_date_names_the_setting_that_settles_it(wiki):
    [source] = wiki.note("a", "03/04/2026", FACT).sources
    assert source.status == "failed" and "raw/a.md:2" in source.reason and "date_order" in source.reason
    wiki.configure('date_order = "mdy"')
    wiki.ingest()
    assert wiki.claim("Maria").valid_from == "2026-03-04"


@pytest.mark.parametrize(
    ("name", "data", "setting", "words"),
    [
        ("big.txt", "word " * 1000, "max_source_mb = 0.001", "max_source_mb"),
        ("bomb.docx", documents.docx("a" * 2_000_000), "max_unpacked_mb = 1", "max_unpacked_mb"),
        ("slow.pdf", documents.pdf(FACT), "read_seconds = 0.001", "read_seconds"),
        ("deep.json", "[" * 5000 + "]" * 5000, "retries = 1", "nested"),
        ("broken.docx", "not a zip", "retries = 1", "damaged"),
        ("broken.json", '{\n"a": oops}', "retries = 1", "broken.json:2"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_past_a_limit_one_file_is_refused_and_the_others_go_on(wiki, outside, name, data, setting, words):
    wiki.configure(setting)
    bad, good = wiki.ingest(outside(name, data), outside("good.md", FACT)).sources
    assert (bad.status, good.status) == ("failed", "compiled") and words in bad.reason


def test_ignore_patterns_apply_and_links_do_not_lead_out_of_a_folder(wiki, outside, tmp_path):
    folder = outside("kept.md", FACT).parent
    outside(".wikimemignore", "drafts/\n*.txt\n")
    outside("drafts/a.md", "A draft says little.")
    outside("b.txt", "A note says little.")
    (tmp_path / "private.md").write_text("The safe code is 1234.")
    try:
        (folder / "link.md").symlink_to(tmp_path / "private.md")
    except OSError:
        pytest.skip("this account may not make links")
    assert [source.source for source in wiki.ingest(folder).sources] == ["raw/outside/kept.md"]


def test_a_vault_works_in_place_and_none_of_its_files_changes(tmp_path):
    from conftest import Bench

    notes = {
        ".obsidian/app.json": "{}",
        "Kiln.md": "# Kiln\r\n## Care\r\nWipe it.\r\n",
        "img/plan.png": "x",
        "index.md": "Mine\n",
    }
    notes |= {f"Daily/{n}.md": "[[Kiln|oven]] [[kiln#Care]] ![[plan.png]] `[[ -f x ]]`\n" for n in range(5)}
    notes["Template.md"] = "---\ncreated: {{date}}\n---\nSee [[firing]].\n\n[firing]: Kiln.md 'Kiln'\n"
    for name, text in notes.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    with Bench.init(tmp_path, model="builtin") as vault:
        vault.remember("The Kiln fires at 1200 C. Maria Chen leads Project Atlas.")
        vault.consolidate()
        assert [f for f in vault.lint(fix=True).findings if f.severity == "error" or f.rule == "broken-link"] == []
        assert len(vault.why("Kiln").dependants) >= 5 and vault.search("wipe", mode="keyword")[0].page == "Kiln.md"
    assert {name: (tmp_path / name).read_bytes().decode() for name in notes} == notes


def test_like_as_a_preposition_and_an_empty_cell_make_no_attribute(wiki):
    table = "| Item | Value |\n|---|---|\n| Brands | |\n| Founded: | 1975 |"
    wiki.note("a", "2026-01-01", f"Delta buys from firms like Globex.\n\n{table}", title="Delta")
    assert [(c.attribute, c.value) for c in wiki.claims() if c.attribute] == [("founded", "1975")]


def test_a_date_in_a_row_does_not_date_the_table_and_a_total_is_no_subject(wiki, outside):
    wiki.ingest(outside("a.csv", "Name,Deadline,Budget\nProject Atlas,2026-09-01,5\nTotal,,5\n"))
    assert {(claim.subject, claim.valid_from) for claim in wiki.claims()} == {("Project Atlas", "2026-12-01")}


def test_accents_stored_apart_and_no_break_spaces_give_the_same_claim(wiki, outside):
    wiki.ingest(outside("a.md", "#\xa0Ida Roy\n\nIda Roy lives\xa0in Ma\u0301laga.\n"))
    assert [(claim.subject, claim.value) for claim in wiki.claims()] == [("Ida Roy", "Málaga")]
    assert [finding for finding in wiki.lint().findings if finding.severity == "error"] == []
