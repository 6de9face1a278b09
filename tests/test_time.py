"""Which claim is current, and when."""

import pytest


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_later_value_wins_in_either_order(wiki, order):
    notes = [("january", "2026-01-05", 8080), ("march", "2026-03-05", 9090)]
    for name, date, port in (notes[i] for i in order):
        wiki.note(name, date, f"The gateway listens on port {port}.", title="Gateway")
    old, new = wiki.claim("8080"), wiki.claim("9090")
    assert (old.status, old.valid_to, old.superseded_by, new.status) == ("superseded", "2026-03-05", new.id, "current")


def test_a_late_b_between_two_as_makes_three_periods(wiki):
    for value, date in (("Ann", "2026-01-01"), ("Ann", "2026-05-01")):
        wiki.fact(value, date)
    first = wiki.claim("Ann").id
    wiki.fact("Bo", "2026-03-01")
    periods = sorted((c.valid_from, c.valid_to or "", c.value) for c in wiki.claims(all=True))
    assert periods == [
        ("2026-01-01", "2026-03-01", "Ann"),
        ("2026-03-01", "2026-05-01", "Bo"),
        ("2026-05-01", "", "Ann"),
    ]
    assert wiki.why(first).claim.valid_from == "2026-01-01"


def test_undated_memories_keep_their_order_under_a_stopped_clock(wiki):
    for city in ("Lisbon", "Berlin", "Lisbon"):
        wiki.remember(f"Ana Ferreira lives in {city}.")
    assert (wiki.values(), wiki.values("superseded")) == (["Lisbon"], ["Berlin", "Lisbon"])
    assert wiki.remember("Ana Ferreira lives in Lisbon.").sources[0].status == "unchanged"


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The deadline is 30 June 2027.", "The deadline was brought forward to 12 April 2027."),
        ("Atlas supports Internet Explorer.", "Atlas no longer supports Internet Explorer."),
        ("Atlas uses Redis.", "Atlas switched from Redis to Valkey."),
        ("Atlas retries 3 times.", "Atlas retries 5 times."),
        ("Atlas is hosted on Heroku.", "We moved Atlas to Scaleway."),
        ("Atlas is in progress.", "Atlas has been cancelled."),
        ("- [ ] Order the new badges", "- [x] Order the new badges"),
        ("Action: Tom to send the contract", "Tom sent the contract."),
        ("Owner: Ann Lee", "| Field | Value |\n|---|---|\n| Owner | Bo Ek |"),
    ],
)
def test_a_change_retires_the_old_claim(wiki, earlier, later):
    wiki.note("b", "2026-06-01", later)
    wiki.note("a", "2026-01-01", earlier)
    assert {c.evidence[0].source: c.status for c in wiki.claims(all=True)} == {
        "raw/a.md": "superseded",
        "raw/b.md": "current",
    }


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Atlas uses Postgres.", "Borealis uses SQLite and calls Atlas."),
        ("Atlas supports Linux.", "Atlas now supports Windows."),
        ("Atlas listens on port 80 in staging.", "Atlas listens on port 443 in production."),
        ("The budget for 2025 is 5 euros.", "The budget for 2026 is 9 euros."),
        ("Atlas had an outage on 3 May 2025.", "Atlas had an outage on 9 May 2026."),
        ("Ann Lee leads Atlas.", "Bo Ek might take over as lead of Atlas."),
        ("The launch is on 3 March 2027.", "Should the launch move to 1 April 2027?"),
        ("Ann Lee leads Atlas.", "Bo Ek was the lead of Atlas."),
        ("Ann Lee leads Atlas.", "Bo Ek is not the lead of Atlas."),
        ("The budget is 9,000 euros.", "We spent 5,000 euros of the budget."),
        ("The budget is 9,000 euros.", "The budget rose by 10%."),
        ("- [ ] Order 5 badges", "- [x] Order 9 chairs"),
    ],
)
def test_facts_that_can_both_hold_both_stay(wiki, earlier, later):
    wiki.note("a", "2026-01-01", earlier)
    wiki.note("b", "2026-06-01", later)
    assert [claim.status for claim in wiki.claims(all=True)] == ["current", "current"]


@pytest.mark.parametrize(
    ("attribute", "first", "second"),
    [
        ("budget", "240,000 euros", "€240k"),
        ("deadline", "5 April 2027", "2027-04-05"),
        ("database", "Postgres", "PostgreSQL"),
        ("lead", "Priya Nair", "Priya"),
        ("start time", "10pm", "22:00"),
    ],
)
def test_one_value_in_two_spellings_is_one_claim_with_more_confidence(wiki, attribute, first, second):
    wiki.fact(first, "2026-11-30", attribute=attribute)
    [before] = wiki.claims()
    wiki.fact(second, "2026-12-01", attribute=attribute)
    [after] = wiki.claims(all=True)
    assert (after.id, len(after.evidence), before.confidence, after.confidence) == (before.id, 2, 0.7, 0.91)


@pytest.mark.parametrize(
    ("first", "second"), [("York", "New York"), ("C", "C++"), ("5 euros", "5 dollars"), ("3.1", "3.10"), ("-5", "5")]
)
def test_near_values_are_not_one(wiki, first, second):
    wiki.fact(first, "2026-01-01", attribute="status")
    wiki.fact(second, "2026-02-01", attribute="status")
    assert wiki.values() == [second]


def test_an_ambiguous_move_retires_nothing_and_goes_to_review(wiki):
    wiki.note("a", "2026-01-01", "Atlas is hosted on Heroku. Atlas is based in Leeds.")
    wiki.note("b", "2026-06-01", "Atlas moved to York.")
    assert wiki.values("superseded") == [] and [item.kind for item in wiki.review()] == ["unsure", "unsure"]


def test_two_values_on_one_day_are_disputed_until_a_later_source_settles_it(wiki):
    wiki.fact("Ann", "2026-01-01")
    wiki.fact("Bo", "2026-01-01")
    assert wiki.values("disputed") == ["Ann", "Bo"] and "## Disputed" in wiki.read(wiki.pages()[0])
    assert all(name in wiki.ask("Who leads Atlas?").answer for name in ("Disputed", "Ann", "Bo"))
    wiki.fact("Bo", "2026-02-01")
    assert (wiki.values(), wiki.values("superseded")) == (["Bo"], ["Ann"])
    assert "## Disputed" not in wiki.read(wiki.pages()[0])


def test_findings_stay_side_by_side_with_who_says_them(wiki):
    for name, date, hours in (("Ito", "2020-01-01", 7), ("Roy", "2026-01-01", 9)):
        text = f"---\ndate: {date}\nauthor: {name}\n---\n# Sleep study\n\nAdults need {hours} hours of sleep.\n"
        wiki.ingest(wiki.write(f"raw/{name}.md", text))
    page = wiki.read("wiki/findings/sleep-study.md")
    assert len(wiki.values("disputed")) == 2 and "according to Ito" in page and "according to Roy" in page


def test_editing_the_schema_changes_what_is_believed(wiki, atlas):
    wiki.edit("SCHEMA.md", "| lead | one |", "| lead | many |")
    assert {"Maria Chen", "Priya Nair"} <= set(wiki.values())


def test_a_records_status_tells_a_proposal_from_a_decision(wiki):
    def record(number, status, days):
        text = f"## Status\n\n{status}\n\n## Decision\n\nWe agree that Vault keeps backups for {days} days.\n\nWe back up Vault daily."
        wiki.note(f"000{number}-vault", f"2026-0{number}-01", text, title=f"{number}. Backups in Vault")

    record(1, "Accepted", 30)
    record(2, "Proposed", 90)
    claims = {claim.text[-8:]: claim for claim in wiki.claims("Vault", all=True)}
    assert (claims["30 days."].status, claims["90 days."].kind) == ("current", "maybe")
    wiki.edit("raw/0002-vault.md", "Proposed", "Accepted")
    wiki.ingest()
    assert {c.text[-8:]: c.status for c in wiki.claims("Vault", all=True)}["30 days."] == "superseded"


@pytest.mark.parametrize(
    ("text", "valid_from"),
    [
        ("The pump failed yesterday.", "2021-03-09"),
        ("Ann Lee has been the lead since 1 February 2020.", "2020-02-01"),
        ("As of 1 March, the budget is 5 euros.", "2021-03-01"),
        ("The deadline is 5 April 2022.", "2021-03-10"),
    ],
)
def test_a_claim_is_dated_by_its_words_but_never_by_its_value(wiki, text, valid_from):
    wiki.note("a", "2021-03-10", text)
    assert [claim.valid_from for claim in wiki.claims()] == [valid_from]


def test_a_sources_date_comes_from_the_option_the_text_the_name_or_the_clock(wiki):
    wiki.note("2020-01-01-a", "2021-01-01", "Ash is tall.", title="Ash")
    wiki.note("2020-01-02-b", "", "Birch is thin.", title="Birch")
    wiki.note("c", "", "Cedar is wide.", title="Cedar")
    wiki.ingest(wiki.write("raw/d.md", "Date: 2021-01-01\n\nElm is old.\n"), date="2022-02-02")
    assert [claim.valid_from for claim in wiki.claims()] == ["2021-01-01", "2020-01-02", "2026-12-01", "2022-02-02"]


def test_undated_files_in_bulk_supersede_nothing_until_they_are_dated(wiki, atlas):
    for name, lead in (("a", "Ann Lee"), ("b", "Bo Ek")):
        wiki.write(f"raw/{name}.md", f"{lead} leads Project Atlas.\n")
    assert wiki.ingest().undated == ["raw/a.md", "raw/b.md"]
    assert {"Priya Nair", "Ann Lee", "Bo Ek"} <= set(wiki.values())
    wiki.ingest("raw/a.md", date="2026-07-01")
    assert "Priya Nair" in wiki.values("superseded")


def test_the_two_clocks(wiki, clock):
    clock("2026-06-10")
    wiki.fact("Ann", "2026-01-01")
    clock("2026-08-10")
    wiki.fact("Bo", "2026-03-01")
    assert (wiki.values(as_of="2026-02-01"), wiki.values(as_of="2026-03-01")) == (["Ann"], ["Bo"])
    assert wiki.claims(as_of="2025-01-01") == wiki.claims(known_at="2026-06-01") == []
    assert "Ann" in wiki.ask("Who leads Atlas?", known_at="2026-07-01").answer
    assert "Ann" in wiki.ask("Who leads Atlas?", as_of="2026-02-01").answer
    assert "Bo" not in wiki.ask("Who leads Atlas?", as_of="2026-02-01").answer
    assert "Ann" not in wiki.ask("Who leads Atlas?", as_of="2026-07-01").answer
    changes = {(c.claim.value, c.before, c.after) for c in wiki.log(since="2026-07-01").changes}
    assert changes == {("Ann", "current", "superseded"), ("Bo", None, "current")}


def test_the_wiki_remembers_having_known_what_was_retracted(wiki, clock):
    clock("2026-12-02")
    source = wiki.fact("Ann", "2026-01-01").sources[0].source
    clock("2026-12-09")
    wiki.retract(source)
    assert wiki.values(known_at="2026-12-05") == ["Ann"] and wiki.claims() == []
    assert [(c.before, c.after) for c in wiki.log(since="2026-12-05").changes] == [("current", None)]


def test_why_shows_quotes_confidence_what_was_replaced_and_the_commit(wiki, atlas):
    why = wiki.why(wiki.claim("Priya").id)
    assert why.claim.evidence[0].quote == "Priya Nair has taken over as lead of Atlas."
    assert why.claim.confidence == pytest.approx(why.confidence.support * why.confidence.freshness, abs=0.01)
    assert [claim.value for claim in why.replaced] == ["Maria Chen"] and why.commit.summary == "Ingest raw/june.md"
    assert "Maria Chen" in wiki.cli("why", why.claim.id).stdout


def test_why_takes_the_footnote_mark_that_a_page_shows(wiki, atlas):
    line = next(line for line in wiki.read(atlas).splitlines() if "Priya" in line and "[^" in line)
    assert wiki.why(line[line.index("[^") :][:7]).claim.id == wiki.claim("Priya").id
    assert "footnote mark" in wiki.cli("why", "[^none]").stderr


def test_a_reading_with_no_year_in_an_undated_note_is_not_taken_for_a_coming_change(wiki):
    wiki.note("kiln", None, "As of 10 March, the kiln has 14 shelves.", title="Kiln")
    assert [(claim.status, claim.valid_from) for claim in wiki.claims(all=True)] == [("current", "2026-03-10")]


def test_a_change_that_is_announced_waits_for_its_day(wiki, atlas, clock):
    wiki.note("december", "2026-12-01", "From 1 March 2027, Atlas is led by Kim Lee.")
    assert "Priya Nair" in wiki.values() and wiki.values("upcoming") == ["Kim Lee"]
    assert "Kim Lee" in wiki.read(atlas).partition("## Coming")[2].partition("## History")[0]
    now, _, coming = wiki.ask("Who leads Atlas?").answer.partition("\n")
    assert "Priya Nair" in now and "Kim Lee" in coming and "2027-03-01" in coming
    assert "Kim Lee" in wiki.values(as_of="2027-04-01") and "2027-03-01" in wiki.context("Who leads Atlas?").text
    clock("2027-03-01T08:00:00Z")
    assert "Kim Lee" in wiki.values() and "Priya Nair" in wiki.values("superseded")
    wiki.consolidate()
    assert "## Coming" not in wiki.read(atlas) and "~~**Lead:** Priya Nair~~" in wiki.read(atlas)
