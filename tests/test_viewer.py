"""The viewer over HTTP, and the static site."""

import html
import re
import threading
from urllib.parse import unquote

import httpx
import pytest
from conftest import serving

from wikimem import WikimemError

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def text_of(response):
    """What a reader sees of the page's main part."""
    shown = re.sub(r"(?s).*</header>|<[^<>]*>", "", response.text)
    return " ".join(html.unescape(shown).split())


def get(url, view="", **query):
    return text_of(httpx.get(f"{url}/{view}", params=query, timeout=120))


def post(url, action, **form):
    token = re.search(r'name="token" value="([^"]+)"', httpx.get(f"{url}/page/wiki/notes/mine.md").text)[1]
    return httpx.post(f"{url}/{action}", data=form | {"token": token}, follow_redirects=True, timeout=120)


def test_a_fact_can_be_confirmed_and_rejected(url, wiki):
    before = wiki.claim("Exports")
    assert "Done: Confirm a fact on Project Atlas" in text_of(post(url, "claim", id=before.id, verdict="confirm"))
    assert wiki.claim("Exports").confidence > before.confidence
    assert "Done: Reject" in text_of(post(url, "claim", id=before.id, verdict="reject"))
    assert wiki.claim("Exports").status == "rejected"
    late = text_of(post(url, "claim", id=before.id, verdict="fix", text="Never."))
    assert "rejected by now" in late and "Never." in late


def test_a_note_stays_text_and_its_undo_keeps_what_came_later(url, wiki, atlas):
    shown = post(url, "note", id=atlas, text="# Ask <b>Sam</b>\r\nabout [this](x)")
    assert "# Ask &lt;b&gt;Sam&lt;/b&gt; about [this](x)" in shown.text and "(Pat Doe, 2026-12-01)" in shown.text
    wiki.note("july", "2026-07-01", "Backups run every week.")
    post(url, "undo", id=shown.url.params["done"])
    assert "Sam" not in wiki.read(atlas) and "Backups" in wiki.read(atlas)
    assert post(url, "note", id=atlas, text=" ").status_code == 400
    assert post(url, "note", id="../private.md", text="Hello").status_code == 404


def test_a_dispute_that_has_gained_a_side_is_not_decided(url, wiki):
    seen = [claim.id for claim in wiki.review()[0].claims]
    wiki.note("third", "2026-01-12", "The budget is 350,000 euros.")
    refused = post(url, "review", id=seen[0], verdict="accept", seen=" ".join(seen))
    assert refused.status_code == 409 and "has changed" in refused.text and len(wiki.values("disputed")) == 3


def test_it_checks_host_origin_and_the_forms_token(url, wiki):
    form = dict(re.findall(r'name="(token|id)" value="([^"]+)"', httpx.get(f"{url}/review").text), verdict="reject")
    assert httpx.get(url, headers={"Host": "other.example"}).status_code == 403
    assert httpx.get(f"{url}/ask?q=x", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert [httpx.get(f"{url}/{to}", headers=link).status_code for to in ("?as_of=2026-03-01", "%61sk?q=x")] == [
        200,
        403,
    ]
    assert httpx.post(f"{url}/review", data=form, headers={"Origin": "http://other.example"}).status_code == 403
    assert httpx.post(f"{url}/review", data=form | {"token": "old"}).status_code == 403
    assert wiki.values("rejected") == []
    assert httpx.post(f"{url}/review", data=form, headers={"Origin": url}).status_code == 303 and wiki.values(
        "rejected"
    )


def test_it_serves_only_pages_and_sources(url, wiki, tmp_path):
    (tmp_path / "private.md").write_text("The safe code is 1234.")
    page = next(wiki.root.glob("wiki/sources/june-*.md"))
    page.write_text(page.read_text().replace("resource: ../../raw/june.md", "resource: ../../../private.md"))
    for view in (
        "source/..%2Fprivate.md",
        "page/..%2Fprivate.md",
        "source/.git/config",
        "source/wikimem.toml",
        "diff/--all",
        "%00",
    ):
        response = httpx.get(f"{url}/{view}")
        assert response.status_code == 404 and "1234" not in response.text
    assert httpx.get(f"{url}/?as_of=soon").status_code == 400


def test_the_static_site_has_no_dead_link_and_drops_what_has_gone(wiki, atlas, tmp_path):
    site = tmp_path / "site"
    assert wiki.cli("export", "--format", "html", "-o", site).returncode == 0
    for file in site.rglob("*.html"):
        targets = re.findall(r'(?:href|src)="(?!data:)([^"#]+)', file.read_text(encoding="utf-8"))
        assert all((file.parent / unquote(target)).is_file() for target in targets), file
    assert "<mark>Priya Nair has" in (site / f"claim/{wiki.claim('Priya').id}.html").read_text(encoding="utf-8")
    wiki.retract("raw/june.md")
    wiki.export("html", site)
    assert not any("Priya" in file.read_text(encoding="utf-8") for file in site.rglob("*.*"))
    with pytest.raises(WikimemError, match="other files"):
        wiki.export("html", tmp_path)


def test_a_form_that_is_sent_twice_or_after_a_restart_shows_what_was_decided(wiki, atlas):
    wiki.note("rival", "2026-01-12", "The budget is 300,000 euros.")
    with serving(wiki) as server:
        fields = re.findall(r'name="(token|id|seen)" value="([^"]+)"', httpx.get(f"{server.url}/review").text)
    with serving(wiki) as server:
        form = dict(fields, verdict="accept")
        first, second = (httpx.post(f"{server.url}/review", data=form, follow_redirects=True) for _ in range(2))
    for response in (first, second):
        assert response.status_code == 200
        assert "Done: Accept a disputed fact on Project Atlas" in text_of(response)
        assert "Nothing to review" in text_of(response)
    assert wiki.git("log", "--format=%s").count("Accept") == 1


def test_a_fix_or_an_undo_that_is_sent_twice_is_made_once_and_anothers_fix_is_not_taken_for_it(url, wiki):
    id = wiki.claim("Priya").id
    made = {post(url, "claim", id=id, verdict="fix", text="Sam Okafor").url.params["done"] for _ in range(2)}
    assert made == {wiki.git("rev-parse", "HEAD")}
    assert post(url, "claim", id=id, verdict="fix", text="Lee Wu").status_code == 409
    [fix] = made
    assert {post(url, "undo", id=fix).url.params["done"] for _ in range(2)} == {wiki.git("rev-parse", "HEAD")}


def test_changes_are_told_as_beliefs_with_their_quotes(url, wiki):
    post(url, "claim", id=wiki.claim("Priya").id, verdict="fix", text="Sam Okafor")
    wiki.undo()
    wiki.retract("raw/markup.md")
    told = get(url, "changes")
    order = [
        "removed Project Atlas · The banner says",
        "changed Project Atlas · Lead: Sam Okafor → Priya Nair",
        "corrected by Pat Doe Project Atlas · Lead: Priya Nair → Sam Okafor",
        "disputed Project Atlas · Budget: 300,000 euros",
        "changed Project Atlas · Lead: Maria Chen → Priya Nair Priya Nair has taken over as lead of Atlas.",
        "new Project Atlas · Lead: Maria Chen",
    ]
    assert [told.index(words) for words in order] == sorted(told.index(words) for words in order)
    assert "Changed lately" in get(url) and "Lead: Sam Okafor → Priya Nair" in get(url)


def test_a_proposed_branch_shows_before_after_and_quote_and_is_accepted_in_one_commit(url, wiki, outside, atlas):
    text = "---\ndate: 2026-09-01\n---\n# Project Atlas\n\nSam Okafor has taken over as lead of Atlas.\n"
    branch = wiki.ingest(outside("september.md", text), review=True).branch
    assert "Lead: Priya Nair → Sam Okafor Sam Okafor has taken over as lead of Atlas." in get(url, "review")
    post(url, "review", id=wiki.claim("300,000").id, verdict="accept")
    before = wiki.git("rev-parse", "HEAD")
    assert all("Done: Ingest" in text_of(post(url, "review", id=branch, verdict="accept")) for _ in range(2))
    assert wiki.git("log", "--format=%an", f"{before}..") == "Pat Doe" and '""' not in wiki.read(atlas)
    assert wiki.claim("Sam Okafor").status == "current"


def test_the_loser_of_a_dispute_between_two_new_values_never_held(url, wiki, atlas):
    for name in ("Sam Okafor", "Lee Wu"):
        wiki.fact(name, "2026-09-01")
    post(url, "review", id=wiki.claim("Sam Okafor").id, verdict="accept")
    assert wiki.claim("Priya").superseded_by == wiki.claim("Sam Okafor").id
    assert "Lead: Lee Wu (rejected)" in get(url, f"page/{atlas}")


def test_links_follow_a_page_that_is_renamed(url, wiki, atlas):
    wiki.write(
        "wiki/notes/links.md", "# Links\n\n[it](../projects/project-atlas.md#History) [[Project Atlas#History]]\n"
    )
    (wiki.root / atlas).rename(wiki.root / "wiki/projects/payments.md")
    for _ in range(2):
        assert httpx.get(f"{url}/page/wiki/notes/links.md").text.count("/wiki/projects/payments.md#history") == 2
        assert "Priya Nair" in get(url, f"page/{atlas}")
        wiki.ingest()


def test_a_claim_of_a_superseded_record_links_to_the_successor(url, wiki):
    record = "# {}\n\nDate: {}\n\n## Status\n\n{}\n\n## Decision\n\n{}\n"
    wiki.write("raw/0001-queue.md", record.format("1. Queue", "2026-01-05", "Superseded by [2. Bus](0002-bus.md)", "We will use RabbitMQ for jobs."))  # fmt: skip
    wiki.write("raw/0002-bus.md", record.format("2. Bus", "2026-03-05", "Accepted", "We will use Kafka for events."))
    wiki.ingest()
    shown = httpx.get(f"{url}/claim/{wiki.claim('RabbitMQ').id}").text
    assert 'class="tag current"' not in shown and 'class="tag superseded"' in shown
    assert re.search(r'superseded by\s+<a href="/page/wiki/decisions/decision-2-bus.md"', shown)
    assert "supersedes 1. Queue" in get(url, "changes")


def test_a_quote_is_found_after_lines_were_added_above_it(url, wiki):
    id = wiki.claim("Priya").id
    wiki.edit("raw/june.md", "# Project Atlas\n", "# Project Atlas\n\nOne.\nTwo.\n")
    shown = httpx.get(f"{url}/claim/{id}").text
    assert "<mark>Priya Nair has taken over as lead of Atlas.</mark>" in shown and "raw/june.md#L9" in shown


def test_search_puts_pages_first_marks_words_and_names_loose_matches(url, wiki, embedding):
    found = httpx.get(f"{url}/search?q=atlas+budget", timeout=120).text
    assert "<mark>budget</mark>" in found.lower()
    assert get(url, "search", q="atlas").partition("Search ")[2].startswith("Project Atlas page")
    assert "Nothing found with these words. Loose matches" in get(url, "search", q="zeppelin")
    assert get(url, "suggest", q="zeppelin") == "Nothing found with these words."


def test_the_top_of_an_answer_and_every_other_page_come_while_the_model_works(url, monkeypatch):
    from wikimem._stages.builtin.quoting import BuiltinAnswerer

    may_answer, answer = threading.Event(), BuiltinAnswerer.answer
    monkeypatch.setattr(BuiltinAnswerer, "answer", lambda *args: may_answer.wait(120) and answer(*args))
    with httpx.stream("GET", f"{url}/ask?q=Who leads Atlas?", timeout=100) as response:
        parts = response.iter_text()
        assert any("Writing an answer from" in part for part in parts)
        assert "Priya" in get(url, "search", q="lead") and "Atlas" in get(url, "graph")
        may_answer.set()
        assert "Priya" in "".join(parts)


def test_a_follow_up_brings_the_earlier_question_to_the_model(url, monkeypatch):
    from wikimem._stages.builtin.quoting import BuiltinAnswerer

    asked, answer = [], BuiltinAnswerer.answer
    monkeypatch.setattr(BuiltinAnswerer, "answer", lambda *args: asked.append(args[1]) or answer(*args))
    id = re.search(r'name="after" value="([^"]+)"', httpx.get(f"{url}/ask?q=Who leads Atlas?").text)[1]
    assert "Who leads Atlas?" in get(url, "ask", q="And its budget?", after=id)
    [(question, said)] = asked[1].history
    assert question == "Who leads Atlas?" and "Priya" in said
    assert "no longer kept" in get(url, "ask", q="And its budget?", after="lost")


def test_a_model_that_is_down_is_named_in_the_answers_place(url, wiki, model):
    model.server.shutdown()
    model.server.server_close()
    assert "Ollama does not answer" in get(url, "ask", q="Who leads Atlas?")


def test_uploads_keep_their_names_apart_and_bad_ones_are_explained(url, wiki):
    def upload(name, data, **form):
        token = re.search(r'name="token" value="([^"]+)"', httpx.get(f"{url}/upload").text)[1]
        return httpx.post(f"{url}/upload", data={"token": token} | form, files={"file": (name, data)}, timeout=120)

    upload("../../notes.md", b"The kiln fires at 1200 C.")
    upload("notes.md", b"The pump runs at night.")
    assert sorted(file.name for file in wiki.root.glob("raw/uploads/*")) == ["notes-2.md", "notes.md"]
    assert "cannot be read" in text_of(upload("tool.exe", b"MZ"))
    assert upload("late.md", b"Hello.", token="old").status_code == 403
    assert httpx.post(f"{url}/note", content=iter([b"text=", b"x" * 200_000]), headers=FORM).status_code == 413


def test_the_graph_of_a_large_wiki_shows_its_heaviest_pages(url, wiki):
    for n in range(1000):
        wiki.write(f"wiki/notes/n{n}.md", f"[[n{n // 10}]]\n")
    named = set(re.findall(r'data-page="wiki/\w+/([^"]+)\.md"', httpx.get(f"{url}/graph", timeout=120).text))
    assert len(named) == 60 and "n1" in named and "n999" not in named
