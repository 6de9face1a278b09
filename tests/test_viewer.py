"""The viewer, over HTTP and in a real browser, and the static site."""

import re
import shutil
import threading
from urllib.parse import unquote

import httpx
import pytest

from wikimem import WikimemError
from wikimem._front.viewer import Viewer

MARKUP = 'The banner says <script>alert(1)</script> and <img src="/pixel" onerror="alert(2)"> in full.'


@pytest.fixture
def url(wiki, atlas):
    wiki.note("markup", "2026-02-01", MARKUP)
    wiki.note("rival", "2026-01-12", "The budget is 300,000 euros.")
    wiki.write("wiki/notes/mine.md", f"# Mine\n\n[[Atlas]] ![x](/pixel.png) [y](javascript:alert(3)) {MARKUP}\n")
    with Viewer(wiki, 0) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{viewer.server_port}"
        viewer.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def tab(browser, url):
    page, problems = browser.new_page(), []
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: problems.append(r.url) if "pixel" in r.url or not r.url.startswith(url) else None)
    page.goto(url)
    yield page
    page.close()
    assert problems == []


def test_a_click_on_a_claim_shows_its_quote_highlighted_in_the_source(tab):
    tab.get_by_role("link", name="Project Atlas").first.click()
    assert "Mine" in tab.inner_text("aside") and "Confidence" in tab.inner_text("aside")
    tab.click("li.claim.current >> text=Priya Nair")
    assert tab.inner_text("mark") == "Priya Nair has taken over as lead of Atlas."
    tab.click("figcaption a")
    assert "Priya Nair has taken over" in tab.inner_text(":target")


def test_the_date_control_shows_the_wiki_as_of_that_day(tab, url, atlas):
    tab.goto(f"{url}/page/{atlas}")
    tab.fill("[type=date]", "2026-03-01")
    tab.get_by_role("button", name="Show").click()
    tab.wait_for_url("**as_of=2026-03-01")
    assert "Maria Chen" in tab.inner_text("article") and "Priya" not in tab.inner_text("article")
    assert tab.locator("article h2").count() > 0 and tab.locator("li.superseded").count() == 0
    tab.click("text=Timeline")
    assert "Maria Chen" in "".join(tab.locator("li.held").all_inner_texts()) and "Priya" in tab.inner_text("main")


def test_search_ask_and_review(tab, wiki):
    tab.fill("[name=q]", "Who leads Atlas?")
    tab.get_by_role("button", name="Ask").click()
    assert "Priya Nair" in tab.inner_text(".answer")
    tab.get_by_role("button", name="Search").click()
    assert "Priya Nair" in tab.inner_text(".rows li")
    tab.click("nav >> text=Review")
    item = tab.locator(".item")
    favoured = item.locator("strong").last.inner_text()
    left, right = (quote.bounding_box() for quote in item.locator("blockquote").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    item.get_by_role("button", name="Keep this").last.click()
    assert "Nothing to review" in tab.inner_text(".empty") and wiki.claim(favoured).status == "current"


def test_a_fix_is_a_commit_of_the_person_and_can_be_undone(tab, url, wiki):
    tab.goto(f"{url}/claim/{wiki.claim('Priya').id}")
    tab.fill("[name=text]", "Sam Okafor")
    tab.get_by_role("button", name="Fix").click()
    assert "corrected by Pat Doe" in tab.inner_text("li.claim.current:has-text('Sam Okafor')")
    assert wiki.claim("Sam Okafor").status == "current" and wiki.git("log", "-1", "--format=%an") == "Pat Doe"
    tab.get_by_role("button", name="Undo").click()
    assert "Undo" in tab.inner_text("[role=status]")
    assert wiki.claim("Priya").status == "current" and "Sam Okafor" not in wiki.values()


def post(url, action, **form):
    token = re.search(r'name="token" value="([^"]+)"', httpx.get(f"{url}/page/wiki/notes/mine.md").text)[1]
    return httpx.post(f"{url}/{action}", data=form | {"token": token}, follow_redirects=True)


def test_a_fact_can_be_confirmed_and_rejected(url, wiki):
    before = wiki.claim("Exports")
    assert "Done: Confirm" in post(url, "claim", id=before.id, verdict="confirm").text
    assert wiki.claim("Exports").confidence > before.confidence
    assert "Done: Reject" in post(url, "claim", id=before.id, verdict="reject").text
    assert wiki.claim("Exports").status == "rejected"
    assert "rejected by now" in post(url, "claim", id=before.id, verdict="fix", text="Never.").text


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


def test_an_edit_in_the_file_shows_before_it_is_taken_in(tab, url, wiki, atlas):
    wiki.edit(atlas, "Priya Nair", "Sam Okafor")
    wiki.edit(atlas, "\n# Project Atlas", "\n# Atlas 2")
    tab.goto(f"{url}/page/{atlas}")
    assert tab.inner_text("h1") == "Atlas 2" and "corrected by" in tab.inner_text("li.claim.current:has-text('Sam')")


def test_a_slow_answer_holds_up_no_other_page(url, monkeypatch):
    from wikimem._stages.builtin.quoting import BuiltinAnswerer

    statuses, answer = [], BuiltinAnswerer.answer

    def slow(*args):
        statuses.append(httpx.get(f"{url}/graph", timeout=60).status_code)
        return answer(*args)

    monkeypatch.setattr(BuiltinAnswerer, "answer", slow)
    assert "Priya" in httpx.get(f"{url}/ask?q=Who leads Atlas?", timeout=120).text and statuses == [200]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_a_phone_and_shows_markup_as_text(tab, url, wiki, atlas, scheme):
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.emulate_media(color_scheme=scheme)
    marked = [f"page/{atlas}", "page/wiki/notes/mine.md", "source/raw/markup.md", f"claim/{wiki.claim('banner').id}"]
    marked += [f"timeline/{atlas}", "search?q=banner", f"diff/{wiki.git('rev-parse', 'HEAD~1')}"]
    for view in ["", "graph", f"graph?page={atlas}", "changes", "review", "ask?q=<b>x", *marked]:
        assert tab.goto(f"{url}/{view}").status == 200
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375, view
        assert tab.locator("script, img, b, a[href^=javascript]").count() == 0
        assert view not in marked or "alert(1)" in tab.inner_text("main"), view
    assert (tab.evaluate("getComputedStyle(document.body).backgroundColor") > "rgb(24") == (scheme == "light")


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


def test_the_graph_of_a_large_wiki_shows_its_heaviest_pages(url, wiki):
    for n in range(1000):
        wiki.write(f"wiki/notes/n{n}.md", f"[[n{n // 10}]]\n")
    text = httpx.get(f"{url}/graph", timeout=120).text
    assert text.count("<circle") == 120 and "<title>n1, gravity" in text and "<title>n999," not in text


def test_the_static_site_has_no_dead_link_and_drops_what_has_gone(wiki, atlas, tmp_path):
    site = tmp_path / "site"
    assert wiki.cli("export", "--format", "html", "-o", site).returncode == 0
    for file in site.rglob("*.html"):
        targets = re.findall(r'href="(?!data:)([^"#]+)', file.read_text(encoding="utf-8"))
        assert all((file.parent / unquote(target)).is_file() for target in targets), file
    assert "<mark>Priya Nair has" in (site / f"claim/{wiki.claim('Priya').id}.html").read_text(encoding="utf-8")
    wiki.retract("raw/june.md")
    wiki.export("html", site)
    assert not any("Priya" in file.read_text(encoding="utf-8") for file in site.rglob("*.html"))
    with pytest.raises(WikimemError, match="other files"):
        wiki.export("html", tmp_path)
