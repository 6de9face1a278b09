"""The review queue, the judge and review branches."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def unsure(wiki):
    def ingest():
        wiki.note("a", "2026-01-01", "Atlas bills through Stripe.")
        wiki.note("b", "2026-06-01", "Atlas bills through Adyen.")

    return ingest


@pytest.mark.parametrize(("verdict", "current", "other"), [("accept", "Ann", "rejected"), ("reject", "Bo", "rejected")])
def test_a_dispute_is_decided_by_id_and_stays_decided(wiki, verdict, current, other):
    wiki.fact("Ann", "2026-01-01")
    wiki.fact("Bo", "2026-01-01")
    listing = wiki.cli("review").stdout
    assert "Atlas has Ann for lead." in listing and "Atlas has Bo for lead." in listing
    assert wiki.cli("review", verdict, wiki.claim("Ann").id).returncode == 0
    wiki.ingest(recompile=True)
    assert wiki.values() == [current] and len(wiki.values(other)) == 1 and wiki.review() == []
    assert f"**{verdict}, by Pat Doe:**" in wiki.read("wiki/decisions.md")


def test_accepting_a_challenger_overrules_a_correction(wiki, atlas):
    wiki.edit(atlas, "**Lead:** Priya Nair", "**Lead:** Ola Berg")
    wiki.fact("Ida Roy", "2026-08-01")
    wiki.accept(wiki.claim("Ida").id)
    assert "Ida Roy" in wiki.values() and "Ola Berg" in wiki.values("superseded")


@pytest.mark.parametrize(("decide", "current"), [("accept", 1), ("reject", 2)])
def test_an_unsure_pair_stays_current_until_it_is_decided(wiki, unsure, decide, current):
    unsure()
    [item] = wiki.review()
    assert item.kind == "unsure" and len(wiki.values()) == 2
    getattr(wiki, decide)(item.id)
    assert len(wiki.values()) == current and "Atlas bills through Adyen." in wiki.values() and wiki.review() == []


def test_status_and_review_follow_a_change_to_a_source_alone(wiki):
    wiki.note("a", "2026-01-01", "Maria Chen leads Project Atlas.")
    wiki.note("b", "2026-01-01", "Priya Nair leads Project Atlas.")
    assert wiki.status().claims["disputed"] == 2 and len(wiki.review()) == 1
    [record] = wiki.root.glob("wiki/.ledger/pages/sources/b-*")
    wiki.edit(record, '"source":', '"standing":"Proposed","source":')
    assert wiki.status().claims["disputed"] == wiki.status().to_review == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_review_asks_in_a_terminal(wiki, unsure):
    unsure()
    ours, theirs = os.openpty()
    os.write(ours, b"a\n")
    subprocess.run(
        [sys.executable, "-m", "wikimem", "-C", wiki.root, "review"],
        stdin=theirs,
        stdout=theirs,
        check=True,
        timeout=120,
    )
    os.close(ours)
    os.close(theirs)
    assert wiki.values() == ["Atlas bills through Adyen."]


@pytest.fixture(params=["raw/july.md", "../july.md"])
def proposed(wiki, atlas, request):
    text = "---\ndate: 2026-07-01\n---\nOla Berg leads Project Atlas. Atlas uses Redis.\n"
    report = wiki.ingest(wiki.write(request.param, text), review=True)
    assert "Ola Berg" not in wiki.values() and wiki.git("status", "--porcelain") == ""
    return report


def test_the_description_lists_retirements_first(wiki, proposed):
    assert proposed.description.startswith("## Retired (1)")
    for part in ("Before: Lead: Priya Nair", "After: Lead: Ola Berg", "Quote: `Ola Berg leads Project Atlas.`"):
        assert part in wiki.git("log", "-1", "--format=%B", proposed.branch)
    assert "+- **Lead:** Ola Berg" in wiki.git("diff", f"HEAD...{proposed.branch}")
    wiki.ingest()
    assert "Ola Berg" not in wiki.values() and [item.id for item in wiki.review()] == [proposed.branch]


def test_a_branch_is_accepted_though_the_page_has_moved_on(wiki, atlas, proposed):
    wiki.fact("9 euros", "2026-08-01", attribute="budget")
    wiki.accept(proposed.branch)
    assert wiki.values() == ["9 euros", "Exports run every night.", "Ola Berg", "Redis"]
    assert wiki.review() == [] and wiki.ingest().commits == [] and wiki.git("status", "--porcelain") == ""
    wiki.undo()
    assert "Priya Nair" in wiki.values()


def test_a_squash_merge_and_a_claim_deleted_on_the_branch_stick(wiki, atlas, proposed):
    wiki.git("checkout", "-q", proposed.branch)
    wiki.drop_line(atlas, "- Atlas uses Redis.")
    wiki.commit()
    wiki.git("checkout", "-q", "-")
    wiki.git("merge", "--squash", proposed.branch)
    wiki.commit()
    assert wiki.review() == [] and wiki.status().waiting == []
    wiki.ingest(recompile=True)
    assert wiki.values() == ["240,000 euros", "Exports run every night.", "Ola Berg"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_rejection_sticks(wiki, proposed, by_hand):
    wiki.git("branch", "-D", proposed.branch) if by_hand else wiki.reject(proposed.branch)
    wiki.ingest(recompile=True)
    assert "Ola Berg" not in wiki.values() and wiki.review() == [] and wiki.search("Ola Berg") == []
