def rules(wiki, severity=None):
    return {f.rule for f in wiki.lint().findings if severity in (None, f.severity)}


def test_a_sound_wiki_and_valid_links_give_no_error(wiki, atlas):
    wiki.write("wiki/img/plan.png", b"x")
    wiki.write("wiki/Kiln.md", "---\naliases: [Furnace]\n---\n")
    links = "[[kiln\\|oven]] [[kiln#Care]] ![[plan.png]] [[Furnace]] [[Project Atlas]] [[#Top]] `[[ -f x ]]`"
    wiki.write(
        "wiki/a/My note.md",
        f"{links}\n[a](../Kiln.md#x) [b](/Kiln.md) [c](My%20note.md) [d](https://example.org)\n```\n[[x]]\n```\n",
    )
    assert rules(wiki, "error") == set() and wiki.cli("lint").returncode == 0


def test_errors_have_file_and_line_exit_1_and_annotate_in_ci(wiki, atlas, monkeypatch):
    wiki.write("wiki/a,b.md", "Text.\n\n[[Nowhere]] and [x](gone.md)\n")
    result = wiki.cli("lint")
    assert result.returncode == 1 and "wiki/a,b.md:3: error: Nowhere does not exist." in result.stdout
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert "::error file=wiki/a%2Cb.md,line=3,title=broken-link::wiki/gone.md" in wiki.cli("lint").stdout


def test_changed_sources_missing_quotes_and_schema_violations_are_errors(wiki, atlas):
    wiki.edit("raw/june.md", "every night", "weekly")
    wiki.edit(atlas, "type: project", "type: projekt")
    wiki.write("wiki/b.md", "---\ntitle: Ovens: a guide\n---\n")
    assert rules(wiki, "error") == {"changed-source", "missing-quote", "schema", "unreadable"}
    quote = next(finding for finding in wiki.lint().findings if finding.rule == "missing-quote")
    assert "Exports run every night." in wiki.read(atlas).splitlines()[quote.line - 1]


def test_what_only_deserves_a_look_is_a_warning(wiki):
    for name in ("Rotating keys", "Key rotation", "Boiler"):
        wiki.fact("Ann Lee", "2020-01-01", subject=name)
    wiki.fact("Bo Ek", "2020-01-01", subject="Boiler")
    wiki.remember("Thanks a lot!")
    assert (
        rules(wiki)
        == rules(wiki, "warning")
        == {"duplicate", "orphan", "no-page", "stale", "dispute", "little-compiled"}
    )


def test_fix_mends_our_lines_and_leaves_a_persons(wiki, atlas):
    wiki.note("b", "2026-11-01", "Borealis depends on Project Atlas.", title="Borealis")
    wiki.write("wiki/mine.md", "[[Nowhere]]\n")
    (wiki.root / atlas).unlink()
    errors = [(f.file, f.fixed) for f in wiki.lint(fix=True).findings if f.severity == "error"]
    assert ("wiki/concepts/borealis.md", True) in errors and [file for file, fixed in errors if not fixed] == [
        "wiki/mine.md"
    ]
    assert wiki.read("wiki/mine.md") == "[[Nowhere]]\n" and "project-atlas" not in wiki.read("wiki/index.md")
