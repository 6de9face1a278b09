"""The right to erasure."""

import json
import shlex
import shutil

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
    assert "git push --force --tags origin HEAD:" in clone.cli("erase", "raw/june.md", "--yes").stdout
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


def moved_line(wiki, to):
    page = wiki.claim("Xanthia").page
    line = next(
        line for line in wiki.read(page).splitlines(keepends=True) if line.startswith("- ") and "Xanthia" in line
    )
    wiki.edit(page, line, "")
    if (wiki.root / to).exists():
        wiki.edit(to, "- **Budget", f"{line}- **Budget")
    else:
        wiki.write(to, f"# Mine\n\nA thought of mine.\n\n{line}")


def renamed_folder(wiki):
    wiki.git("mv", "wiki", "pages")
    wiki.configure('wiki_folder = "pages"')


def renamed_and_edited(wiki):
    wiki.git("mv", "raw/medical.md", "raw/other.md")
    wiki.write(
        "raw/other.md", "Zorblat Quimby lives in Xanthia.\n\n" + "Quimby has some wholly new things to say. " * 9
    )


def trashed(wiki, page):
    (wiki.root / ".trash").mkdir()
    shutil.move(wiki.root / page, wiki.root / ".trash")


PERSON = "wiki/people/zorblat-quimby.md"
DOINGS = {
    "file deleted": lambda wiki: (wiki.root / "raw/medical.md").unlink(),
    "source's page deleted": lambda wiki: next(wiki.root.glob("wiki/sources/medical*")).unlink(),
    "both deleted": lambda wiki: [file.unlink() for file in wiki.root.glob("**/medical*.md")],
    "page deleted": lambda wiki: (wiki.root / PERSON).unlink(),
    "renamed and edited": renamed_and_edited,
    "line moved": lambda wiki: moved_line(wiki, "wiki/projects/project-atlas.md"),
    "line moved to a person's page": lambda wiki: moved_line(wiki, "wiki/mine.md"),
    "page trashed": lambda wiki: trashed(wiki, PERSON),
    "source's page trashed": lambda wiki: trashed(wiki, next(wiki.root.glob("wiki/sources/medical*"))),
    "folder renamed": renamed_folder,
    "merged away": lambda wiki: wiki.merge(PERSON, "Project Atlas"),
    "merged into": lambda wiki: wiki.merge("Project Atlas", PERSON),
    "copied": lambda wiki: wiki.write("inbox/copy.md", wiki.read("raw/medical.md")) and wiki.git("add", "inbox"),
    **{
        f"exported as {kind}": lambda wiki, kind=kind: wiki.export(kind, wiki.root / "out")
        for kind in ("jsonl", "mcp", "html")
    },
    "exported as llms.txt": lambda wiki: wiki.export("llms.txt", wiki.root / "llms.txt"),
}


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("doing", DOINGS)
def test_whatever_people_did_with_the_files(wiki, atlas, doing, committed):
    before = sorted(beliefs(wiki))
    wiki.note("medical", "2026-07-01", SECRET)
    DOINGS[doing](wiki)
    if committed:
        wiki.commit()
        wiki.ingest()
    result = wiki.erase("raw/medical.md", yes=True)
    assert wiki.holds_anywhere(*WORDS) == [] and result.left == [] and result.mentions == []
    assert sorted(beliefs(wiki)) == before and wiki.errors() == []
    assert "person's" not in doing or "A thought of mine." in wiki.read("wiki/mine.md")


def test_a_source_that_was_moved_into_raw_goes_with_its_drafts(wiki, atlas):
    for text in ("Xanthia is where it all began.", SECRET):
        wiki.write("inbox/medical.md", text)
        wiki.commit()
    wiki.git("mv", "inbox/medical.md", "raw/note.md")
    wiki.commit()
    wiki.ingest()
    assert wiki.erase("raw/note.md", yes=True).left == [] and wiki.holds_anywhere(*WORDS) == []


@pytest.mark.parametrize("folder", ["raw", "../outside"])
def test_a_source_whose_review_was_rejected(wiki, atlas, folder):
    wiki.reject(wiki.ingest(wiki.write(f"{folder}/medical.md", SECRET), review=True).branch)
    wiki.erase("medical.md", yes=True)
    assert wiki.holds_anywhere(*WORDS) == [] and "Priya Nair" in wiki.values()


def test_what_is_left_is_named_and_is_a_failure(wiki, atlas):
    wiki.note("medical", "2026-07-01", SECRET)
    wiki.write("diary.md", "I heard that *Zorblat Quimby*\nlives in Xanthia.\n")
    wiki.write("draft.md", "Mine. Zorblat Quimby likes yodelling. Also mine.\n")
    wiki.commit()
    wiki.write("draft.md", "Mine.\n")
    wiki.git("tag", "-am", "Zorblat Quimby has taken over as lead of Atlas.", "v1")
    assert "diary.md" in wiki.erase("raw/medical.md").left
    done = wiki.cli("erase", "raw/medical.md", "--yes")
    assert done.returncode == 1 and "diary.md, git's tag" in done.stderr and "Erased from" not in done.stdout
    assert (
        "Xanthia" in wiki.read("diary.md") and wiki.holds_anywhere("yodel") == [] and wiki.holds_anywhere("Also mine")
    )


def test_the_printed_commands_clean_every_branch_of_the_remote(wiki, atlas, tmp_path):
    wiki.note("medical", "2026-07-01", SECRET)
    wiki.note("second", "2026-07-02", "Ida Roy breeds marmots in Utrecht.")
    git(tmp_path, "clone", "-q", "--bare", str(wiki.root), "remote.git")
    wiki.git("remote", "add", "origin", str(remote := tmp_path / "remote.git"))
    wiki.git("branch", "private")
    git(tmp_path, "clone", "-q", "remote.git", "nightly")
    with Bench.open(tmp_path / "nightly") as nightly:
        nightly.note("night", "2026-08-01", "Borealis uses SQLite.", title="Borealis")
        nightly.git("tag", "v1")
        nightly.git("push", "-q", "--tags", "origin", "HEAD:refs/heads/nightly")
    wiki.erase("raw/medical.md", yes=True)
    for command in wiki.erase("raw/second.md", yes=True).commands:
        wiki.git(*shlex.split(command)[1:])
    git(remote, "gc", "-q", "--prune=now")
    wiki.git("fetch", "-q")
    assert wiki.holds_anywhere(*WORDS, "marmots") == [] and "private" not in git(remote, "branch")
    assert "Zorblat" not in git(remote, "cat-file", "--batch-all-objects", "--batch")
    assert "SQLite" in git(remote, "show", "nightly:raw/night.md")


def test_it_works_where_bare_repositories_must_be_named(wiki, atlas, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "safe.bareRepository", "VALUE_0": "explicit"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    wiki.note("medical", "2026-07-01", SECRET)
    wiki.erase("raw/medical.md", yes=True)
    assert wiki.holds_anywhere(*WORDS) == []


def test_an_erasure_that_git_refuses_blocks_nothing_and_can_be_run_again(wiki, atlas):
    wiki.note("medical", "2026-07-01", SECRET)
    hook = wiki.write(".git/hooks/reference-transaction", "#!/bin/sh\n! grep -q refs/tags/v1\n")
    wiki.git("tag", "v1")
    hook.chmod(0o755)
    with pytest.raises(WikimemError, match="not complete"):
        wiki.erase("raw/medical.md", yes=True)
    assert "Priya Nair" in wiki.values()
    hook.unlink()
    wiki.erase("raw/medical.md", yes=True)
    assert wiki.holds_anywhere(*WORDS) == []


def test_a_scoped_source_without_its_scope_gets_a_hint(wiki):
    with Bench.open(wiki.root, scope="user/alice") as alice:
        alice.ingest(wiki.write("raw/scopes/user/alice/medical.md", SECRET))
    with pytest.raises(WikimemError) as refusal:
        wiki.erase("medical.md")
    assert "--scope user/alice" in refusal.value.hint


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
