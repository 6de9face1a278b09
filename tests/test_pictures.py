"""Scans and pictures: what OCR reads, what a model sees, and the pictures that a note shows."""

import documents
import pytest
from conftest import Bench

FACT = "Maria Chen leads Project Atlas."
CHART, LOGO = (documents.saved(documents.picture(word), "PNG") for word in ("chart", "logo"))


def test_a_scan_is_cited_by_page_and_a_tilted_photograph_keeps_its_sentences(wiki, outside):
    pages = [documents.picture("Minutes of the board"), documents.picture(FACT)]
    scan = documents.saved(pages[0], "PDF", save_all=True, append_images=pages[1:])
    photo = documents.picture("We heard on Monday that the budget of Kestrel", "is 9,000 euros.", tilt=4)
    wiki.ingest(outside("scan.pdf", scan), outside("photo.jpg", documents.saved(photo, "JPEG")))
    assert wiki.claim("Maria Chen").evidence[0].page == 2 and wiki.finds("budget of Kestrel is 9,000 euros")


def test_without_the_extra_a_scan_names_it_and_a_folders_pictures_are_passed_over(wiki, outside, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(outside("missing/rapidocr.py", "raise ImportError").parent))
    monkeypatch.setattr("wikimem._jobs.ingest.arrivals.find_spec", lambda _: None)
    given = outside("a.pdf", documents.pdf(None)), outside("b.pdf", documents.pdf(FACT, None))
    report = wiki.ingest(*given, outside("shots/c.png", CHART).parent)
    assert [s.status for s in report.sources] == ["failed", "compiled", "skipped"]
    assert [source.reason for source in report.sources if "[ocr]" not in source.reason] == []


def test_a_models_description_is_searched_and_marked_as_its_own(wiki, outside, model):
    wiki.configure('model = "builtin"')
    wiki.configure('vision_model = "ollama:stub"')
    wiki.ingest(outside("a.png", CHART))
    [(_, body)], [hit] = model.requests, wiki.search("heron")
    assert body["messages"][-1]["images"][0].startswith("/9j/") and "heron" not in str(wiki.facts())
    assert hit.text.startswith("As the model ollama:stub describes it")


def test_a_picture_of_a_key_goes_to_no_model(wiki, outside, model):
    wiki.configure('vision_model = "ollama:stub"')
    shot = documents.saved(documents.picture("DB_PASSWORD=Xk9mQ2vLp8wZ3r"), "PNG")
    assert wiki.ingest(outside("a.png", shot)).sources[0].status == "failed" and model.requests == []


@pytest.mark.parametrize("packed", [False, True])
def test_embedded_pictures_stay_with_their_note_until_it_is_erased(wiki, outside, tmp_path, packed):
    files = {
        "notes/a.md": f"{FACT}\n\n![Chart](../img/the%20chart.png) ![[logo.png|90]] ![](../../private.png)\n",
        "notes/b.md": "Kim Lee leads Kestrel. <img src='../img/logo.png'>\n",
        "img/the chart.png": CHART,
        "img/logo.png": LOGO,
    }
    outside("private.png", CHART + b"private")
    folder = [outside(f"vault/{name}", data) for name, data in files.items()][0].parent.parent
    assert len(wiki.ingest(outside("vault.zip", documents.archive(files)) if packed else folder).sources) == 2
    assert sorted(wiki.git("ls-files", "raw/*.png").splitlines()) == [
        "raw/vault/img/logo.png",
        "raw/vault/img/the chart.png",
    ]
    assert wiki.status().waiting == [] and wiki.ingest().sources == []
    with Bench.init(tmp_path / "other", model="builtin") as other:
        other.import_(outside("all.jsonl", wiki.export("jsonl")))
        assert (other.root / "raw/vault/img/the chart.png").read_bytes() == CHART and other.ingest().sources == []
    wiki.erase("raw/vault/notes/a.md", yes=True)
    assert "chart" not in wiki.git("log", "--all", "--name-only") and (wiki.root / "raw/vault/img/logo.png").exists()


def test_a_picture_whose_place_is_taken_is_reported_and_overwrites_nothing(wiki, outside):
    outside("one/p.png", CHART)
    wiki.ingest(outside("one/a.md", f"{FACT} ![](p.png)"))
    outside("two/p.png", LOGO)
    [source] = wiki.ingest(outside("two/b.md", "Kim Lee leads Kestrel. ![](p.png)")).sources
    assert "p.png" in source.reason and (wiki.root / "raw/p.png").read_bytes() == CHART
