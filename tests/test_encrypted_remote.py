"""The recipe in docs/server.md, with git-remote-gcrypt and a key that is made for the test."""

import os
import re
import shutil
import subprocess
import tempfile

import pytest
from conftest import ROOT, Bench


@pytest.fixture
def keyring(monkeypatch):
    if not (shutil.which("git-remote-gcrypt") and shutil.which("gpg")):
        pytest.skip("git-remote-gcrypt is not on the PATH")
    with tempfile.TemporaryDirectory() as home:  # short, since gpg's agent has its socket there
        monkeypatch.setenv("GNUPGHOME", home)
        make = ["gpg", "--batch", "--passphrase", "", "--quick-generate-key", "pat@example.org", "future-default"]
        subprocess.run(make, check=True, capture_output=True)
        yield
        subprocess.run(["gpgconf", "--kill", "all"], check=False)


def test_an_encrypted_remote_holds_no_plain_text_and_its_clone_answers_the_same(wiki, atlas, keyring, tmp_path):
    recipe = re.search(r"(?s)```sh\n(git remote add vault gcrypt::.*?)```", (ROOT / "docs/server.md").read_text())[1]
    remote = tmp_path / "remote.git"
    wiki.git("init", "-q", "--bare", remote)
    wiki.git("branch", "-M", "main")
    env = os.environ | {"REMOTE": str(remote), "KEYS": "pat@example.org"}
    subprocess.run(["sh", "-ec", recipe], cwd=wiki.root, env=env, check=True, capture_output=True)
    objects = subprocess.run(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=remote, capture_output=True)
    stored = objects.stdout + b"".join(file.read_bytes() for file in remote.rglob("*") if file.is_file())
    assert len(objects.stdout) > 2000
    assert [
        word for word in (b"Priya", b"project-atlas", b"Ingest", b"Pat Doe", b"PACK\0") if word in objects.stdout
    ] == []
    assert b"Priya" not in stored
    with Bench.open(tmp_path / "copy") as clone:
        assert clone.ask("Who leads Atlas?") == wiki.ask("Who leads Atlas?") and clone.claims() == wiki.claims() != []
