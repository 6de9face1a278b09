"""A person's edit wins, and the page goes on being updated."""

import pytest


@pytest.mark.parametrize("committed", [False, True])
def test_a_changed_claim_is_a_correction_that_outranks_its_sources(wiki, atlas, committed):
    wiki.edit(atlas, "**Lead:** Priya Nair", "**Lead:** Ola Berg")
    if committed:
        wiki.commit()
    assert "Ola Berg" in wiki.values() and "Priya Nair" in wiki.values("superseded")
    assert "Ola Berg" in wiki.ask("Who leads Atlas?").answer and "Priya" not in wiki.ask("Who leads Atlas?").answer
    wiki.ingest(recompile=True)
    wiki.note("july", "2026-07-01", "Priya Nair leads Project Atlas. The budget is 9 euros.")
    assert wiki.values() == ["9 euros", "Exports run every night.", "Ola Berg"]
    assert wiki.values("disputed") == ["Priya Nair"]
    [evidence] = wiki.claim("Ola").evidence
    assert evidence.quote in wiki.read(evidence.source).splitlines()[evidence.start_line - 1]
    assert "Pat Doe" in wiki.git("log", "--format=%an", "--", atlas) and "human:pat-doe" in wiki.read(atlas)
    assert wiki.clone("shallow", "--depth=1").claims(all=True) == wiki.claims(all=True)


def test_a_correction_can_be_corrected_and_a_whole_line_retyped(wiki, atlas):
    wiki.edit(atlas, "**Lead:** Priya Nair", "**Lead:** Ola Berg")
    wiki.ingest()
    wiki.edit(atlas, "**Lead:** Ola Berg", "**Lead:** Ida Roy")
    line = next(line for line in wiki.read(atlas).splitlines() if line.startswith("- **Budget"))
    wiki.edit(atlas, line, "- **Budget:** 7 euros")
    wiki.ingest()
    assert wiki.values() == ["7 euros", "Exports run every night.", "Ida Roy"]
    assert wiki.read(atlas).count("- **Budget:** 7 euros") == 1 and wiki.status().edited == []


def test_a_reworded_sentence_keeps_the_persons_words(wiki, atlas):
    wiki.edit(atlas, "- Exports run every night.", "- Exports run *weekly*, see [[Schedule]].")
    wiki.ingest(recompile=True)
    assert "- Exports run *weekly*, see [[Schedule]].[^" in wiki.read(atlas)
    assert "Exports run every night." in wiki.values("superseded")


@pytest.mark.parametrize("what", ["bullet", "bullet and quote", "page"])
@pytest.mark.parametrize("committed", [False, True])
def test_a_deleted_claim_stays_deleted_through_a_recompile_by_another_model(wiki, atlas, model, what, committed):
    wiki.drop_line(atlas, "- Exports run")
    if what == "bullet and quote":
        wiki.drop_line(atlas, "“Exports run")
    if what == "page":
        (wiki.root / atlas).unlink()
    if committed:
        wiki.commit()
    model.will_read("Exports", "Exports are run nightly.")
    for _ in range(2):
        wiki.ingest(recompile=True)
        assert not any("Exports" in claim.text for claim in wiki.claims(all=True))
    assert wiki.ask("When do exports run?").answer is None


def test_a_claim_struck_through_is_rejected(wiki, atlas):
    wiki.edit(atlas, "- Exports run every night.", "- ~~Exports run every night.~~")
    wiki.ingest(recompile=True)
    assert wiki.values("rejected") == ["Exports run every night."]


def test_what_a_person_adds_is_kept_byte_for_byte_and_searched(wiki, atlas):
    front = "tags: [money]  # mine\nversion: 1.10\nsee: [[Old page]]\ncontent: no\n# a comment\n"
    body = "\n## Mine\nAsk   Quentin about [[kiln|oven]], ![[plan.png]].\n\n- my own bullet\n\n```sh\n[[ -f x ]]\n```\n"
    wiki.edit(atlas, "type: project\n", f"type: project\n{front}")
    wiki.edit(atlas, "\n## History", f"{body}\n## History")
    line = next(line for line in wiki.read(atlas).splitlines() if line.startswith("- **Lead"))
    wiki.edit(atlas, line, f"{line}\n  - she starts on Monday")
    wiki.note("july", "2026-07-01", "Ola Berg leads Project Atlas.")
    page = wiki.read(atlas)
    assert front in page and body in page and "Ola Berg" in wiki.values()
    assert "  - she starts on Monday" in page.partition("## History")[2]
    assert [(hit.kind, hit.page) for hit in wiki.search("Quentin")] == [("note", atlas)]
    assert wiki.search("Monday") and "decisions" not in page


def test_an_edit_made_while_the_model_answers_is_kept(wiki, atlas, model):
    def edit(kind, text):
        if f"During {kind}" not in wiki.read(atlas):
            wiki.write(atlas, wiki.read(atlas) + f"\nDuring {kind}.\n")

    model.intercept = edit
    wiki.note("july", "2026-07-01", "Ola Berg leads Project Atlas.")
    assert all(words in wiki.read(atlas) for words in ("During read.", "During write.", "Ola Berg"))


def test_a_page_with_a_bom_and_crlf_keeps_them(wiki, atlas):
    wiki.write(atlas, "\ufeff" + wiki.read(atlas).replace("\n", "\r\n"))
    wiki.note("july", "2026-07-01", "Ola Berg leads Project Atlas.")
    page = wiki.read(atlas)
    assert page.startswith("\ufeff---") and page.count("\n") == page.count("\r\n") and "decisions" not in page


def test_a_rewrapped_bullet_is_no_edit(wiki, atlas):
    claims = wiki.claims(all=True)
    wiki.edit(atlas, "- Exports run every", "* Exports run\n  every")
    assert wiki.claims(all=True) == claims


def test_a_page_with_broken_frontmatter_is_left_alone_and_loses_nothing(wiki, atlas):
    wiki.edit(atlas, "title: Project Atlas", "title: Atlas: a guide")
    broken = wiki.read(atlas)
    [source] = wiki.note("july", "2026-07-01", "Ola Berg leads Project Atlas.").sources
    wiki.ingest(recompile=True)
    assert source.status == "failed" and f"{atlas}:3" in source.reason and wiki.read(atlas) == broken
    assert wiki.note("b", "2026-01-01", "Borealis uses Redis.", title="Borealis").sources[0].status == "compiled"
    wiki.edit(atlas, "title: Atlas: a guide", "title: Project Atlas")
    wiki.ingest()
    assert wiki.values(page=atlas) == ["240,000 euros", "Exports run every night.", "Ola Berg"]
    assert len(wiki.claims(all=True)) == 6


def test_an_index_and_a_log_that_a_person_wrote_are_never_rewritten(wiki):
    for name in ("index", "log"):
        wiki.write(f"wiki/{name}.md", f"My own {name} of walnuts.\n")
    wiki.remember("The kiln is blue.")
    assert wiki.read("wiki/log.md") == "My own log of walnuts.\n" and len(wiki.search("walnuts")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "List<String> calls __init__ with $x$ and #tag %%hidden%% ==now==",
        "See ![a](http://example.org/a.png) and [[b]] --> <img src=x>",
        '1. a `<a id="aaaaaaaa" data-sum="aaaa"></a>` \\* ~~b~~ [^c]',
    ],
)
def test_users_text_stays_text(wiki, text):
    from markdown_it import MarkdownIt

    wiki.fact(text, "2026-01-01", attribute="motto", text="As agreed.")
    [claim] = wiki.claims(all=True)
    html = (
        MarkdownIt()
        .enable("strikethrough")
        .render(wiki.read(claim.page).partition("## Facts\n\n")[2].partition("\n\n")[0])
    )
    assert claim.value == text and wiki.status().edited == []
    assert not any(tag in html for tag in ("<img", "<em>", "<s>", "<String>", "href")) and html.count("<strong>") == 1
