"""The right to erasure."""

import json

import documents
import pytest
from conftest import Bench, git

from wikimem import WikimemError

SECRET = "Zorblat Quimby has taken over as lead of Atlas.\n\nZorblat Quimby lives in Xanthia. Zorblat Quimby likes yodelling."
WORDS = ("Zorblat", "Quimby", "Xanthia", "yodel", "medical")


def beliefs(wiki):
    return [(claim.id, claim.text, claim.status) for claim in wiki.claims(all=True)]


def test_afterwards_no_object_and_no_file_holds_the_text_and_the_rest_is_as_before(wiki, atlas, model):
    before, first = beliefs(wiki), wiki.git("rev-parse", "HEAD")
    model.will_judge("Priya", "taken over")
    model.will_write("Atlas is led by Zorblat Quimby.", "Quimby has taken over")
    wiki.note("medical", "2026-07-01", SECRET)
    wiki.note("medical", "2026-07-01", SECRET.replace("Xanthia", "Xanthia Minor"))
    wiki.ingest(wiki.write("raw/copy.md", wiki.read("raw/medical.md")))
    model.answer = "Zorblat Quimby"
    assert wiki.ask("Who leads Atlas?", save=True).saved and "led by" in wiki.read(atlas)
    wiki.edit(atlas, "- **Budget", "- A bullet of mine.\n- **Budget")
    wiki.note("later", "2026-08-01", "Borealis uses SQLite.", title="Borealis")
    wiki.consolidate()
    wiki.git("tag", "-am", "A release", "v1")
    wiki.git("branch", "side", "HEAD~1")
    wiki.write("draft.txt", "Staged work.")
    wiki.git("add", "draft.txt")
    result = wiki.erase("raw/medical.md", yes=True)
    assert wiki.holds_anywhere(*WORDS) == [] and "raw/copy.md" in result.removed and result.mentions == []
    assert [belief for belief in beliefs(wiki) if "SQLite" not in belief[1]] == before and wiki.claims("Borealis")
    assert "\n# Project Atlas\n" in wiki.read(atlas)
    assert "A bullet of mine." in wiki.read(atlas) and wiki.git("diff", "--cached", "--name-only") == "draft.txt"
    assert first in wiki.git("rev-list", "side") and wiki.git("tag") == "v1" and wiki.git("fsck") == ""
    assert [f for f in wiki.lint().findings if f.severity == "error"] == []


def test_it_previews_asks_and_says_what_to_do_about_remotes(wiki, atlas):
    clone = wiki.clone("clone")
    preview = clone.cli("erase", "raw/june.md")
    assert preview.returncode == 1 and "raw/june.md" in preview.stdout and "--yes" in preview.stderr
    assert "Priya Nair" in clone.values()
    assert "git push --force --all origin" in clone.cli("erase", "raw/june.md", "--yes").stdout
    assert clone.holds_anywhere("Priya") == [] and "Maria Chen" in clone.values()


@pytest.mark.parametrize("fate", ["retracted", "undone", "corrected", "in review", "converted", "moved", "deleted"])
def test_whatever_became_of_the_source(wiki, atlas, fate):
    path = "raw/medical.docx" if fate == "converted" else "raw/medical.md"
    data = documents.docx(SECRET) if fate == "converted" else f"# Project Atlas\n\n{SECRET}\n"
    wiki.ingest(wiki.write(path, data), review=fate == "in review")
    if fate == "retracted":
        wiki.retract(path)
    elif fate == "undone":
        wiki.undo()
    elif fate == "corrected":
        wiki.edit(wiki.claim("Xanthia").page, "** Xanthia", "** Xanthia Major")
    elif fate == "moved":
        wiki.git("mv", path, path := "raw/other.md")
        wiki.ingest()
    elif fate == "deleted":
        wiki.git("rm", "-q", path)
        wiki.commit()
    wiki.erase(path, yes=True)
    assert wiki.holds_anywhere(*WORDS) == [] and "Priya Nair" in wiki.values()


def test_what_another_source_says_too_stays_and_is_listed(wiki):
    wiki.note("a", "2026-01-01", "Maria Chen leads Project Atlas. Ida Roy lives in Xanthia.")
    wiki.note("b", "2026-02-01", "Maria Chen leads Project Atlas.")
    assert "raw/b.md" in wiki.erase("raw/a.md", yes=True).mentions
    assert wiki.values() == ["Maria Chen"] and wiki.holds_anywhere("Xanthia") == []


def test_undo_passes_over_an_erasure(wiki, atlas):
    wiki.note("medical", "2026-07-01", SECRET)
    wiki.erase("medical.md", yes=True)
    wiki.undo()
    assert "Maria Chen" in wiki.values() and wiki.holds_anywhere(*WORDS) == []


def test_a_whole_scope(wiki, atlas):
    for name, city in (("alice", "Xanthia"), ("bob", "Oslo")):
        with Bench.open(wiki.root, scope=f"user/{name}") as own:
            own.remember(f"I live in {city}.")
            own.ask(f"Do I live in {city}?")
    wiki.close()
    assert json.loads(wiki.cli("erase", "--scope", "user/alice", "--yes", "--json").stdout)["claims"] == 1
    assert wiki.holds_anywhere("Xanthia", "alice") == []
    assert {"Oslo", "Priya Nair"} <= set(Bench.open(wiki.root, scope="user/bob").values())


def test_inside_a_code_repository_the_code_keeps_its_history_and_its_unsaved_work(tmp_path):
    git(tmp_path, "init", "-q")
    with Bench.init(tmp_path / "docs", model="builtin") as wiki:
        wiki.note("medical", "2026-07-01", SECRET)
        wiki.write("../main.py", "print(1)\n")
        wiki.commit()
        wiki.write("../main.py", "print(2)\n")
        wiki.erase("raw/medical.md", yes=True)
        assert wiki.holds_anywhere(*WORDS) == []
    assert git(tmp_path, "show", "HEAD:main.py") == "print(1)" and (tmp_path / "main.py").read_text() == "print(2)\n"


def test_it_refuses_where_the_text_would_survive(wiki, atlas):
    with pytest.raises(WikimemError, match="shallow"):
        wiki.clone("shallow", "--depth=1").erase("raw/june.md", yes=True)
    wiki.edit(atlas, "# Project Atlas", "# Atlas")
    wiki.git("stash")
    with pytest.raises(WikimemError, match="stash"):
        wiki.erase("raw/june.md", yes=True)
    assert "Priya Nair" in wiki.values() and wiki.cli("erase").returncode == 2


def test_an_empty_name_does_not_stand_for_the_whole_scope(wiki):
    with Bench.open(wiki.root, scope="user/alice") as alice:
        alice.remember("I live in Porto.")
        with pytest.raises(WikimemError, match="empty"):
            alice.erase("", yes=True)
        assert wiki.cli("erase", "", "--scope", "user/alice", "--yes").returncode == 2 and alice.values() == ["Porto"]
