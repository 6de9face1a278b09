"""Which page a claim reaches."""

import re

import pytest


def test_three_notes_out_of_order_make_one_page(wiki):
    wiki.note("march", "2026-03-03", "The Atlas launch has moved to 15 October 2026.", title="Atlas steering meeting")
    wiki.note(
        "june", "2026-06-09", "Priya Nair now leads Atlas. The launch slipped to 15 November 2026.", title="June update"
    )
    wiki.note(
        "january", "2026-01-12", "Maria Chen leads Project Atlas. It launches on 1 September 2026.", title="Kickoff"
    )
    [page] = wiki.pages()
    assert wiki.values() == ["15 November 2026", "Priya Nair"]
    assert all(old in wiki.read(page).partition("## History")[2] for old in ("Maria Chen", "1 September", "15 October"))
    assert "15 November 2026" in wiki.ask("When does Project Atlas launch?").answer


def test_pronouns_short_names_and_a_chats_i_reach_the_right_page(wiki):
    wiki.note("a", "2026-01-01", "Priya Nair leads Project Atlas. She lives in Leeds. It has a budget of 5 euros.")
    wiki.note(
        "b", "2026-02-01", "Priya: I moved to York.\n\nBo: I work at Acme.\n\nassistant: I live in Rome.", title="Chat"
    )
    facts = {(claim.subject, claim.attribute, claim.value) for claim in wiki.claims() if claim.attribute}
    assert not any("Rome" in claim.text for claim in wiki.claims())
    assert facts == {
        ("Project Atlas", "lead", "Priya Nair"), ("Project Atlas", "budget", "5 euros"),
        ("Priya Nair", "location", "York"), ("Bo", "employer", "Acme"),
    }  # fmt: skip


def test_a_name_gets_a_page_on_its_second_mention_and_is_then_linked(wiki, atlas):
    wiki.note("a", "2026-07-01", "The launch is on 3 May 2027. Priya Nair lives in Leeds.")
    assert wiki.pages() == [atlas] and wiki.claim("Leeds").page.startswith("wiki/sources/")
    id = wiki.claim("Leeds").id
    wiki.note("b", "2026-08-01", "The budget is 9 euros. Priya Nair works at Acme.")
    assert (wiki.claim("Leeds").id, wiki.claim("Leeds").page) == (id, "wiki/people/priya-nair.md")
    assert "**Lead:** [Priya Nair](../people/priya-nair.md)" in wiki.read(atlas)


@pytest.mark.parametrize(
    ("names", "pages"),
    [
        (["Heat Pump", "heat-pump", "the heat pumps"], 1),
        (["Key rotation", "Rotation of keys"], 1),
        (["Billing", "Billing service", "Billing team"], 2),
        (["Boiler 1", "Boiler 2", "Draft budget", "Final budget"], 4),
        (["水車", "風車", "C++", "C#", "C", "CON", "index", "../x", "???"], 9),
    ],
)
def test_one_subject_one_page(wiki, names, pages):
    for n, name in enumerate(names):
        wiki.fact(f"Tool{n}", "2026-01-01", subject=name, attribute="uses")
    assert len({path.casefold() for path in wiki.pages()}) == pages == len({claim.page for claim in wiki.claims()})
    assert not any(re.search(r'[<>:"|?*#]|/(con|index)\.md', path, re.I) for path in wiki.pages())


def test_a_persons_page_is_never_rewritten_or_doubled_until_they_invite_it(wiki, model):
    wiki.write("wiki/Heat Pump.md", "Mine.\n")
    model.pages = {"heat-pump": ("heat-pump", "system")}
    model.will_judge("5 euros", "9 euros")
    wiki.note("a", "2026-01-01", "The heat-pump costs 5 euros.", title="")
    wiki.note("b", "2026-02-01", "The heat-pump costs 9 euros.", title="")
    assert wiki.pages() == [] and wiki.read("wiki/Heat Pump.md") == "Mine.\n"
    assert wiki.values() == ["The heat-pump costs 9 euros."]
    wiki.write("wiki/Heat Pump.md", "Mine.\n\n<!-- wikimem -->\n")
    wiki.ingest()
    assert {claim.page for claim in wiki.claims(all=True)} == {"wiki/Heat Pump.md"}


def test_merge_joins_claims_and_keeps_links_and_names_working(wiki, atlas):
    wiki.fact("Ola Berg", "2026-09-01", subject="Supplier payments")
    wiki.note("b", "2026-01-01", "Borealis depends on Supplier payments.", title="Borealis")
    old = wiki.claim("Ola").page
    wiki.write(old, wiki.read(old) + "\nMy remark.\n")
    wiki.merge("Supplier payments", "Atlas")
    assert wiki.claim("Ola").page == atlas and wiki.claim("Priya").status == "superseded"
    assert "My remark." in wiki.read(old) and "superseded_by: [project-atlas.md]" in wiki.read(old)
    assert "supersedes: [supplier-payments.md]" in wiki.read(atlas)
    assert "project-atlas.md)" in wiki.read(wiki.claim("Borealis").page)
    wiki.fact("Ida Roy", "2026-10-01", subject="supplier payments")
    assert wiki.claim("Ida").page == atlas


def test_similar_names_only_propose_a_merge_and_a_rejection_sticks(wiki):
    for name in ("Rotating keys", "Key rotation", "Boiler 1", "Boiler 2"):
        wiki.fact("Ann", "2026-01-01", subject=name, attribute="owner")
    [item] = wiki.review()
    assert item.kind == "merge" and len(item.claims) == 2 and len(wiki.pages()) == 4
    wiki.reject(item.id)
    assert wiki.review() == []
    wiki.undo()
    wiki.accept(item.id)
    assert len({claim.page for claim in wiki.claims()}) == 3


def test_a_page_that_is_moved_and_retitled_is_followed(wiki, atlas):
    wiki.note("b", "2026-01-01", "Borealis depends on Project Atlas.", title="Borealis")
    wiki.write("wiki/work/2026/Payments.md", wiki.read(atlas).replace("title: Project Atlas", "title: Payments"))
    (wiki.root / atlas).unlink()
    wiki.note("july", "2026-07-01", "Ola Berg leads Project Atlas.")
    assert wiki.claim("Ola").page == "wiki/work/2026/Payments.md" and not (wiki.root / atlas).exists()
    assert "(../../../raw/june.md)" in wiki.read("wiki/work/2026/Payments.md")
    assert "(../work/2026/Payments.md)" in wiki.read(wiki.claim("Borealis").page)
    assert "Payments.md" in wiki.read("wiki/index.md") and wiki.git("status", "--porcelain") == ""


def test_this_rfc_and_note_are_no_subjects(wiki):
    text = "This RFC defines the wire format. We wrote this RFC for the Mailer. (Note: the port is fixed.)"
    wiki.note("a", "2026-07-01", text, title="Framing draft")
    wiki.note("b", "2026-08-01", "This RFC covers retries. (Note: a retry waits a second.)", title="Retry draft")
    subjects = {claim.subject for claim in wiki.claims()}
    assert len(wiki.claims()) == 5 and not subjects & {"RFC", "Note"}


def test_long_sentences_that_share_one_word_are_not_put_up_for_review(wiki):
    wiki.note("a", "2026-07-01", "Project Atlas writes a file each night to the Ledger archive for outside auditors.")
    wiki.note("b", "2026-08-01", "Project Atlas now opens a file faster on old Android phones with slow storage cards.")
    assert len(wiki.claims()) == 2 and wiki.review() == []


def test_a_link_covers_the_name_and_no_word_after_it(wiki, atlas):
    wiki.note("a", "2026-07-01", "The Mailer is the Atlas of the sales team.", title="Mailer")
    assert "[Atlas](../projects/project-atlas.md) of the" in wiki.read(wiki.claim("sales").page)
