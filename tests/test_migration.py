"""A wiki that the last release of format 1 wrote, with its whole history, against what that release said of it."""

import json
import subprocess
from collections import defaultdict

import pytest
from conftest import ROOT, Bench, git

FIXTURE = ROOT / "tests" / "format-1-history"
ATLAS = "wiki/projects/project-atlas.md"
SEEN = defaultdict(list)
for line in (FIXTURE / "seen.jsonl").read_text(encoding="utf-8").splitlines():
    view, row = json.loads(line)
    SEEN[view].append(row)
KNOWN_AT = [view for view in SEEN if view.startswith("2026")]
KEPT = ("id", "subject", "attribute", "value", "text", "status", "valid_from", "valid_to", "superseded_by", "disputes")
PEOPLES_TEXT = (
    "A paragraph  of *mine*,\nover two lines.[^mine]\n",
    "  - except on bank holidays\n",
    "- My own bullet, with a [[wikilink]].\n",
    "[^mine]: A footnote of mine.\n",
    "# a comment\nreviewer:   'Pat'\ntags: [money, 2026]\n",
)


@pytest.fixture
def old(tmp_path):
    git(tmp_path, "init", "-q", "-b", "main", "old")
    export = (FIXTURE / "wiki.export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=tmp_path / "old", input=export, check=True)
    git(tmp_path / "old", "reset", "-q", "--hard")
    with Bench.open(tmp_path / "old") as wiki:
        yield wiki


def migrate(wiki):
    wiki.remember("The Lighthouse is white.", date="2026-11-01")
    assert "format = 2" in wiki.read("wikimem.toml")


def by_id(claims):
    quotes = ("source", "start_line", "end_line", "quote", "date")
    return {
        claim["id"]: {key: claim[key] for key in KEPT}
        # A correction's line in decisions.md is known only once it is written there.
        | {"quotes": [[e[key] for key in quotes if e["source"].startswith("raw/")] for e in claim["evidence"]]}
        for claim in claims
        if "Lighthouse" not in claim["text"]
    }


def said(wiki, *options):
    return by_id(json.loads(wiki.cli("claims", "--all", "--json", *options).stdout)["claims"])


def is_sound(wiki):
    """But for the person's own link, which leads nowhere."""
    return [finding.message for finding in wiki.errors()] == ["wikilink does not exist."]


def assert_as_released(wiki):
    assert said(wiki) == by_id(SEEN["now"])
    assert said(wiki, "--scope", "user/alice") == by_id(SEEN["scope"])
    assert said(wiki, "--as-of", "2026-04-01") == by_id(SEEN["as_of"])
    for day in KNOWN_AT:
        assert said(wiki, "--known-at", day) == by_id(SEEN[day]), day
    assert {item.id for item in wiki.review()} <= {item["id"] for item in SEEN["review"]}
    assert all(text in wiki.read(ATLAS) for text in PEOPLES_TEXT) and is_sound(wiki)


def test_it_is_read_as_it_is(old):
    head = old.git("rev-parse", "HEAD")
    assert_as_released(old)
    assert "Priya Nair" in old.ask("Who leads Atlas?").answer and old.search("remittance", mode="keyword")
    assert old.git("rev-parse", "HEAD") == head and old.git("status", "--porcelain") == ""


def test_the_first_write_migrates_it_in_one_commit_and_everything_survives(old):
    head = old.git("rev-parse", "HEAD")
    decisions = old.read("wiki/decisions.md")
    migrate(old)
    assert old.git("log", "--format=%s", f"{head}..").splitlines()[1:] == ["Migrate the wiki to format 2"]
    assert_as_released(old)
    assert old.read("wiki/decisions.md").startswith(decisions)
    assert not [file for file in old.root.glob("wiki/**/*.md") if "data-sum" in file.read_text(encoding="utf-8")]
    with old.clone("shallow", "--depth", "1") as clone:
        assert said(clone) == by_id(SEEN["now"])


def test_the_migration_can_be_undone(old):
    head = old.git("rev-parse", "HEAD")
    migrate(old)
    old.undo()
    old.undo()
    changed = old.git("diff", "--name-only", head, "HEAD").splitlines()
    assert [
        path
        for path in changed
        if not path.startswith("raw/") and not path.endswith(("log.md", "decisions.md", "index.md"))
    ] == []
    assert said(old) == by_id(SEEN["now"])


def test_uncommitted_edits_count_before_and_after(old):
    for edit in SEEN["edits"]:
        old.edit(**edit)
    assert said(old) == by_id(SEEN["edited"])
    migrate(old)
    assert said(old) == by_id(SEEN["edited"]) and "Ask Noor" in old.read(SEEN["edits"][1]["path"])


def test_what_was_deleted_retracted_and_undone_stays_so_through_a_recompile(old):
    migrate(old)
    old.ingest(recompile=True)
    live = " ".join(claim.text for claim in old.claims())
    assert [words for words in ("boathouse", "on paper", "Victor Hale", "Ida Berg") if words in live] == []
    assert "Noor Haddad-Lind" in live


@pytest.mark.parametrize("migrated_first", [False, True])
def test_review_branches_of_format_1_can_be_accepted(old, migrated_first):
    if migrated_first:
        migrate(old)
    for item in SEEN["review"]:
        if item["kind"] == "branch":
            old.accept(item["id"])
    assert said(old) == by_id(SEEN["accepted"]) and is_sound(old)


def test_a_clone_that_was_not_upgraded_still_merges(old):
    migrate(old)
    old.git("merge", "--no-edit", "clone")
    assert said(old) == by_id(SEEN["clone"])
    old.consolidate()
    assert "The bank may be late." in old.read(ATLAS) and "data-sum" not in old.read(ATLAS) and is_sound(old)


@pytest.mark.parametrize("migrated_first", [False, True])
def test_erase_reaches_text_in_history_of_format_1(old, migrated_first):
    if migrated_first:
        migrate(old)
    old.erase("raw/medical.md", yes=True)
    old.erase("raw/clinic.md", yes=True)
    assert old.holds_anywhere("zygomatic", "17 October", "xerostomia", "Quillon") == []
    assert "1 September 2026" in old.values() and all(text in old.read(ATLAS) for text in PEOPLES_TEXT)
