"""`watch`."""

import sys
import threading
import time

import pytest

from wikimem import Wiki


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def watch(wiki, monkeypatch):
    monkeypatch.setattr("wikimem._wiki.watching._STILL_SECONDS", 0.3)
    monkeypatch.setattr("wikimem._wiki.watching._FIRST_RETRY_SECONDS", 0.1)
    stop, said, threads = threading.Event(), [], []

    def start(**options):
        given = {"stop": stop, "on_event": said.append, **options}
        threads.append(threading.Thread(target=Wiki.open(wiki.root).watch, kwargs=given))
        threads[0].start()
        eventually(lambda: said)
        return said

    yield start
    alive = threads[0].is_alive()
    stop.set()
    threads[0].join()
    assert alive


@pytest.mark.parametrize("poll", [False, True])
def test_it_ingests_commits_an_edit_once_and_then_rests(wiki, watch, poll):
    said, page = watch(poll=poll), "wiki/projects/project-atlas.md"
    wiki.write("raw/a.md", "# Project Atlas\n\nMaria Chen leads Project Atlas.\n")
    eventually(lambda: len(said) == 2)
    wiki.write("wiki/projects/.tmp", wiki.read(page) + "\nA thought of mine.\n").replace(wiki.root / page)
    eventually(lambda: len(said) == 3)
    time.sleep(1.5)
    assert wiki.git("log", "-2", "--format=%an: %s").split("\n") == [
        f"Pat Doe: Edit {page} by hand",
        "wikimem: Ingest raw/a.md",
    ]
    assert len(said) == 3 and wiki.git("status", "--porcelain") == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only inotify tells that a file is still open")
def test_a_file_is_left_until_it_is_fully_written(wiki, watch):
    said = watch()
    with (wiki.root / "raw" / "a.md").open("w") as stream:
        print("# Project Atlas\n\nThe budget is 24", end="", file=stream, flush=True)
        time.sleep(1.5)
        print("0,000 euros.", file=stream)
    eventually(lambda: len(said) == 2)
    assert [claim.value for claim in wiki.claims(all=True)] == ["240,000 euros"]


def test_it_outlasts_a_model_outage_and_a_bad_file(wiki, model, watch):
    model.intercept, said = lambda *_: 503, watch()
    wiki.write("raw/bad.json", "{oops")
    wiki.write("raw/a.md", "# Project Atlas\n\nMaria Chen leads Project Atlas.\n")
    eventually(lambda: {"waiting:", "failed"} <= {line.split()[0] for line in said})
    model.intercept = lambda *_: None
    eventually(lambda: said[-1].startswith("compiled"))
    assert wiki.values() == ["Maria Chen leads Project Atlas."] and sum("bad.json" in line for line in said) == 1


def test_it_consolidates_on_an_interval_and_covers_scopes(wiki, watch):
    said = watch(consolidate_hours=0.0002)
    wiki.write("raw/scopes/user/alice/a.md", "# Project Atlas\n\nMaria Chen leads Project Atlas.\n")
    eventually(lambda: sum(line.startswith("consolidated") for line in said) > 1)
    eventually(lambda: Wiki.open(wiki.root, scope="user/alice").claims())
    assert wiki.claims() == []
