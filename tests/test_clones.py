"""Two clones that each ingest into the same page."""

import subprocess

import pytest


@pytest.fixture
def other(wiki, atlas):
    other = wiki.clone("other")
    wiki.note("ours", "2026-08-01", "Ola Berg leads Project Atlas. Atlas uses Redis.")
    wiki.fact("Ann", "2026-01-01", subject="Borealis")
    wiki.edit(atlas, "## Facts", "Our remark.\n\n## Facts")
    wiki.commit()
    other.drop_line(atlas, "- Exports run")
    other.write(atlas, other.read(atlas) + "\nTheir remark.\n")
    other.note("theirs", "2026-07-01", "Ida Roy leads Project Atlas. The budget is 9 euros.")
    other.fact("Bo", "2026-02-01", subject="Borealis")
    return other


def pull(wiki, other, *options):
    return subprocess.run(
        ["git", "pull", "--no-edit", *options, other.root], cwd=wiki.root, capture_output=True, text=True
    )


def assert_merged(wiki, atlas, current=("9 euros", "Bo", "Ola Berg", "Redis")):
    assert set(wiki.values()) >= set(current) and wiki.values("superseded") == [
        "240,000 euros",
        "Ann",
        "Ida Roy",
        "Maria Chen",
        "Priya Nair",
    ]
    assert not any("<<<<<<<" in file.read_text(encoding="utf-8") for file in wiki.root.glob("wiki/**/*.md"))
    assert "Our remark." in wiki.read(atlas) and "Their remark." in wiki.read(atlas)
    assert "~~**Lead:** Ida Roy~~" in wiki.read(atlas) and all(
        name in wiki.read("wiki/log.md") for name in ("ours.md", "theirs.md")
    )
    wiki.consolidate()
    assert [finding for finding in wiki.lint().findings if finding.severity == "error"] == []


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_the_merge_driver_loses_no_claim(wiki, atlas, other, how):
    result = pull(other, wiki, how)
    assert result.returncode == 0, result.stdout + result.stderr
    assert_merged(other, atlas)
    assert "Exports run every night." not in other.values()


@pytest.mark.parametrize("markers_committed", [False, True])
def test_lint_recovers_where_the_driver_is_not_installed(wiki, atlas, other, markers_committed):
    wiki.git("config", "--remove-section", "merge.wikimem")
    assert pull(wiki, other, "--no-rebase").returncode
    if markers_committed:
        wiki.commit()
    assert wiki.cli("lint", "--fix").returncode == 0
    if not markers_committed:
        wiki.git("commit", "--no-edit")
    assert_merged(wiki, atlas)


def test_only_a_persons_own_lines_can_conflict(wiki, atlas, other):
    other.edit(atlas, "## Facts", "Another remark.\n\n## Facts")
    other.commit()
    assert pull(wiki, other, "--no-rebase").returncode
    conflict = wiki.read(atlas).partition("<<<<<<<")[2].partition(">>>>>>>")[0]
    assert "Our remark." in conflict and "Another remark." in conflict and "<a id" not in conflict


@pytest.mark.parametrize("how", ["keep both", "keep theirs", "lint"])
def test_two_sources_at_one_path_both_stay(wiki, atlas, how):
    other = wiki.clone("other")
    wiki.note("notes", "2026-08-01", "Atlas uses Redis.")
    other.note("notes", "2026-08-02", "Atlas uses Kafka.")
    assert pull(wiki, other, "--no-rebase").returncode
    if how == "lint":
        assert wiki.cli("lint", "--fix").returncode == 0
    else:
        if how == "keep both":
            wiki.write("raw/notes-mine.md", wiki.git("show", ":2:raw/notes.md") + "\n")
        wiki.git("checkout", "--theirs", "raw/notes.md")
    wiki.commit()
    assert "copy" not in [source.status for source in wiki.ingest().sources]
    wiki.ingest(recompile=True)
    sources = [wiki.claim(tool).evidence[0].source for tool in ("Redis", "Kafka")]
    assert {"Redis", "Kafka"} <= set(wiki.values()) and "Redis" in wiki.read(sources[0]) != wiki.read(sources[1])
    assert wiki.errors() == []


@pytest.mark.parametrize("merger_pulls", [False, True])
def test_a_claim_follows_a_page_that_the_other_clone_merged(wiki, atlas, merger_pulls):
    wiki.fact("Ann", "2026-02-01", subject="Payments")
    other = wiki.clone("other")
    wiki.merge("Payments", "Project Atlas")
    other.fact("Bo Ek", "2026-09-01", subject="Payments")
    puller, pulled = (wiki, other) if merger_pulls else (other, wiki)
    if pull(puller, pulled, "--no-rebase").returncode:
        assert puller.cli("lint", "--fix").returncode == 0
        puller.commit()
    puller.consolidate()
    assert puller.claim("Bo Ek").page == atlas and "Bo Ek" in puller.ask("Who leads Atlas?").answer
    assert "Priya Nair" in puller.values("superseded") and puller.errors() == []


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_undo_takes_back_my_own_change_and_a_colleagues_only_by_name(wiki, atlas, how, clock):
    other = wiki.clone("other")
    wiki.note("mine", "2026-08-01", "Atlas uses Redis.")
    clock("2026-12-02T12:00:00Z")
    [theirs] = other.note("theirs", "2026-08-02", "Atlas uses Kafka.").commits[-1:]
    assert pull(wiki, other, how).returncode == 0
    wiki.undo()
    assert "Kafka" in wiki.values() and "Redis" not in wiki.values()
    assert wiki.cli("undo", theirs[:10]).returncode == 0 and "Kafka" not in wiki.values()
