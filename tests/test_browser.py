"""The viewer in a real browser, at the widths of a desk and of a phone."""

import shutil

import pytest
from playwright.sync_api import expect

SCREENS = {
    "desk": {"viewport": {"width": 1200, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 750}, "has_touch": True, "is_mobile": True},
}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no Chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture(params=SCREENS)
def tab(request, browser, url):
    page, problems = browser.new_page(**SCREENS[request.param]), []
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("request", lambda r: problems.append(r.url) if "pixel" in r.url or not r.url.startswith(url) else None)
    page.goto(url)
    yield page
    page.close()
    assert problems == []


def open_quote(tab, words):
    tab.locator("li.claim", has_text=words).locator(".cite").first.click()
    return tab.locator(".quotes:popover-open")


def test_a_citation_opens_its_quote_which_leads_to_the_source(tab):
    tab.get_by_role("link", name="Project Atlas").first.click()
    expect(tab.locator("aside")).to_contain_text("Mine")
    expect(tab.locator("li.claim.disputed .tag")).to_have_text(["disputed", "disputed"])
    quote = open_quote(tab, "Priya Nair")
    expect(quote.locator("blockquote")).to_have_text("Priya Nair has taken over as lead of Atlas.")
    quote.get_by_role("link", name="All its evidence").click()
    expect(tab.locator("mark")).to_have_text("Priya Nair has taken over as lead of Atlas.")
    tab.click("figcaption a")
    expect(tab.locator(":target")).to_contain_text("Priya Nair has taken over")


def test_a_quote_shows_on_hover_and_with_no_script_on_a_click(browser, url, atlas):
    for has_script in (True, False):
        tab = browser.new_page(java_script_enabled=has_script)
        tab.goto(f"{url}/page/{atlas}")
        cite = tab.locator(".cite").first
        cite.hover() if has_script else cite.click()
        expect(tab.locator(".quotes blockquote").first).to_be_visible()
        tab.mouse.move(1, 1) if has_script else tab.keyboard.press("Escape")
        expect(tab.locator(".quotes blockquote").first).to_be_hidden()
        tab.close()


def test_the_contents_and_a_link_within_the_page_jump(tab, url, wiki):
    wiki.write("wiki/notes/long.md", "# Long\n\n[below](#part-two)\n\n## Part one\n\nText.\n\n## Part two\n\nMore.\n")
    tab.goto(f"{url}/page/wiki/notes/long.md")
    tab.get_by_role("link", name="below").click()
    expect(tab.locator(":target")).to_have_text("Part two")
    if (folded := tab.locator("details.contents summary")).is_visible():
        folded.click()
    tab.get_by_role("link", name="Part one").click()
    expect(tab.locator(":target")).to_have_text("Part one")


def test_the_date_control_shows_the_article_and_the_statuses_of_that_day(tab, url, atlas):
    tab.goto(f"{url}/page/{atlas}")
    tab.fill("[type=date]", "2026-03-01")
    tab.get_by_role("button", name="Show").click()
    tab.wait_for_url("**as_of=2026-03-01")
    assert "Maria Chen" in tab.inner_text("article") and "Priya" not in tab.inner_text("article")
    assert tab.locator("article h2").count() > 0 and tab.locator("li.superseded").count() == 0
    tab.click("text=Timeline")
    expect(tab.locator("li.held", has_text="Maria Chen")).not_to_contain_text("superseded")
    expect(tab.locator("li.later", has_text="Priya")).to_contain_text("later")


def test_search_as_you_type_by_keyboard_and_enter_does_what_is_highlighted(tab, url, atlas):
    tab.locator("[name=q]").press_sequentially("expo")
    expect(tab.locator(".suggestions mark").first).to_have_text("Exports")
    tab.fill("[name=q]", "atl")
    expect(tab.locator(".suggestions li").first).to_contain_text("Project Atlas page")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    tab.wait_for_url(f"{url}/page/{atlas}")
    tab.fill("[name=q]", "Who leads Atlas?")
    assert tab.inner_text(".find .primary") == "Search"
    tab.keyboard.press("Enter")
    expect(tab.locator(".results li").first).to_contain_text("Priya Nair")


def test_ask_follow_up_and_save(tab, wiki):
    tab.fill("[name=q]", "Who leads Atlas?")
    tab.get_by_role("button", name="Ask").click()
    expect(tab.locator(".answer")).to_contain_text("Priya Nair")
    expect(tab.locator(".step").last).to_be_hidden()
    tab.click(".answer .cite")
    expect(tab.locator(".quotes:popover-open")).to_contain_text("has taken over")
    tab.keyboard.press("Escape")
    tab.get_by_label("A follow-up question").fill("When do the exports of Atlas run?")
    tab.keyboard.press("Enter")
    expect(tab.locator(".earlier")).to_contain_text("Priya Nair")
    tab.get_by_role("button", name="Save as a page").click()
    expect(tab.locator("article")).to_contain_text("every night")
    assert wiki.git("log", "-1", "--format=%an %s").startswith("Pat Doe Save an answer")


@pytest.mark.parametrize(("button", "status"), [("Keep this", "current"), ("Reject", "rejected")])
def test_each_value_of_a_dispute_has_its_own_buttons(tab, wiki, button, status):
    tab.click("header nav >> text=Review")
    second = tab.locator(".sides > div").nth(1)
    value = second.locator("strong").inner_text()
    second.get_by_role("button", name=button).dblclick()
    expect(tab.locator(".empty")).to_have_text("Nothing to review.")
    expect(tab.get_by_role("status")).to_contain_text("Done")
    assert wiki.claim(value).status == status


def test_a_fix_where_the_fact_stands_is_a_commit_of_the_person_and_can_be_undone(tab, url, wiki, atlas):
    tab.goto(f"{url}/page/{atlas}")
    open_quote(tab, "Priya Nair").get_by_label("What it should say").fill("Sam Okafor")
    tab.get_by_role("button", name="Fix").click()
    expect(tab.locator("li.claim.current", has_text="Sam Okafor")).to_contain_text("corrected by Pat Doe")
    assert wiki.claim("Sam Okafor").status == "current" and wiki.git("log", "-1", "--format=%an") == "Pat Doe"
    tab.get_by_role("button", name="Undo").click()
    expect(tab.get_by_role("status")).to_contain_text("Done: Undo")
    assert wiki.claim("Priya").status == "current" and "Sam Okafor" not in wiki.values()


def test_a_dropped_file_is_compiled_with_its_steps_shown(tab, wiki):
    tab.get_by_role("link", name="Add a file").click()
    text = "---\ndate: 2026-09-01\n---\n# Project Atlas\n\nSam Okafor has taken over as lead of Atlas.\n"
    script = "text => { const d = new DataTransfer(); d.items.add(new File([text], 'news.md')); return d; }"
    tab.wait_for_load_state()
    tab.dispatch_event(".drop", "drop", {"dataTransfer": tab.evaluate_handle(script, text)})
    expect(tab.locator(".outcome")).to_contain_text("Lead: Priya Nair → Sam Okafor")
    assert any("news.md" in step for step in tab.locator(".step").all_text_contents())
    assert wiki.git("log", "-1", "--format=%an %s") == "Pat Doe Ingest raw/uploads/news.md"
    tab.get_by_role("button", name="Undo").click()
    expect(tab.get_by_role("status")).to_contain_text("Done: Undo")
    assert wiki.claim("Priya").status == "current"


def test_an_edit_in_the_file_shows_before_it_is_taken_in(tab, url, wiki, atlas):
    wiki.edit(atlas, "Priya Nair", "Sam Okafor")
    wiki.edit(atlas, "\n# Project Atlas", "\n# Atlas 2")
    tab.goto(f"{url}/page/{atlas}")
    assert tab.inner_text("h1") == "Atlas 2" and "corrected by" in tab.inner_text("li.claim.current:has-text('Sam')")
    assert "**" not in open_quote(tab, "Sam Okafor").inner_text()


def test_every_name_in_the_graph_can_be_tapped_and_reached_by_keyboard(tab, url, wiki):
    for n in range(40):
        wiki.write(f"wiki/notes/n{n}.md", f"# A rather long name, number {n}\n\n[[n{n // 4}]] [[Atlas]]\n")
    tab.goto(f"{url}/graph")
    nodes = tab.locator(".node:visible")
    is_on_top = """node => { node.scrollIntoView({block: "center"}); const at = node.getBoundingClientRect();
        return at.height >= 44 && node.contains(document.elementFromPoint(at.x + at.width / 2, at.y + at.height / 2)); }"""
    assert nodes.count() == 42 and all(node.evaluate(is_on_top) and node.inner_text() for node in nodes.all())
    nodes.first.focus()
    tab.keyboard.press("Tab")
    assert tab.locator("path.near").count() > 0
    name = nodes.nth(1).inner_text()
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text(name)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_passes_axe_and_shows_markup_as_text(tab, url, wiki, atlas, scheme):
    from axe_playwright_python.sync_playwright import Axe

    tab.emulate_media(color_scheme=scheme)
    marked = [f"page/{atlas}", "page/wiki/notes/mine.md", "source/raw/markup.md", f"claim/{wiki.claim('banner').id}"]
    marked += [f"timeline/{atlas}", "search?q=banner", f"diff/{wiki.git('rev-parse', 'HEAD~1')}", "changes"]
    for view in ["", "graph", "review", "upload", "ask?q=<b>Who leads Atlas", "?type=project", *marked]:
        assert tab.goto(f"{url}/{view}").status == 200
        assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"], view
        assert tab.locator("body script, img, b, a[href^=javascript]").count() == 0
        assert view not in marked or "alert(1)" in tab.inner_text("main"), view
        if view == marked[0]:
            open_quote(tab, "Priya Nair")
        found = Axe().run(tab, options={"preload": False}).response["violations"]
        serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        assert serious == [], view
    assert (tab.evaluate("getComputedStyle(document.body).backgroundColor") > "rgb(24") == (scheme == "light")


def test_the_static_site_is_searched_from_disk(browser, wiki, atlas, tmp_path):
    wiki.export("html", tmp_path / "site")
    tab = browser.new_page()
    tab.goto((tmp_path / "site" / "page" / f"{atlas}.html").as_uri())
    tab.locator("[name=q]").press_sequentially("atl")
    expect(tab.locator(".suggestions li").first).to_contain_text("Project Atlas page")
    tab.fill("[name=q]", "priya")
    tab.keyboard.press("Enter")
    expect(tab.locator(".results mark").first).to_have_text("Priya")
    tab.locator(".results li", has_text="claim").get_by_role("link").click()
    expect(tab.locator("mark")).to_contain_text("has taken over")
    tab.close()
