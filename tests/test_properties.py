"""Seeded property tests."""

import contextlib
import json
import random
import shutil

import pytest
from conftest import ROOT, Bench
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wikimem._core.errors import InvalidFile
from wikimem._core.markup import escape, printable, visible
from wikimem._core.schema import parse_schema, preset_text
from wikimem._core.values import Evidence, Source
from wikimem._sources import read_document
from wikimem._store.pages.editor import Editor
from wikimem._store.pages.ledger import Ledger, Row, read_ledger, write_ledger
from wikimem._store.pages.parsing import parse_page

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
SENTENCES = [
    *(f"{name} leads Project Atlas." for name in ("Ann Lee", "Bo Ek", "Ida Roy")),
    *(f"Atlas retries {n} times." for n in (3, 5)),
    "Ida Roy has taken over as lead of Atlas from Ann Lee.",
    "Bo Ek might take over as lead of Atlas.",
    "Atlas supports Linux.",
    "Atlas no longer supports Linux.",
    "Kim Sato lives in Leeds.",
    "Kim Sato moved to York.",
]
PIECES = [
    "---\n",
    "a: b\n",
    "a: [\n",
    "# T\n",
    "## History\n",
    "- ",
    "\n",
    "\r\n",
    "```\n",
    "    ",
    "x",
    "\ufeff",
    "|",
    "`",
    "> ",
    "===\n",
    "A: I am. ",
    ":\n",
    "[^s]: x <!-- source -->\n",
    ' <a id="k" data-sum="s"></a>',
    "<!-- wikimem -->\n",
    " <!-- opening from=k -->\n",
]
markdown = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30).map("".join)


def notes(seed):
    pick = random.Random(seed)
    return [
        (f"n{n}", f"2026-0{pick.randint(1, 4)}-01", f"{' '.join(pick.sample(SENTENCES, 2))}\n\n<!-- {n} -->")
        for n in range(6)
    ]


def beliefs(wiki):
    """Confidence is taken on a day before any decay, whose rate goes by the type that a page got when it was made."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WIKIMEM_NOW", "2026-01-01")
        claims = wiki.claims(all=True)
    return sorted(
        (
            c.subject,
            c.text,
            c.status,
            c.valid_from,
            c.valid_to or "",
            c.confidence,
            sorted(e.source for e in c.evidence),
        )
        for c in claims
    )


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_ingestion_gives_the_same_beliefs(wiki, template, tmp_path, seed):
    with Bench.open(shutil.copytree(template, tmp_path / "other")) as other:
        for note, shuffled in zip(notes(seed), random.Random(seed).sample(notes(seed), 6), strict=True):
            wiki.note(*note)
            other.note(*shuffled)
        assert beliefs(wiki) == beliefs(other) != []


@pytest.mark.parametrize("seed", range(6, 12))
def test_ingest_then_retract_restores_the_beliefs_and_writing_again_changes_no_byte(wiki, seed):
    *others, last = notes(seed)
    for note in others:
        wiki.note(*note)
    before = beliefs(wiki)
    wiki.note(*last)
    wiki.retract(f"{last[0]}.md")
    assert beliefs(wiki) == before
    pages = {path: wiki.read(path) for path in wiki.pages()}
    wiki.ingest(recompile=True)
    assert {path: wiki.read(path) for path in wiki.pages()} == pages


@seeded
@given(markdown)
def test_parsing_and_writing_a_page_changes_no_byte(text):
    try:
        page = parse_page("wiki/a.md", text)
    except InvalidFile as error:
        assert 1 <= error.line <= text.count("\n") + 2
    else:
        assert page.text == page.front + Editor(page).text() == text


@seeded
@given(
    st.text(alphabet='ab \\`*_[]()<>!#$%^~=&;-+.1|"', min_size=1).map(lambda text: " ".join(text.split())).filter(bool)
)
def test_any_text_survives_a_page(text):
    assert visible(escape(text)) == printable(text)
    e = Evidence("k" * 8, "k" * 8, "s", "v", 1, 1, text, "2026-01-01", recorded="2026-01-01", text=text, value=text)
    ledger = Ledger(Source("s", "raw/a b.md", text, version="v"), {e.key: Row("a.md", e)})
    assert read_ledger("wiki/.ledger/sources/s.jsonl", write_ledger(ledger)) == ledger


@seeded
@given(markdown, st.sampled_from(["a.md", "a.txt", "a.rst"]))
def test_every_quote_is_at_its_lines(text, name):
    with contextlib.suppress(InvalidFile):
        document = read_document(text.replace("\r", "").replace("\0", ""), name)
        for quote, at in [(s.quote, s) for s in document.statements] + [(p.text, p) for p in document.passages]:
            assert quote in " ".join(" ".join(document.lines[at.start_line - 1 : at.end_line]).split())


@seeded
@given(st.integers(0, len(preset_text("team"))), st.integers(0, 40), st.text(alphabet="|X?. a\n-,(", max_size=6))
def test_any_schema_gives_rules_or_a_located_error(start, length, insertion):
    text = preset_text("team")
    try:
        assert parse_schema(text[:start] + insertion + text[start + length :]).types
    except InvalidFile as error:
        assert error.hint and 1 <= error.line <= text.count("\n") + 7


def test_looking_only_at_candidates_gives_the_beliefs_that_comparing_every_pair_does(template, tmp_path, monkeypatch):
    files = sorted(ROOT.glob("benchmarks/*pairs.jsonl"))
    pairs, results = [json.loads(line) for file in files for line in file.read_text().splitlines()], []
    for few in (0, 10**6):
        monkeypatch.setattr("wikimem._stages.builtin.judge._FEW", few)
        with Bench.open(shutil.copytree(template, tmp_path / str(few))) as wiki:
            for month, side in enumerate(("earlier", "later"), 1):
                for start in range(0, len(pairs), 20):
                    said = (pair[side].replace(pair["subject"], "Atlas") for pair in pairs[start : start + 20])
                    wiki.note(f"{side}{start}", f"2026-0{month}-{start // 20 + 1:02}", "\n\n".join(said))
            results.append((wiki.claims(all=True), wiki.review()))
            assert len(wiki.values("superseded")) > 15
    assert results[0] == results[1]
