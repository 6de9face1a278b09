"""Whatever stops a command, the next one finishes or rolls back its work."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest
from conftest import Bench

from wikimem._store import files
from wikimem._store.git import Git

forks = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and kills process groups")


def state(wiki):
    assert wiki.git("fsck", "--no-dangling") == "" and wiki.git("status", "--porcelain") == ""
    return sorted((c.page, c.text, c.status, c.valid_from, len(c.evidence)) for c in wiki.claims(all=True))


def in_child(root, work):
    """Starts the work in a process group of its own."""
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        work(Bench.open(root))
        os._exit(0)
    finally:
        os._exit(1)


def after_step(number, fail, patch=setattr):
    """Calls `fail` after that many writes of a file and runs of git that change something."""
    count, write, attempt = itertools.count(1), files.write, Git.attempt
    reads = (
        "rev-parse",
        "status",
        "log",
        "config",
        "check-ignore",
        "ls-files",
        "ls-tree",
        "stash",
        "worktree",
        "remote",
    )

    def step(result, counts=True):
        return fail() if counts and next(count) == number else result

    patch(files, "write", lambda *args, **options: step(write(*args, **options)))
    patch(Git, "attempt", lambda git, *args, **options: step(attempt(git, *args, **options), args[0] not in reads))


OPERATIONS = {
    "ingest": lambda wiki: wiki.ingest(),
    "consolidate": lambda wiki: wiki.consolidate(),
    "retract": lambda wiki: wiki.retract("raw/june.md"),
    "erase": lambda wiki: wiki.erase("raw/june.md", yes=True) if wiki.search("Priya") else None,
}


@forks
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_crash_after_each_write_step(wiki, atlas, tmp_path, name):
    if name in ("ingest", "consolidate"):
        wiki.write("raw/2026-07-01.md", "# Project Atlas\n\nBo Ek leads Project Atlas.\n")
    wiki.close()
    results = []
    for step in itertools.count(1):
        root = shutil.copytree(wiki.root, tmp_path / str(step))

        def crash(own, step=step):
            after_step(step, lambda: os._exit(9))
            OPERATIONS[name](own)

        status = os.waitstatus_to_exitcode(os.waitpid(in_child(root, crash), 0)[1])
        with Bench.open(root) as again:
            OPERATIONS[name](again)
            results.append(state(again))
            assert name != "erase" or not again.holds_anywhere("Priya")
        if status != 9:
            break
    assert status == 0 and step > 5 and all(result == results[-1] for result in results)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("step", [2, 4, 6])
def test_a_full_disk_or_ctrl_c_leaves_nothing_half_done_and_repeats_no_call(
    wiki, atlas, model, monkeypatch, error, step
):
    def fail():
        raise error

    wiki.status()  # caches the changed settings, so that the steps are those of the commit
    page = wiki.read(atlas)
    with monkeypatch.context() as patch, pytest.raises(type(error)):
        after_step(step, fail, patch.setattr)
        wiki.note("july", "2026-07-01", "Bo Ek leads Project Atlas.")
    calls = len(model.requests)
    assert wiki.read(atlas) == page and wiki.git("diff", "HEAD", "--", "wiki") == ""
    wiki.ingest()
    assert "Bo Ek leads Project Atlas." in wiki.values() and len(model.requests) == calls > 0


@forks
def test_a_hundred_random_kills_end_as_an_undisturbed_run_does(wiki, tmp_path):
    calm, pick, kills = Bench.open(shutil.copytree(wiki.root, tmp_path / "calm")), random.Random(0), 0

    def work(own):
        own.ingest()
        own.consolidate()

    for round in itertools.count():
        for own, n in itertools.product((wiki, calm), range(3)):
            text = f"Kim{round} Lee leads Project P{n}. Project P{n} depends on Project P0."
            own.write(f"raw/{round}-{n}.md", f"---\ndate: {2000 + round}-01-01\n---\n# Project P{n}\n\n{text}\n")
        began = time.monotonic()
        work(calm)
        usual = time.monotonic() - began
        calm.close()
        for _ in range(8):
            pid = in_child(wiki.root, work)
            time.sleep(pick.uniform(0.01, usual * 0.7))
            # With its git, or leaving that to run on.
            (os.killpg if pick.random() < 0.5 and os.getpgid(pid) == pid else os.kill)(pid, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            assert status in (0, -signal.SIGKILL)
            kills += status != 0
        if kills >= 100:
            break
    work(wiki)
    assert state(wiki) == state(calm)


def test_eight_writers_and_an_editor_lose_no_update(wiki, atlas):
    program = """
import sys
from wikimem import Wiki
for n in range(3):
    tool = f"Tool{sys.argv[2]}x{n}"
    assert Wiki.open(sys.argv[1]).remember(f"Atlas uses {tool}.", subject="Atlas", attribute="uses", value=tool).commits
"""
    writers = [subprocess.Popen([sys.executable, "-c", program, wiki.root, str(n)]) for n in range(8)]
    done, typed = threading.Event(), []

    def editor():
        while not done.wait(0.25):
            typed.append(f"My thought number {len(typed)}.")
            text = wiki.read(atlas).replace("# Project Atlas\n", f"# Project Atlas\n\n{typed[-1]}\n", 1)
            wiki.write("wiki/projects/.saving", text).replace(wiki.root / atlas)

    (thread := threading.Thread(target=editor)).start()
    statuses = [writer.wait() for writer in writers]
    done.set()
    thread.join()
    assert statuses == [0] * 8 and sum(claim.attribute == "uses" for claim in wiki.claims()) == 24
    assert typed and all(line in wiki.read(atlas) for line in typed)


@forks
def test_ctrl_c_does_not_wait_for_a_server_that_hangs(wiki, model):
    asked, released = threading.Event(), threading.Event()
    model.intercept = lambda *_: asked.set() or released.wait() and None
    wiki.write("raw/a.md", "Maria Chen leads Project Atlas.")
    command = [sys.executable, "-m", "wikimem", "-C", wiki.root, "ingest"]
    child = subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert asked.wait(60)
    child.send_signal(signal.SIGINT)
    assert child.wait(60) == 130
    released.set()
    assert wiki.ingest().sources[0].status == "compiled"
