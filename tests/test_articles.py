"""Pages that a model has written: what a new source, a person and a formatter do to them."""

import re

import mdformat
import pytest

PAGE = "wiki/concepts/kiln.md"
OPENING = "The kiln is a blue gas kiln."
FIRING = "It reaches 1200 C, which takes the whole of a long night and a good part of the morning after it."


@pytest.fixture
def article(wiki, model):
    model.will_write(OPENING, "blue", "gas")
    model.will_write(FIRING, "1200", section="Firing")
    model.will_write("Ann tends it.", "Ann", section="Firing")
    text = "The kiln is blue. The kiln burns gas. The kiln fires at 1200 C. Ann tends the kiln. The door_2 costs 5*3 euros."
    wiki.note("a", "2026-01-01", text, "Kiln")
    return wiki.read(PAGE)


def body(text):
    return re.split(r"(?m)^\[\^\w+\]:", text.split("---\n", 2)[2])[0]


def beliefs(wiki):
    return sorted((c.id, c.text, c.status, c.evidence[0].source) for c in wiki.claims(all=True))


def test_every_sentence_leads_to_a_quote_and_no_bookkeeping_shows(article):
    labels = re.search(re.escape(OPENING) + r"\[\^(\w+)\]\[\^(\w+)\]", article).groups()
    quotes = [re.search(rf"(?m)^\[\^{label}\]:.*", article)[0] for label in labels]
    assert "The kiln is blue." in "".join(quotes) and "The kiln burns gas." in "".join(quotes)
    assert article.index(OPENING) < article.index("## Firing") < article.index(FIRING)
    assert "<!--" not in article and "<a " not in article and "door" in body(article)


def test_a_changed_fact_changes_only_its_sentence(wiki, model, article):
    model.will_judge("Ann", "Bo")
    model.will_write("Bo tends it.", "Bo", section="Firing")
    wiki.note("b", "2026-02-01", "Bo tends the kiln now.", "Kiln")
    page = wiki.read(PAGE)
    gone = [line for line in body(article).splitlines() if line not in page]
    assert [line.partition("[^")[0] for line in gone] == ["Ann tends it."]
    assert page.index("Bo tends it.") < page.index("## History") < page.index("Ann tends the kiln.")


def test_a_sentence_that_fails_check_gets_one_more_try_which_is_checked_too(wiki, model):
    model.unsupported = ["because"]
    model.will_write("It is blue because of the gas.", "blue", "gas")
    model.will_write("Ann tends it because she can.", "Ann")
    model.rewrites = {
        "It is blue because of the gas.": OPENING,
        "Ann tends it because she can.": "Ann tends it because she must.",
    }
    wiki.note("a", "2026-01-01", "The kiln is blue. The kiln burns gas. Ann tends the kiln.", "Kiln")
    page = body(wiki.read(PAGE))
    assert OPENING in page and "because" not in page and "- Ann tends the kiln." in page


def test_a_writer_cannot_reword_a_sentence_that_no_new_claim_bears_on(wiki, model, article):
    reply = '{"operations": [{"op": "replace", "id": 1, "text": "The kiln is blue, and burns gas.", "claims": [1, 2]}]}'
    model.intercept = lambda stage, text: {"content": reply} if stage == "write" else None
    wiki.note("b", "2026-02-01", "The kiln has four shelves.", "Kiln")
    assert OPENING in wiki.read(PAGE) and "four shelves" in body(wiki.read(PAGE))


def test_a_sentence_goes_with_no_model_when_a_claim_under_it_does(wiki, model, article):
    wiki.configure('model = "builtin"')
    model.requests = []
    wiki.correct(wiki.claim("burns gas").id, "The kiln burns wood.")
    assert OPENING not in wiki.read(PAGE) and "The kiln is blue." in body(wiki.read(PAGE)) and model.requests == []


def test_a_sentence_that_a_person_rewords_corrects_its_claim(wiki, article):
    wiki.edit(PAGE, "Ann tends it.", "Cy tends it.")
    wiki.consolidate()
    assert "Cy tends it." in wiki.values() and "Ann tends the kiln." not in wiki.values()
    assert "Cy tends it." in wiki.read(PAGE)


def test_a_sentence_that_a_person_deletes_stays_away(wiki, article):
    wiki.drop_line(PAGE, "Ann tends it.")
    wiki.ingest("raw/a.md", recompile=True)
    wiki.consolidate()
    assert "Ann tends" not in body(wiki.read(PAGE)) and "Ann tends the kiln." not in wiki.values()


def test_a_persons_paragraph_outlasts_writing(wiki, model, article):
    wiki.edit(PAGE, "## Firing", "Mind the *step*,\nplease.\n\n## Firing")
    model.will_write("It has four shelves.", "shelves")
    wiki.note("b", "2026-02-01", "The kiln has four shelves.", "Kiln")
    assert "\n\nMind the *step*,\nplease.\n\n" in wiki.read(PAGE) and "It has four shelves." in wiki.read(PAGE)


@pytest.mark.parametrize("wrap", ["keep", "no", 30])
def test_a_formatter_changes_no_belief(wiki, model, article, wrap):
    model.will_judge("Ann", "Bo")
    wiki.note("b", "2026-02-01", "Bo tends the kiln now.", "Kiln")
    before = beliefs(wiki)
    for file in wiki.root.glob("wiki/**/*.md"):
        mdformat.file(file, options={"wrap": wrap}, extensions=["footnote", "front_matters"])
    assert beliefs(wiki) == before
    wiki.commit()
    wiki.consolidate()
    wiki.note("c", "2026-03-01", "The kiln has four shelves.", "Kiln")
    assert [belief for belief in beliefs(wiki) if "shelves" not in belief[1]] == before
    assert " ".join(wiki.read(PAGE).split()).count(FIRING) == 1 and wiki.errors() == []


def test_a_long_page_is_split_and_keeps_every_claim(wiki, model):
    facts = [f"Shelf {n} of the kiln holds exactly {n + 1000} small pots." for n in range(600)]
    wiki.note("a", "2026-01-01", "\n\n".join(facts), "Kiln")
    assert len(wiki.values()) == 600 and len(wiki.pages()) > 1
    assert max(file.stat().st_size for file in wiki.root.glob("wiki/**/*.md")) < 100_000


def test_the_front_page_names_the_topics_and_what_changed(wiki, atlas):
    front = wiki.read("wiki/index.md")
    assert "projects/project-atlas.md" in front and "(lead changed)" in front


def test_a_footnote_gives_each_quote_its_own_speaker(wiki, model):
    model.will_read("I favour", "Ann favours Redis, and Bo agrees.", **{"from": [1, 2]})
    model.skips = ["So do"]
    wiki.note("chat", "2026-01-01", "Ann: I favour Redis.\n\nBo: So do I.")
    assert "Ann: “I favour Redis.” Bo: “So do I.”" in wiki.read(wiki.claim("Redis").page) and wiki.errors() == []


def test_a_claim_that_fails_for_a_name_is_told_so_and_may_be_mended(wiki, model):
    model.will_read("PD", text="The Project Director is Ann.", subject="Board")
    model.rewrites = {"The Project Director is Ann.": "The PD is Ann."}
    assert wiki.note("a", "2026-01-01", "Ann is our PD now.", "Board").dropped == []
    assert wiki.values() == ["The PD is Ann."] and "lacks the name project, director" in str(model.requests).lower()


def test_a_doubted_claim_leaves_the_article_for_a_late_section(wiki, model, article):
    from conftest import serving
    from test_viewer import get

    model.sentences.clear()
    model.will_judge("Ann", "Bo", sure=False)
    wiki.note("b", "2026-02-01", "Bo was seen at the kiln.", "Kiln")
    page = body(wiki.read(PAGE))
    assert page.index("## Firing") < page.index("## May be out of date") < page.index("Ann tends the kiln.")
    with serving(wiki) as server:
        assert re.search(r"Ann tends the kiln\. \(may be out of date.*?\)\d+ doubted", get(server.url, f"page/{PAGE}"))
    wiki.retract("raw/b.md")
    assert "May be out of date" not in wiki.read(PAGE) and "Ann tends the kiln." in body(wiki.read(PAGE))


@pytest.mark.parametrize("end", ["replaced", "retracted", "erased", "edited"])
def test_a_sentence_may_cite_another_pages_claim_and_goes_with_it(wiki, model, article, end):
    model.sentences.clear()
    model.will_write("Kiln: 1200 C.", "1200", section="Equipment", start="bullet")
    model.will_write("Shelf 1 and the kiln are blue.", "shelf 1 ", "blue")
    wiki.note("b", "2026-02-01", " ".join(f"The studio's shelf {n} holds pots." for n in range(1, 7)), "Studio")
    studio = "wiki/concepts/studio.md"
    assert "1200 C.[^" in wiki.read(studio) and "are blue.[^" in wiki.read(studio) and wiki.claim("1200").page == PAGE
    model.sentences.clear()
    if end == "edited":
        wiki.edit(studio, "1200 C.[^", "about 1200 C.[^")
        wiki.ingest()
        assert "about 1200 C" in wiki.read(studio) and wiki.status().edited == [] == wiki.errors()
        return
    if end == "replaced":
        model.will_judge("1200", "1300")
        wiki.note("c", "2026-03-01", "The kiln fires at 1300 C.", "Kiln")
    else:
        wiki.retract("raw/a.md") if end == "retracted" else wiki.erase("raw/a.md", yes=True)
    assert ("are blue" in wiki.read(studio)) == (end == "replaced") and "shelf 1 " in body(wiki.read(studio)).lower()
    assert "1200" not in wiki.read(studio) and len(wiki.claims("Studio")) == 6 and wiki.errors() == []


def test_the_writer_is_told_that_a_record_is_pending(wiki, model):
    text = "## Status\n\nPending\n\n## Decision\n\nWe will use Kafka. It runs on three hosts."
    wiki.note("0002-bus", "2026-01-01", text, "2. Bus")
    assert (
        "from the record “2. Bus” in 0002-bus.md, whose status is Pending) We will use Kafka."
        in model.asked("write")[0]
    )
    assert "2026-01-01, pending, line" in wiki.read(wiki.claim("Kafka").page)


HEAD = "| Shelf | Load |\n| --- | --- |\n"


@pytest.fixture
def table(wiki, model):
    model.will_write("The kiln is blue.", "blue")
    for name, load in (("Top", 10), ("Middle", 20), ("Bottom", 30)):
        model.will_write(f"{name} | {load} kg", f"{load} kg", section="Shelves", columns="Shelf | Load")
    model.will_write("**Glaze:** never on *feet*.", "glaze", section="Shelves", start="bullet")
    loads = "The top shelf takes 10 kg. The middle shelf takes 20 kg. The bottom shelf takes 30 kg."
    wiki.note("a", "2026-01-01", f"The kiln is blue. {loads} Never glaze feet.", "Kiln")
    return wiki.read(PAGE)


def shelves(wiki):
    return re.sub(r"\[\^\w+\]", "", body(wiki.read(PAGE))).partition("## Shelves\n\n")[2].partition("\n## ")[0]


def test_a_table_has_a_row_for_each_sentence(wiki, table):
    rows = "| Top | 10 kg |\n| Middle | 20 kg |\n| Bottom | 30 kg |\n"
    assert shelves(wiki) == f"{HEAD}{rows}\n- **Glaze:** never on \\*feet\\*.\n\n"
    assert wiki.status().edited == [] == wiki.errors()
    assert all(hit.evidence[0].source == "raw/a.md" for hit in wiki.search("Shelf Load"))


def test_a_changed_fact_changes_only_its_row(wiki, model, table):
    model.will_judge("20 kg", "25 kg")
    model.will_write("Middle | 25 kg", "25 kg", section="Shelves", columns="Shelf | Load", after=2)
    wiki.note("b", "2026-02-01", "The middle shelf takes 25 kg.", "Kiln")
    assert shelves(wiki).startswith(f"{HEAD}| Top | 10 kg |\n| Middle | 25 kg |\n| Bottom | 30 kg |\n\n")
    assert "Table with the columns: Shelf | Load\n| (2) Top | 10 kg" in model.asked("write")[-1]


def test_a_sentence_does_not_break_into_a_table(wiki, model, table):
    model.will_write("Shelves are of clay.", "clay", section="Shelves", after=2)
    wiki.note("b", "2026-02-01", "Shelves are of clay.", "Kiln")
    assert "| Bottom | 30 kg |\n\nShelves are of clay.\n" in shelves(wiki)


@pytest.mark.parametrize("own_row", ["", "| Floor | any |\n"])
def test_a_head_goes_with_the_last_row(wiki, model, table, own_row):
    wiki.edit(PAGE, "| Top", f"{own_row}| Top")
    for load in (10, 20, 30):
        model.will_judge(f"{load} kg", "no shelves")
    wiki.note("b", "2026-02-01", "The kiln has no shelves.", "Kiln")
    assert shelves(wiki).startswith(f"{HEAD}{own_row}\n- **Glaze" if own_row else "- **Glaze")


def test_a_row_can_be_corrected_and_deleted_by_hand(wiki, table):
    wiki.edit(PAGE, "| Top | 10 kg", "| Top | 12 kg")
    wiki.drop_line(PAGE, "| Bottom")
    wiki.consolidate()
    assert shelves(wiki).startswith(f"{HEAD}| Top | 12 kg |\n| Middle | 20 kg |\n\n")
    assert [value for value in sorted(wiki.values()) if "kg" in value] == [
        "The middle shelf takes 20 kg.",
        "Top | 12 kg",
    ]


def test_a_row_with_the_wrong_number_of_cells_or_an_unbacked_one_falls_back_to_a_bullet(wiki, model):
    for text, words in (("Top | 11 kg", "10 kg"), ("Middle", "20 kg"), ("Bottom a|b | 30 kg", "30 kg")):
        model.will_write(text, words, section="Shelves", columns="Shelf | Load")
    wiki.note("a", "2026-01-01", "The top takes 10 kg. The middle takes 20 kg. The bottom takes 30 kg.", "Kiln")
    assert shelves(wiki).strip() == f"{HEAD}| Bottom a\\|b | 30 kg |"
    assert "- The top takes 10 kg." in wiki.read(PAGE) and "- The middle takes 20 kg." in wiki.read(PAGE)


@pytest.mark.parametrize("wrap", ["padded", "keep", "no", *range(8, 34, 5)])
def test_formatting_a_table_changes_no_belief(wiki, model, table, wrap):
    before = beliefs(wiki)
    if wrap == "padded":
        wiki.write(PAGE, table.replace(" |", "    |").replace("| ---", "|:-------"))
    else:
        mdformat.file(wiki.root / PAGE, options={"wrap": wrap}, extensions=["footnote", "front_matters"])
    wiki.consolidate()
    assert beliefs(wiki) == before and wiki.errors() == []


def test_two_clones_add_rows_to_one_table(wiki, model, table):
    with wiki.clone("copy") as copy:
        for own, name, load in ((wiki, "Left", 40), (copy, "Right", 50)):
            model.will_write(f"{name} | {load} kg", f"{load} kg", section="Shelves", columns="Shelf | Load")
            own.note(name, "2026-02-01", f"The {name.lower()} shelf takes {load} kg.", "Kiln")
        wiki.git("pull", "--no-rebase", "--no-edit", str(copy.root))
    wiki.consolidate()
    assert "| Bottom | 30 kg |\n| Left | 40 kg |\n| Right | 50 kg |\n\n" in shelves(wiki) and wiki.errors() == []


def test_history_leaves_out_a_task_that_is_done(wiki, model, article):
    model.will_read("will order", kind="action")
    model.will_judge("will order", "arrived")
    wiki.note("b", "2026-02-01", "Bo will order clay.", "Kiln")
    wiki.note("c", "2026-03-01", "The clay has arrived.", "Kiln")
    assert "will order" not in wiki.read(PAGE) and "## History" not in wiki.read(PAGE)
    assert wiki.values("superseded") == ["Bo will order clay."] and wiki.errors() == []


def test_a_doubt_takes_a_sentence_out_and_the_writer_may_tell_the_claim_again(wiki, model, article):
    model.sentences.clear()
    model.will_judge("Ann", "Bo", sure=False)
    model.will_write("Ann tended it in January.", "Ann", section="Firing")
    wiki.note("b", "2026-02-01", "Bo was seen at the kiln.", "Kiln")
    assert "(it may be outdated by: Bo was seen at the kiln.)" in model.asked("write")[-1]
    page = body(wiki.read(PAGE))
    assert "Ann tends it." not in page and page.index("Ann tended it") < page.index("Ann tends the kiln. (may be out")
    wiki.retract("raw/b.md")
    assert "Ann tended it" in wiki.read(PAGE) and "may be out" not in wiki.read(PAGE) and wiki.errors() == []


@pytest.mark.parametrize("end", ["retract", "erase"])
def test_a_minor_claim_has_only_a_footnote(wiki, model, article, end):
    model.minor = ["whistled"]
    wiki.note("b", "2026-02-01", "Bo whistled at the kiln.", "Kiln")
    assert "whistled" not in body(wiki.read(PAGE)) and "“Bo whistled at the kiln.”" in wiki.read(PAGE)
    assert wiki.search("whistled")[0].claim == wiki.claim("whistled").id
    wiki.note("c", "2026-03-01", "The kiln has four shelves.", "Kiln")
    assert "whistled" not in model.asked("write")[-1] + body(wiki.read(PAGE))
    assert wiki.status().edited == [] == wiki.errors()
    wiki.retract("raw/b.md") if end == "retract" else wiki.erase("raw/b.md", yes=True)
    assert "whistled" not in wiki.read(PAGE) and "Lesser remarks" not in wiki.read(PAGE)


def test_a_footnote_names_the_headings_and_bullets_above_its_quote(wiki, model):
    wiki.note("a", "2026-01-01", "## New kiln\n\n### Notes\n\n- Price\n  - It is too dear.", "Meeting")
    assert "on “New kiln › Notes › Price”: “It is too dear.”" in wiki.read(wiki.claim("too dear").page)
