"""Search, and the index that follows the files."""

import json
import threading

import pytest

from wikimem._core.config import DEFAULT_EMBEDDING
from wikimem._search.embedding import Embedder
from wikimem._search.emphasis import without_main_speakers
from wikimem._search.question import read_question


def texts(hits):
    return [hit.text for hit in hits]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("INV-2041", "Invoice INV-2041 is unpaid."),
        ("10:30", "The bus leaves at 10:30 sharp."),
        ("what's new", "Read what's new in the garden."),
        ("C++", "The driver is written in C++ today."),
        ("https://example.org/a?b=1", "See https://example.org/a?b=1 for more."),
        ("天気", "東京の天気は晴れです"),
        ("cafe", "We met in the café downstairs."),
        ('"unclosed (AND kiln*', "The kiln is blue."),
    ],
)
def test_ordinary_text_is_found_by_keyword(wiki, query, text):
    wiki.note("other", "2026-01-01", "The tool is written in C. Invoice INV-2042 is paid.", title="Other")
    wiki.note("wanted", "2026-01-01", text, title="Notes")
    assert wiki.search(query, mode="keyword")[0].evidence[0].source == "raw/wanted.md"


def test_a_successor_comes_before_what_it_superseded_unless_the_question_is_about_the_past(wiki, atlas):
    hits = wiki.search("Maria Chen leads Project Atlas")
    assert "Priya Nair" in hits[0].text and hits[1].status == "superseded"
    assert (
        "Maria Chen"
        in wiki.search("Who leads Atlas before Priya, Maria Chen?")[0].text + wiki.search("Maria previously")[0].text
    )
    assert not any("Priya" in text for text in texts(wiki.search("Atlas lead", as_of="2026-03-01")))


def test_one_fact_in_three_sources_is_one_hit(wiki):
    for n in range(3):
        wiki.note(f"n{n}", f"2026-0{n + 1}-01", "The budget is 500 euros.")
    [hit] = wiki.search("budget")
    assert len(hit.evidence) == 3


def test_what_compilation_missed_is_still_found(wiki):
    wiki.note("a", "2026-01-01", "Some prose.\n\n```\nexport ZEBRA_MODE=1\n```")
    assert [hit.kind for hit in wiki.search("ZEBRA_MODE")] == ["passage"]


def test_filters_for_type_tag_and_date(wiki, atlas):
    wiki.write("wiki/notes/mine.md", "---\ntags: [money/euro]\n---\nMy budget is small.\n")
    assert {hit.page for hit in wiki.search("budget", type="project")} == {atlas}
    assert texts(wiki.search("budget", tag="#money")) == ["My budget is small."]
    assert wiki.search("budget", since="2026-02-01") == [] and wiki.search("budget", until="2026-02-01")


def test_the_index_follows_an_editor_that_saves_by_renaming(wiki):
    page = wiki.write("wiki/notes/a.md", "Otters are shy.\n")
    assert wiki.search("otters") and wiki.search("otters")
    temporary = wiki.write("wiki/notes/.a.md.swp", "Herons are tall.\n")
    assert wiki.search("herons") == []
    temporary.replace(page)
    assert (wiki.search("otters"), len(wiki.search("herons"))) == ([], 1)
    page.unlink()
    assert wiki.search("herons") == []


def test_a_link_brings_in_the_page_that_a_second_hop_needs(wiki):
    wiki.note("a", "2026-01-01", "Ines Varga leads Project Atlas.")
    wiki.note("b", "2026-01-01", "Ines Varga lives in Porto. She likes sailing.", title="Ines Varga")
    for n in range(6):
        wiki.note(f"c{n}", "2026-01-01", f"Kim{n} Lee lives in Oslo.", title=f"Kim{n} Lee")
    question = "Where does the lead of Project Atlas live?"
    assert any("Porto" in text for text in texts(wiki.search(question, 3)))
    assert "Porto" in wiki.ask(question).answer


def test_a_reply_in_a_chat_is_found_through_its_question(wiki):
    turns = [
        "Ann: Nice weather.",
        "Bo: Sure is.",
        "Ann: Which instrument do you play?",
        "Bo: The oboe, mostly.",
        "Ann: Bye.",
    ]
    wiki.note("chat", "2026-01-01", "\n\n".join(turns), title="Chat")
    assert any("oboe" in text for text in texts(wiki.search("Which instrument does Bo play?", 2)))


def test_a_name_counts_for_meaning_only_where_its_speaker_does_not_fill_the_wiki(wiki, embedding):
    def meant(query):
        corpus = wiki._session.searcher.update()
        return without_main_speakers(corpus, read_question(query, "2026-01-01")).split()

    turns = ["Bo: Hi, Ann! It's me, Bo.", "Ann: Hello, Bo!", "Bo: I practise the oboe every night.", "Ann: Bye, Bo!"]
    wiki.note("chat", "2026-01-01", "\n\n".join(turns), title="Chat")
    assert "oboe" in wiki.search("What is Bo's instrument?", 1, mode="vector")[0].text
    assert meant("What is bo’s instrument?") == ["What", "is", "instrument?"] and meant("Who is Bo?")[-1] == "Bo?"
    wiki.note(
        "kilns", "2026-01-02", "\n\n".join(f"## Kiln {n}\n\nIt has {n} shelves." for n in range(60)), title="Kilns"
    )
    assert "Bo's" in meant("What is Bo's instrument?")


def test_a_querys_vector_leans_to_the_words_that_weigh_most(wiki, embedding):
    embedder = Embedder(DEFAULT_EMBEDDING, wiki.root)
    garden, invoice = embedder.passages(["garden", "invoice"])
    for heavy, nearer, farther in (("garden", garden, invoice), ("invoices", invoice, garden)):
        vector = embedder.query("garden invoices", lambda word, heavy=heavy: 9 if word == heavy else 1)
        assert vector @ nearer > embedder.query("garden invoices") @ nearer and vector @ nearer > vector @ farther


def test_only_changed_text_is_embedded_and_a_stopped_run_resumes(wiki, embedding, monkeypatch):
    embedded, real = [], Embedder.passages

    def counting(self, batch):
        if len(embedded) == stop_at:
            raise KeyboardInterrupt
        embedded.extend(batch)
        return real(self, batch)

    monkeypatch.setattr(Embedder, "passages", counting)
    monkeypatch.setattr("wikimem._search.index.vectors._STEP", 1)
    for name, text in {"a": "The physician examined him.", "b": "Tomatoes ripen late.", "c": "Rain is due."}.items():
        wiki.write(f"wiki/notes/{name}.md", text)
    stop_at = 2
    assert wiki.search("tomatoes", mode="keyword") and embedded == []
    with pytest.raises(KeyboardInterrupt):
        wiki.search("doctor")
    stop_at = None
    assert wiki.search("doctor", mode="vector")[0].page == "wiki/notes/a.md" and len(embedded) == 3
    wiki.write("wiki/notes/b.md", "Plums ripen early.")
    wiki.search("fruit")
    assert embedded[3:] == ["b Plums ripen early."]


def test_another_embedding_model_of_the_same_width_rebuilds_the_vectors(wiki, embedding, monkeypatch):
    from wikimem._search.embedding import model_cache

    wiki.write("wiki/notes/a.md", "The physician examined him.")
    wiki.search("doctor")
    embedded, real = [], Embedder.passages
    monkeypatch.setattr(Embedder, "passages", lambda self, batch: embedded.extend(batch) or real(self, batch))
    wiki.configure(f"embedding_model = {json.dumps(str(model_cache() / 'Xenova--all-MiniLM-L6-v2'))}")
    assert wiki.search("doctor", mode="vector") and len(embedded) == 1


def test_without_its_embedding_model_search_goes_on_and_says_so(wiki, atlas):
    (wiki.root / "empty").mkdir()
    wiki.configure('embedding_model = "empty"')
    done = wiki.cli("search", "budget")
    assert done.returncode == 0 and "240,000" in done.stdout and "keyword only" in done.stderr


def test_a_reranker_can_change_the_order_and_a_missing_one_is_passed_over(wiki, monkeypatch):
    wiki.write("wiki/notes/a.md", "Otters, otters and otters.")
    wiki.write("wiki/notes/b.md", "Some otters swim in the cold river.")
    (wiki.root / "empty").mkdir()
    wiki.configure(f"reranker = {json.dumps(str(wiki.root / 'empty'))}")
    assert wiki.search("otters")[0].page == "wiki/notes/a.md"
    monkeypatch.setattr("wikimem._search.searcher.rerank", lambda _, q, batch: [20.0 * ("swim" in t) for t in batch])
    assert wiki.search("otters")[0].page == "wiki/notes/b.md"


def test_searching_works_while_a_model_is_extracting(wiki, atlas, model):
    found = []

    def search_meanwhile(kind, text):
        if kind == "read":
            thread = threading.Thread(target=lambda: found.append(wiki.cli("search", "budget").stdout))
            thread.start()
            thread.join()

    model.intercept = search_meanwhile
    wiki.note("new", "2026-07-01", "Atlas uses Postgres.")
    assert "240,000" in found[0]


@pytest.mark.parametrize("link", ["[our supplier](mill.md)", "[[mill|our supplier]]"])
def test_a_persons_link_is_followed_whatever_its_label(wiki, link):
    wiki.write("wiki/mill.md", "# Stone mill\n\nIt has stood by the river since it was founded in 1870.\n")
    for n in range(6):
        wiki.write(f"wiki/club{n}.md", f"# Club {n}\n\nThe club was founded in 199{n}.\n")

    def second(supplier):
        wiki.write("wiki/bakery.md", f"# Bakery\n\nThe bakery gets its flour from {supplier}.\n")
        return wiki.search("when was the flour supplier of the bakery founded", mode="keyword")[1].page

    assert second("our supplier") != "wiki/mill.md" == second(link)


def test_a_large_wiki_is_searched_through_an_approximate_index_that_follows_its_changes(wiki, embedding, monkeypatch):
    monkeypatch.setattr("wikimem._search.index.approximate.FEWEST", 10)
    monkeypatch.setattr("wikimem._search.index.approximate._MOST_LOOSE", 4)

    def best(query):
        return wiki.search(query, 1, "vector")[0].page.removeprefix("wiki/notes/")

    def files():
        return list(wiki.root.glob(".wikimem/*.usearch"))

    for n in range(12):
        wiki.write(f"wiki/notes/{n}.md", f"Invoice {n} was paid.\n")
    wiki.write("wiki/notes/cat.md", "The kitten sleeps on the sofa.\n")
    assert best("a small cat") == "cat.md" and len(first := files()) == 1
    wiki.write("wiki/notes/dog.md", "The puppy barks.\n")
    (wiki.root / "wiki/notes/cat.md").unlink()
    assert best("a small cat") == "dog.md" and files() == first
    for n in range(4):
        wiki.write(f"wiki/notes/rain-{n}.md", f"It rained on day {n}.\n")
    assert best("a young dog") == "dog.md" and len(files()) == 1 and files() != first
    wiki.close()
    files()[0].write_bytes(b"damaged")
    assert [best("a young dog"), best("wet weather")[:4]] == ["dog.md", "rain"]


def test_remarks_in_an_outline_are_found_together(wiki):
    wiki.write("raw/a.md", "# Board\n\n- Roof\n  - Ann: It leaks again.\n  - Bo: Blame the gutter.\n  - Ann: Agreed.\n")
    [hit] = wiki.search("leaks")
    assert "gutter" in hit.text and (hit.evidence[0].start_line, hit.evidence[0].end_line) == (3, 6)


def test_the_second_hit_is_the_one_that_has_the_rest_of_the_query(wiki):
    for n in range(3):
        wiki.write(f"raw/k{n}.md", f"The kiln fires the glaze, kiln {n}, glaze {n}.\n")
        wiki.write(f"raw/g{n}.md", f"Somebody wrote {n} times, and to little purpose, on the price of the gas.\n")
    first, second, *_ = texts(wiki.search("kiln glaze gas price"))
    assert "kiln" in first and "price" in second
