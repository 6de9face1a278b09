"""The structure of office files, PDFs, wiki exports and zips, and text in any encoding."""

import json
from datetime import datetime

import documents
import pytest

FACT = "Maria Chen leads Project Atlas."


def test_a_slide_is_cited_as_a_page_with_its_table_and_its_notes(wiki, outside):
    import pptx

    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(2))
    first.shapes.title.text, first.placeholders[1].text = "Plans", "Kim Lee leads Kestrel.\nQuestions"
    table = second.shapes.add_table(2, 2, 0, 0, 99, 99).table
    for cell, words in zip(table.iter_cells(), ("Project", "Owner", "Osprey", "Bo Ek"), strict=True):
        cell.text = words
    second.notes_slide.notes_text_frame.text = FACT
    wiki.ingest(outside("plans.pptx", documents.saved(deck)))
    assert [wiki.claim(who).evidence[0].page for who in ("Kim Lee", "Bo Ek", "Maria Chen")] == [1, 2, 2]


def test_every_sheet_is_read_as_its_cells_are_shown(wiki, outside):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("Projects of the year",), (), ("Name", "Lead", "Done"), ("Atlas", "Maria Chen", 0.15)]:
        book.active.append(row)
    book.active["C4"].number_format = "0%"
    for row in [(None, "Name", "Launch date"), (None, "Kestrel, phase 2", datetime(2027, 3, 1))]:
        (book["Later"] if "Later" in book else book.create_sheet("Later")).append(row)
    wiki.ingest(outside("a.xlsx", documents.saved(book)))
    assert wiki.values() == ["15%", "2027-03-01", "Maria Chen"] and wiki.errors() == []
    assert ("Atlas", "Maria Chen") in wiki.facts()


def test_a_word_files_comments_and_headers_are_searched_and_an_equation_stays_in_its_sentence(wiki, outside):
    run = "<m:r><m:t>{}</m:t></m:r>".format
    equation = f"<m:oMath>{run('L=')}<m:f><m:num>{run('a+b')}</m:num><m:den>{run(2)}</m:den></m:f></m:oMath>"
    sentence = f"The load of Atlas is </w:t></w:r>{equation}<w:r><w:t> at most."
    comment = f'<w:comment w:id="0" w:author="Al Roy">{documents.paragraph("Bo Ek leads Atlas.")}</w:comment>'
    parts = {
        "comments": documents.word_part("comments", comment),
        "header1": documents.word_part("hdr", documents.paragraph("Codename Larch")),
    }
    wiki.ingest(outside("a.docx", documents.docx(sentence, **parts)))
    assert [c.evidence[0].quote for c in wiki.claims()] == ["The load of Atlas is L=(a+b)/2 at most."]
    assert wiki.finds("Bo Ek leads") and wiki.finds("Larch")


@pytest.mark.parametrize("ruled", [True, False])
def test_a_table_in_a_pdf_is_read_row_by_row(wiki, outside, ruled):
    rows = [("Part", "Shelf", "Count"), ("Washer", "A1", "310"), ("Bolt", "", "72"), ("Hinge", "C2", "9")]
    cells = [(80 + 90 * x, 500 - 20 * y, 10, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell]
    lines = [f"{75 + 90 * x} {495 - 20 * y} 90 20 re S" for x in range(3) for y in range(4) if ruled]
    wiki.ingest(outside("a.pdf", documents.pdf("Nothing here.", [*cells, *lines, (80, 300, 10, FACT)])))
    assert {("Washer", "310"), ("Bolt", "72"), ("Hinge", "C2"), ("Project Atlas", "Maria Chen")} <= wiki.facts()
    assert wiki.claim("72").evidence[0].page == wiki.claim("Maria").evidence[0].page == 2


def test_a_title_on_two_lines_is_one_title(wiki, outside):
    page = [(72, 700, 20, "Lichen Growth on Granite"), (72, 650, 20, "Northern Walls"), (72, 600, 10, "Ada Roy")]
    wiki.ingest(outside("a.pdf", documents.pdf([*page, (72, 560, 10, "Abstract"), (72, 500, 10, FACT * 3)])))
    front = next(wiki.root.glob("wiki/sources/a-*.md")).read_text()
    assert "title: Lichen Growth on Granite Northern Walls" in front and "author: Ada Roy" in front


def test_a_confluence_page_is_dated_by_its_last_change(wiki, outside):
    byline = "Created by <span class='author'>Al Roy</span> on Jan 02, 2023, last modified by Bo on Jun 05, 2025"
    wiki.ingest(outside("a.html", f"<h1>Ops : Staff</h1><div class='page-metadata'>{byline}</div><p>{FACT}</p>"))
    assert [(c.value, c.valid_from) for c in wiki.claims()] == [("Maria Chen", "2025-06-05")]


def test_logseqs_own_records_are_no_claims(wiki, outside):
    logbook = "  :LOGBOOK:\n  CLOCK: [2026-03-01 Sun 10:00]--[2026-03-01 Sun 11:00] =>  01:00\n  :END:\n"
    text = f"- The hives stand by the barn.\n  id:: 6512ab34\n{logbook}  owner:: [[Bo Ek]]\n  collapsed:: true\n"
    wiki.ingest(outside("Hives.md", text))
    assert wiki.values() == ["Bo Ek", "The hives stand by the barn."]


def test_a_zip_arrives_as_its_files_would_without_an_exports_bookkeeping(wiki, outside):
    page, table = f"Atlas {'a1' * 16}.md", "Name,Lead\nKestrel,Kim Lee\n"
    inner = documents.archive({page: FACT, "Plans.csv": table, "Plans_all.csv": table, "__MACOSX/x.md": "x"})
    chat = json.dumps([{"role": "user", "content": "I live in Porto."}])
    files = {"Part-1.zip": inner, "conversations.json": chat, "user.json": '{"name": "Bo"}', "../bad.docx": "x"}
    report = wiki.ingest(outside("export.zip", documents.archive(files)))
    assert {s.source.rpartition("export")[2]: s.status for s in report.sources} == {
        f"/{page}": "compiled", "/Plans_all.csv": "compiled", "/conversations.json": "compiled", ".zip/bad.docx": "failed",
    }  # fmt: skip
    assert {"Maria Chen", "Kim Lee", "Porto"} <= set(wiki.values())


@pytest.mark.parametrize("place", ["outside", "raw"])
def test_a_zip_past_the_limit_is_refused_also_inside_another(wiki, outside, place):
    wiki.configure("max_unpacked_mb = 1")
    data = documents.archive({"a.zip": documents.archive({"a.md": FACT * 40_000})})
    [source] = wiki.ingest(outside("a.zip", data) if place == "outside" else wiki.write("raw/a.zip", data)).sources
    assert source.status == "failed" and "max_unpacked_mb" in source.reason


@pytest.mark.parametrize(
    ("encoding", "name", "place"),
    [
        ("cp932", "山田太郎", "東京都の北区"),
        ("cp1251", "Иван Петров", "Москва"),
        ("cp1252", "Inês Simões", "São Paulo"),
    ],
)
def test_a_windows_code_page_is_recognised(wiki, outside, encoding, name, place):
    wiki.ingest(outside("a.csv", f"Name;Location\r\n{name};{place}\r\n".encode(encoding)))
    assert wiki.facts() == {(name, place)}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_settings_are_read_in_any_encoding(wiki, encoding):
    wiki.write(".wikimemignore", "b.md\n")
    for name in ("SCHEMA.md", "wikimem.toml", ".wikimemignore"):
        wiki.write(name, wiki.read(name).replace("\n", "\r\n").encode(encoding))
    wiki.write("raw/a.md", FACT)
    wiki.write("raw/b.md", "Kim Lee leads Kestrel.")
    assert wiki.cli("ingest").returncode == 0 and wiki.values() == ["Maria Chen"]
