"""Files, names and arguments that people do produce: each is read right, or gets a message."""

import os
import sys

import documents
import pytest
from conftest import Bench

from wikimem import WikimemError

FACT = "Ida Roy leads Project Atlas."


@pytest.mark.parametrize("text", ["Lead: Maria Chen\nThe work starts soon.", "Lead: Maria Chen\r\nWork starts soon"])
def test_a_field_does_not_swallow_the_next_line(wiki, text):
    wiki.note("a", "2026-01-01", text)
    assert wiki.claim("Maria Chen").value == "Maria Chen"


@pytest.mark.parametrize("head", ["Date: 9999-12-31\n\n", "---\ndate: 9999-12-31\n---\n", "Date: 2026-02-31\n\n"])
def test_a_date_that_cannot_be_is_refused(wiki, atlas, head):
    [source] = wiki.ingest(wiki.write("raw/a.md", head + FACT)).sources
    assert source.status == "failed" and "-31" in source.reason and "Priya Nair" in wiki.values()


@pytest.mark.parametrize("named", [False, True])
def test_a_link_in_raw_is_copied_or_refused(wiki, atlas, outside, named):
    (link := wiki.root / "raw/link.md").symlink_to(outside("a.md", f"---\ndate: 2026-08-01\n---\n{FACT}"))
    [source] = wiki.ingest(*[link] * named).sources
    assert source.status == "compiled" or "link" in source.reason
    assert wiki.errors() == [] and ("Ida Roy" in wiki.values()) == (source.status == "compiled")


@pytest.mark.parametrize("folder", ["raw/in", "../in"])
def test_a_file_that_git_ignores_does_not_stop_the_others(wiki, folder):
    wiki.write(".git/info/exclude", "b.md\n")
    for name in "abc":
        wiki.write(f"{folder}/{name}.md", f"The kiln {name.upper()}1 is blue.")
    a, b, c = sorted(wiki.ingest(wiki.root / folder).sources, key=lambda source: source.source[-4:])
    assert a.status == c.status == "compiled" and "ignores" in b.reason


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("folder", ["raw", "../in"])
def test_a_name_that_is_not_utf8_is_never_passed_over_in_silence(wiki, folder):
    wiki.write(os.fsdecode(f"{folder}/caf".encode() + b"\xe9.md"), FACT)
    done = wiki.cli("ingest", *[wiki.root / folder] * (folder != "raw"))
    assert "Traceback" not in done.stderr and (wiki.values() == ["Ida Roy"] or "UTF-8" in done.stderr)


@pytest.mark.parametrize(
    "args", [("log", "--since", "0001-01-01"), ("log", "-n", 10**30), ("search", "Atlas", "-n", 10**30)]
)
def test_an_extreme_argument_gives_a_result_or_a_message(wiki, atlas, args):
    done = wiki.cli(*args)
    assert ("june" in done.stdout or "too early" in done.stderr) and "Traceback" not in done.stderr


def test_control_characters_are_inert_on_pages(wiki):
    wiki.note(
        "a", "2026-01-01", "Ida Roy leads Project Atlas. The \x1b[31mkiln is \u202eeulb\u202c today.", "A \u2066b"
    )
    written = "".join(file.read_text(encoding="utf-8") for file in wiki.root.glob("wiki/**/*.md"))
    assert "eulb" in written and not set(written + wiki.cli("search", "kiln").stdout) & set("\x1b\u202e\u202c\u2066")
    assert wiki.errors() == []


def test_a_small_file_of_countless_paragraphs_is_refused(wiki, outside):
    data = documents.docx("a" + "</w:t></w:r></w:p><w:p><w:r><w:t>a" * 600_000)
    assert "max_unpacked_mb" in wiki.ingest(outside("a.docx", data)).sources[0].reason


def test_a_read_only_wiki_can_be_read(wiki, atlas, tmp_path, monkeypatch):
    """The permission is denied by a patch, since root may write anywhere."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    root = wiki.clone("frozen").root
    before = {file: file.stat().st_mtime_ns for file in root.rglob("*")}
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK or not str(path).startswith(str(root)))
    with Bench.open(root) as frozen:
        assert "Priya Nair" in frozen.ask("Who leads Atlas?").answer and frozen.log() and frozen.errors() == []
        assert frozen.status().waiting == [] and frozen.why("Project Atlas").sources and frozen.review() == []
        with pytest.raises(WikimemError, match="read-only"):
            frozen.remember(FACT)
    assert {file: file.stat().st_mtime_ns for file in root.rglob("*")} == before
