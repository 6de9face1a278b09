"""Commits, undo, and living in a repository that is also a person's."""

import shutil
import subprocess
import sys

import pytest
from conftest import Bench, git

from wikimem import WikimemError


def test_one_commit_a_source_with_trailers_and_no_claim_text(wiki):
    for name in "ab":
        wiki.write(f"raw/{name}.md", f"# Kiln\n\nThe kiln holds marzipan {name}1.\n")
    assert len(wiki.ingest().commits) == 2
    trailers = wiki.git("log", "-1", "--format=%(trailers)")
    assert all(line in trailers for line in ("Operation: ingest", "Model: builtin", "Source: raw/b.md"))
    assert "marzipan" not in wiki.git("log", "--format=%B") + wiki.read("wiki/log.md")
    assert [commit.sources for commit in wiki.log(limit=2).commits] == [["raw/b.md"], ["raw/a.md"]]


def test_undo_is_a_new_commit_that_the_next_run_does_not_repeat(wiki, atlas):
    before, commits = wiki.git("show", f"HEAD~:{atlas}"), int(wiki.git("rev-list", "--count", "HEAD"))
    assert wiki.cli("undo").returncode == 0
    assert wiki.read(atlas).strip() == before and int(wiki.git("rev-list", "--count", "HEAD")) == commits + 1
    assert wiki.ingest().commits == [] and wiki.search("Priya") == []
    wiki.undo()
    assert wiki.claims() == [] and wiki.pages() == [] and "Atlas" not in wiki.read("wiki/index.md")
    with pytest.raises(WikimemError, match="nothing to undo"):
        wiki.undo()
    wiki.ingest("raw/june.md")
    assert "Priya Nair" in wiki.values()


@pytest.mark.parametrize("times", [1, 2])
def test_undo_keeps_what_a_person_wrote_since(wiki, atlas, times):
    wiki.edit(atlas, "## Facts", "A remark of mine.\n\n## Facts")
    for _ in range(times):
        wiki.undo()
    assert "A remark of mine." in wiki.read(atlas) and "Priya" not in wiki.read(atlas)
    assert wiki.values() == ["240,000 euros", "Maria Chen"] * (2 - times)


def test_undo_takes_back_a_retraction(wiki, atlas):
    claims = wiki.claims(all=True)
    wiki.retract("june.md")
    wiki.undo()
    assert wiki.claims(all=True) == claims


def test_undo_refuses_at_a_shallow_boundary(wiki, atlas):
    clone = wiki.clone("shallow", "--depth=1")
    with pytest.raises(WikimemError, match="shallow"):
        clone.undo()
    assert clone.claims(all=True) == wiki.claims(all=True)


def test_a_dry_run_prints_the_diff_and_changes_nothing(wiki, atlas):
    head, file = wiki.git("rev-parse", "HEAD"), wiki.write("../a.md", "Ola Berg leads Project Atlas.\n")
    for command in (["ingest", file], ["remember", "Atlas is led by Bo Ek."], ["retract", "june.md"], ["undo"]):
        assert "\n-- **Lead:** Priya Nair" in wiki.cli(*command, "--dry-run").stdout
    assert (wiki.git("rev-parse", "HEAD"), wiki.git("status", "--porcelain")) == (head, "")


@pytest.mark.parametrize("large_index", [0, 10**9])
def test_what_the_user_staged_stays_staged_and_out_of_our_commit(wiki, monkeypatch, large_index):
    monkeypatch.setattr("wikimem._store.writer._LARGE_INDEX", large_index)
    wiki.write("raw/unstaged.txt", "mine")
    wiki.ingest(wiki.write("raw/first.md", "The oven is red.\n"))
    assert wiki.git("status", "--porcelain") == "?? raw/unstaged.txt"
    (wiki.root / "raw/unstaged.txt").unlink()
    wiki.write("draft.txt", "mine")
    wiki.git("add", "draft.txt")
    wiki.ingest(wiki.write("raw/[a] b.md", "The kiln is blue.\n"))
    assert wiki.git("status", "--porcelain") == "A  draft.txt"


def test_what_is_staged_beside_a_wiki_in_a_large_repository_stays_out_of_our_commit(tmp_path, monkeypatch):
    monkeypatch.setattr("wikimem._store.writer._LARGE_INDEX", 0)
    git(tmp_path, "init", "-q")
    wiki = Bench.init(tmp_path / "memory", model="builtin")
    (tmp_path / "main.py").write_text("pass\n")
    git(tmp_path, "add", "main.py")
    wiki.ingest(wiki.write("raw/first.md", "The oven is red.\n"))
    assert git(tmp_path, "status", "--porcelain") == "A  main.py"


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (".git/info/exclude", "wiki/\n", "ignores"),
        (".git/index.lock", "", "index.lock"),
        (".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n", "not today"),
        (".git/MERGE_HEAD", "0" * 40, "merge"),
    ],
)
def test_when_git_refuses_nothing_is_half_applied(wiki, atlas, path, text, cause):
    page = wiki.read(atlas)
    wiki.write(path, text).chmod(0o755)
    result = wiki.cli("remember", "Ola Berg leads Project Atlas.")
    assert result.returncode == 1 and cause in result.stderr and (wiki.root / path).exists()
    (wiki.root / path).unlink()
    assert wiki.read(atlas) == page and wiki.git("status", "--porcelain") == ""


@pytest.mark.parametrize("added", [" ", " Stamped"])
def test_a_hook_that_rewrites_pages_and_then_fails_leaves_nothing_half_applied(wiki, atlas, added):
    page = wiki.read(atlas)
    hook = f"#!/bin/sh\nfor f in $(git diff --cached --name-only); do echo '{added}' >> $f; git add $f; done\nexit 1\n"
    wiki.write(".git/hooks/pre-commit", hook).chmod(0o755)
    done = wiki.cli("remember", "Ola Berg leads Project Atlas.")
    assert done.returncode == 1 and ("set-aside" in done.stderr) == bool(added.strip())
    assert wiki.read(atlas) == page and wiki.git("status", "--porcelain") == ""


def test_with_no_git_identity_it_works_as_wikimem(wiki, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(wiki.write("../empty", "[user]\nuseConfigOnly = true\n")))
    assert wiki.cli("remember", "The kiln is blue.").returncode == 0
    assert wiki.git("log", "-1", "--format=%an %cn") == "wikimem wikimem"


def test_a_wiki_works_inside_an_existing_repository(tmp_path):
    git(tmp_path, "init", "-q")
    (tmp_path / "code.py").write_text("mine")
    with Bench.init(tmp_path / "docs" / "memory", model="builtin", preset="code") as wiki:
        wiki.fact("Ann", "2026-01-01")
        wiki.edit(wiki.pages()[0], "## Facts", "Mine.\n\n## Facts")
        wiki.accept(wiki.note("a", "2026-02-01", "Bo Ek leads Atlas.", review=True).branch)
        assert wiki.values() == ["Bo Ek"]
        wiki.undo()
        assert wiki.values() == ["Ann"] and git(tmp_path, "status", "--porcelain") == "?? code.py"


def test_deleting_or_damaging_the_cache_loses_nothing(wiki, atlas):
    claims, hits = wiki.claims(all=True), wiki.search("Atlas lead")
    wiki.close()
    for file in wiki.root.glob(".wikimem/**/*"):
        if file.suffix in (".db", ".json"):
            file.write_bytes(b"damaged" * 1000)
    assert (wiki.claims(all=True), wiki.search("Atlas lead")) == (claims, hits)
    wiki.close()
    shutil.rmtree(wiki.root / ".wikimem")
    assert (wiki.claims(all=True), wiki.search("Atlas lead")) == (claims, hits)


def test_writers_queue(wiki):
    command = [sys.executable, "-m", "wikimem", "-C", wiki.root, "remember"]
    writers = [subprocess.Popen([*command, f"Atlas uses Tool{n}."], stdout=subprocess.DEVNULL) for n in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert wiki.values() == [f"Tool{n}" for n in range(4)] and wiki.git("status", "--porcelain") == ""
