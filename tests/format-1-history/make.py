"""Has the last release of format 1 write the wiki that tests/test_migration.py migrates.

    mkdir ../released && git archive 0501e46 src | tar -x -C ../released
    python tests/format-1-history/make.py ../released/src

It writes wiki.export, for `git fast-import`, and seen.jsonl, which is what that release said of the wiki.
The branch `clone` holds what a clone that was not upgraded went on to commit.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
ATLAS, GATEWAY = "wiki/projects/project-atlas.md", "wiki/systems/gateway.md"
KNOWN_AT = ("2026-07-01", "2026-07-02", "2026-07-03", "2026-07-04", "2026-07-05")
# The test makes these edits again, and leaves them uncommitted as they are here.
PENDING = (
    (ATLAS, "**Budget:** 240,000 euros", "**Budget:** 250,000 euros"),
    (GATEWAY, "# Gateway\n", "# Gateway\n\nAsk Noor before you restart it.\n"),
)


def git(*args: str) -> bytes:
    return subprocess.run(["git", *args], check=True, capture_output=True).stdout


def released(*args: str) -> str:
    command = [sys.executable, "-m", "wikimem", *args]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def on(day: str) -> None:
    os.environ.update(dict.fromkeys(("WIKIMEM_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z"))


def note(name: str, date: str, title: str, text: str, *options: str) -> None:
    Path(f"raw/{name}.md").write_text(f"---\ndate: {date}\n---\n# {title}\n\n{text}\n", "utf-8")
    released("ingest", f"raw/{name}.md", *options)


def edit(path: str, old: str, new: str) -> None:
    text = Path(path).read_text("utf-8")
    assert old in text, (path, old)
    Path(path).write_text(text.replace(old, new, 1), "utf-8")


def bullet(path: str, words: str) -> str:
    lines = Path(path).read_text("utf-8").splitlines(keepends=True)
    return next(line for line in lines if line.startswith("- ") and words in line)


def commit(message: str) -> None:
    git("add", "-A")
    git("commit", "-qm", message)


def claims(*options: str) -> list[dict]:
    return json.loads(released("claims", "--all", "--json", *options))["claims"]


def review() -> list[dict]:
    return json.loads(released("review", "--json"))["items"]


def sources() -> None:
    on("2026-07-01")
    released("init", "--model", "builtin")
    edit("wikimem.toml", '"Xenova/all-MiniLM-L6-v2"', '"none"')
    commit("Search by keyword")
    note(
        "january", "2026-01-12", "Project Atlas",
        "Maria Chen leads Project Atlas. The budget is 240,000 euros.\n\nThe launch is planned for 1 September 2026.\n\n"
        "Atlas pays suppliers through the Gateway. The team meets in the boathouse. Invoices are kept on paper.\n\n"
        "- [ ] Ask the bank for a test account",
    )  # fmt: skip
    note("gateway", "2026-02-01", "Gateway", "The Gateway listens on port 8080. The Gateway is owned by Noor Haddad.")
    note("tank", "2026-02-02", "Tank", "The Tank holds 500 litres. The Tank is cleaned with `vinegar` & <salt>.")
    note("beacon", "2026-02-03", "Project Beacon", "Omar Said leads Project Beacon. The budget is 90,000 euros.")
    record = "## Status\n\n{}\n\n## Decision\n\nWe will keep the payments in {}."
    note("0001-use-mysql", "2026-02-04", "1. Use MySQL", record.format("Accepted", "MySQL"))
    Path("raw/ports.json").write_text('{"name": "Relay", "port": 7000, "region": "Ireland"}\n')
    released("ingest", "raw/ports.json", "--date", "2026-02-05")

    on("2026-07-02")
    note(
        "june", "2026-06-09", "Project Atlas",
        "Priya Nair has taken over as lead of Atlas. The budget is still 240,000 euros.\n\nExports run every night.\n\n"
        "- [x] Ask the bank for a test account",
    )  # fmt: skip
    note("gateway-audit", "2026-02-01", "Gateway", "The Gateway listens on port 9090.")
    note("beacon-memo", "2026-02-03", "Project Beacon", "The budget is 95,000 euros.")
    note("rumour", "2026-06-20", "Project Atlas", "Victor Hale has taken over as lead of Atlas.")
    status = "Accepted\n\nSupersedes [1. Use MySQL](0001-use-mysql.md)"
    note("0002-use-postgres", "2026-05-04", "2. Use Postgres", record.format(status, "Postgres"))
    note(
        "medical", "2026-06-10", "Project Atlas",
        "Atlas is delayed by the zygomatic surgery of its tester. The launch has moved to 17 October 2026.",
    )  # fmt: skip
    note("clinic", "2026-06-11", "Quillon Clinic", "Quillon Clinic treats xerostomia. Quillon Clinic has 14 beds.")
    note("tank", "2026-02-02", "Tank", "The Tank holds 650 litres. The Tank is cleaned with `vinegar` & <salt>.")
    released("remember", "The Kiln is fired on Mondays.", "--date", "2026-03-01")
    for date, text in (("2026-03-01", "I live in Lisbon. I like marzipan."), ("2026-05-01", "I moved to Porto.")):
        released("remember", text, "--date", date, "--scope", "user/alice")


def decisions() -> None:
    on("2026-07-03")
    released("retract", "raw/rumour.md")
    dispute = next(item for item in review() if item["claims"][0]["value"] == "95,000 euros")
    released("review", "accept", dispute["id"])
    released("ask", "Who leads Atlas?", "--save")
    note("mistake", "2026-06-25", "Project Beacon", "Ida Berg has taken over as lead of Beacon.")
    released("undo")


def hand_edits() -> None:
    on("2026-07-04")
    edit(GATEWAY, "** Noor Haddad", "** Noor Haddad-Lind")
    edit(ATLAS, bullet(ATLAS, "boathouse"), "")
    edit(ATLAS, "- Invoices are kept on paper.", "- ~~Invoices are kept on paper.~~")
    line = bullet(ATLAS, "Exports run")
    edit(ATLAS, line, f"{line}  - except on bank holidays\n- My own bullet, with a [[wikilink]].\n")
    edit(ATLAS, "# Project Atlas\n", "# Project Atlas\n\nA paragraph  of *mine*,\nover two lines.[^mine]\n")
    edit(ATLAS, "\n<!-- wikimem ", "\n[^mine]: A footnote of mine.\n\n<!-- wikimem ")
    edit(ATLAS, "type: project\n", "type: project\n# a comment\nreviewer:   'Pat'\ntags: [money, 2026]\n")
    beacon = "wiki/projects/project-beacon.md"
    edit(beacon, "type: project\n", "type: project\npinned: true\n")
    git("mv", "wiki/concepts/tank.md", "wiki/concepts/water-tank.md")
    Path("wiki/concepts/glossary.md").write_text("# Glossary\n\nA *remittance* is a payment.\n")
    commit("Tidy the pages")
    released("consolidate")

    on("2026-07-05")
    note("beacon-july", "2026-07-01", "Project Beacon", "Lena Fox has taken over as lead of Beacon.")
    note(
        "july",
        "2026-07-02",
        "Project Atlas",
        "Tomas Rey has taken over as lead of Atlas.\n\nAudits run yearly.",
        "--review",
    )
    note("harbour", "2026-07-03", "Harbour", "The Harbour has 12 berths. The Harbour closes at dusk.", "--review")


def observed() -> dict[str, list[dict]]:
    on("2026-12-01")
    seen = {"now": claims(), "scope": claims("--scope", "user/alice"), "as_of": claims("--as-of", "2026-04-01")}
    seen |= {day: claims("--known-at", day) for day in KNOWN_AT}
    seen["review"] = [{"id": item["id"], "kind": item["kind"]} for item in review()]
    for path, old, new in PENDING:
        edit(path, old, new)
    seen |= {"edits": [{"path": path, "old": old, "new": new} for path, old, new in PENDING], "edited": claims()}
    git("checkout", "-q", "--", ".")

    git("checkout", "-qb", "accepted")
    for item in seen["review"]:
        if item["id"].startswith("wikimem/"):
            tip = git("rev-parse", item["id"]).decode().strip()
            released("review", "accept", item["id"])
            git("branch", "-f", item["id"], tip)
    seen["accepted"] = claims()

    git("checkout", "-qb", "clone", "main")
    git("branch", "-D", "accepted")
    on("2026-08-01")
    edit(ATLAS, bullet(ATLAS, "pays suppliers"), "")
    edit(ATLAS, "## History\n", "## Risks\n\nThe bank may be late.\n\n## History\n")
    edit("wiki/projects/project-beacon.md", "** Omar Said", "** Omar Sayid")
    commit("Edit in the clone")
    note("august", "2026-08-01", "Project Atlas", "The budget was raised to 300,000 euros. Refunds take a week.")
    note("mill", "2026-08-01", "Mill", "The Mill grinds rye. The Mill has 3 stones.")
    on("2026-12-01")
    return seen | {"clone": claims()}


def main(source: str) -> None:
    here = HERE.resolve()
    for name in [name for name in os.environ if name.startswith(("GIT_", "WIKIMEM_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        config, root = Path(folder, "config"), Path(folder, "wiki")
        config.write_text("[user]\nname = Pat Doe\nemail = pat@example.org\n[init]\ndefaultBranch = main\n")
        os.environ.update(
            PYTHONPATH=str(Path(source).resolve()), GIT_CONFIG_GLOBAL=str(config), GIT_CONFIG_NOSYSTEM="1", TZ="UTC"
        )
        root.mkdir()
        os.chdir(root)
        sources()
        assert "format = 1" in Path("wikimem.toml").read_text(), f"{source} does not write format 1"
        decisions()
        hand_edits()
        lines = (json.dumps([view, row]) + "\n" for view, rows in observed().items() for row in rows)
        (here / "seen.jsonl").write_text("".join(lines))
        (here / "wiki.export").write_bytes(git("fast-export", "--branches"))
        os.chdir(here)


if __name__ == "__main__":
    main(sys.argv[1])
