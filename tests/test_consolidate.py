"""The scheduled pass."""

import random
from datetime import date, timedelta

import pytest

from wikimem._core.gravity import Graph

HUB = "wiki/projects/project-atlas.md"


def kinds(actions):
    return [action.kind for action in actions]


@pytest.fixture
def hub(wiki, clock):
    """Five pages depend on Project Atlas, which Maria Chen leads. It is protected from 1 February."""
    clock("2026-02-01")
    wiki.note("atlas", "2026-01-12", "Maria Chen leads Project Atlas.")
    for n in range(5):
        wiki.write(
            f"wiki/notes/n{n}.md", "See [[project-atlas]].\n" if n % 2 else "See [it](../projects/project-atlas.md).\n"
        )
    wiki.commit()
    assert kinds(wiki.consolidate().changed) == ["protected"]
    clock("2026-06-01")


def test_protection_takes_five_dependants_which_index_log_and_sources_are_not(wiki):
    for n in range(6):
        wiki.note(f"a{n}", "2026-11-01", f"Project Atlas uses Tool{n}.")
    for n in range(4):
        wiki.note(f"b{n}", "2026-11-01", f"Borealis {n} depends on Project Atlas.", title=f"Borealis {n}")
    assert wiki.consolidate().commit is None
    wiki.note("b4", "2026-11-01", "Borealis 4 depends on Project Atlas.", title="Borealis 4", defer=True)
    commits = len(wiki.log(limit=99).commits)
    assert kinds(wiki.consolidate().changed) == [
        "compiled",
        "protected",
    ] and "protected_since: 2026-12-01" in wiki.read(HUB)
    assert wiki.consolidate().commit is None and len(wiki.log(limit=99).commits) == commits + 1
    why = wiki.why("Atlas")
    assert 0.3 < why.gravity < 1 and len(why.dependants) == len(why.stranded) == 5


@pytest.mark.parametrize("seed", range(20))
def test_the_fast_count_of_stranded_pages_agrees_with_removing_each(seed):
    pick = random.Random(seed)
    graph = Graph({str(n): {str(pick.randrange(25)) for _ in range(pick.randrange(3))} for n in range(25)})
    assert graph._cut_off == {page: len(graph.stranded(page)) for page in graph.links}


def test_a_lone_assertion_is_held_and_shown_until_a_second_source_backs_it(wiki, hub):
    wiki.note("a", "2026-03-01", "Bo Ek leads Project Atlas.")
    wiki.note("b", "2026-03-05", "Maria Chen is the lead of Atlas.")
    assert kinds(wiki.consolidate().held) == ["dissent"] and (wiki.values(), wiki.values("disputed")) == (
        ["Maria Chen"],
        ["Bo Ek"],
    )
    assert all(words in wiki.ask("Who leads Atlas?").answer for words in ("Maria Chen", "Bo Ek", "Disputed"))
    wiki.note("c", "2026-04-01", "Atlas is led by Bo Ek.")
    assert kinds(wiki.consolidate().changed) == ["promoted"] and wiki.values() == ["Bo Ek"]
    wiki.retract("raw/c.md")
    assert wiki.values() == ["Maria Chen"]


@pytest.mark.parametrize(
    ("text", "trust", "wins"),
    [
        ("Bo Ek leads Project Atlas.", "high", True),
        ("Bo Ek has taken over as lead of Atlas from Maria Chen.", None, True),
        ("Maria has stepped down, and Bo Ek leads Atlas.", None, True),
        ("Bo Ek has taken over as lead of Atlas from Maria Chen.", "low", False),
        ("Bo Ek now leads Atlas.", None, False),
        ("Bo Ek has taken over as lead of Atlas from Ida Roy.", None, False),
    ],
)
def test_what_lets_one_source_through(wiki, hub, text, trust, wins):
    wiki.note("a", "2026-03-01", text, trust=trust, defer=True)
    assert ("promoted" in kinds(wiki.consolidate().changed)) == wins == ("Bo Ek" in wiki.values())


def test_on_a_pinned_page_only_a_person_decides_and_its_history_is_not_reopened(wiki, atlas):
    wiki.edit(atlas, "type: project", "type: project\npinned: true")
    wiki.note("a", "2026-07-01", "Bo Ek has taken over as lead of Atlas from Priya Nair.", trust="high")
    wiki.consolidate()
    assert (wiki.values("superseded"), wiki.values("disputed")) == (["Maria Chen"], ["Bo Ek"])
    wiki.accept(wiki.claim("Bo Ek").id)
    assert "Bo Ek" in wiki.values()


def test_a_dry_run_changes_nothing_and_an_undone_pass_is_not_repeated(wiki, hub):
    wiki.note("a", "2026-03-01", "Bo Ek leads Project Atlas.", trust="high")
    assert "+## History" in wiki.consolidate(dry_run=True).diff and wiki.values() == ["Maria Chen"]
    wiki.consolidate()
    wiki.undo()
    assert wiki.consolidate().commit is None and wiki.values() == ["Maria Chen"]


def test_protection_that_a_person_removes_stays_off(wiki, hub):
    wiki.drop_line(HUB, "protected_since")
    wiki.consolidate()
    assert "protected_since" not in wiki.read(HUB)


def test_decay_rewrites_only_past_a_drift_and_confirmation_restores(wiki, clock):
    wiki.fact("Ann", "2026-12-01")
    clock("2027-01-01")
    assert wiki.consolidate().commit is None
    clock("2027-12-01")
    assert kinds(wiki.consolidate().changed) == ["decayed"] and "confidence: 0.35" in wiki.read(wiki.pages()[0])
    wiki.fact("Ann", "2027-12-01")
    assert "confidence: 0.91" in wiki.read(wiki.pages()[0])


def test_only_a_stale_page_known_to_be_unused_is_archived_and_use_brings_it_back(wiki, hub, clock):
    for subject in ("Cobweb", "Daily", "Keepsake"):
        wiki.fact("Ann", "2026-01-01", subject=subject)
    wiki.search("Daily")
    clock("2030-01-01")
    assert "archived" not in kinds(wiki.clone("ci", "--depth=1").consolidate(no_model=True).changed)
    wiki.search("Daily")
    proposed = {
        action.page: action.id for action in wiki.consolidate(dry_run=True).changed if action.kind == "archived"
    }
    wiki.reject(proposed["wiki/projects/keepsake.md"])
    assert [a.page for a in wiki.consolidate().changed if a.kind == "archived"] == ["wiki/projects/cobweb.md"]
    assert "status: deprecated" in wiki.read("wiki/projects/cobweb.md") and wiki.search("Cobweb")
    assert kinds(wiki.consolidate().changed) == ["restored"] and "deprecated" not in wiki.read(
        "wiki/projects/cobweb.md"
    )


def test_pages_that_fall_due_together_are_aged_a_few_a_day(wiki, clock):
    for n in range(12):
        wiki.write(f"raw/{n}.md", f"---\ndate: 2026-12-01\n---\nAnn Lee leads Project N{n}.\n")
    wiki.consolidate()
    counts = []
    for day in ("2028-01-01", "2028-01-01", "2028-01-02", "2028-01-03"):
        clock(day)
        counts.append(len(wiki.consolidate().changed))
    assert counts == [8, 0, 4, 0]


def test_fifty_passes_over_a_year_lose_nothing(wiki, hub, clock):
    wiki.fact("Ann", "2020-01-01", subject="Cobweb")
    claims, notes = {(c.id, c.status) for c in wiki.claims(all=True)}, wiki.read("wiki/notes/n0.md")
    for week in range(50):
        clock(str(date(2026, 6, 1) + timedelta(7 * week)))
        wiki.search("zebra")
        wiki.consolidate()
    assert {(c.id, c.status) for c in wiki.claims(all=True)} == claims and wiki.read("wiki/notes/n0.md") == notes
    assert "protected_since: 2026-02-01" in wiki.read(HUB) and "Archived" in wiki.read("wiki/projects/cobweb.md")


def test_the_audit_replays_questions_without_each_protected_page(wiki, hub):
    assert kinds(wiki.consolidate().audit) == ["not audited"]
    wiki.ask("Who likes turnips?")
    assert kinds(wiki.consolidate().audit) == ["not needed"]
    wiki.ask("Who leads Atlas?", save=True)
    assert kinds(wiki.clone("ci", "--depth=1").consolidate().audit) == ["earns its place"]


def test_a_saved_answer_is_flagged_when_its_claims_change_and_is_never_evidence(wiki, atlas):
    saved = wiki.ask("Who leads Atlas?", save=True).saved
    assert "“Priya Nair has taken over" in wiki.read(saved) and saved not in [
        hit.page for hit in wiki.search("Who leads Atlas?")
    ]
    assert wiki.ingest(wiki.write("../answer.md", wiki.read(saved))).sources[0].status == "skipped"
    wiki.fact("Bo Ek", "2026-08-01")
    assert kinds(wiki.consolidate().needs_person) == ["saved answer"] and "Out of date" in wiki.read(saved)


def test_certain_duplicates_are_merged_and_never_the_protected_one_away(wiki, hub):
    wiki.fact("Redis", "2026-01-01", subject="Other", attribute="uses")
    wiki.fact("Kafka", "2026-01-01", subject="Other", attribute="uses")
    wiki.edit("wiki/concepts/other.md", "title: Other", "title: Project Atlas")
    assert "merged" in kinds(wiki.consolidate().changed) and {claim.page for claim in wiki.claims()} == {HUB}
    assert wiki.consolidate().commit is None


def test_without_its_model_a_pass_says_that_sources_wait_and_with_it_writes_pages(wiki, atlas, model):
    model.will_write("Priya Nair is the lead of Project Atlas.", "Priya")
    wiki.write("raw/kiln.md", "The kiln is blue.\n")
    assert kinds(wiki.consolidate(no_model=True).held) == ["waiting"] and model.requests == []
    assert kinds(wiki.consolidate().changed) == ["compiled", "written"] and "is the lead" in wiki.read(atlas)
    assert wiki.consolidate().commit is None


def test_a_model_that_is_down_is_an_error_and_the_rest_of_the_pass_is_made(wiki, hub, model):
    wiki.fact("Bo Ek", "2026-03-01", text="Bo Ek took over from Maria Chen.")
    wiki.write("raw/kiln.md", "The kiln is blue.\n")
    model.intercept = lambda kind, text: 404
    result = wiki.cli("consolidate", "--markdown")
    assert result.returncode == 1 and "ollama pull" in result.stderr and wiki.values() == ["Bo Ek"]
    assert "**Promoted**" in result.stdout and "reject a change for good" in result.stdout


def test_a_waiting_source_can_be_refused_for_good(wiki):
    wiki.write("raw/kiln.md", "The kiln is blue.\n")
    wiki.retract("raw/kiln.md")
    assert wiki.consolidate().commit is None and wiki.claims() == []
