"""The nightly workflow's shell steps, against a local bare remote and a stand-in for `gh`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, Bench, git

WORKFLOW = ".github/workflows/consolidate.yml"
GH = """#!/bin/sh
if [ "$2" = list ]; then cat "$RUNNER_TEMP/open" 2>/dev/null; exit 0; fi
echo "$2" >> "$RUNNER_TEMP/calls"
if [ "$2" = create ]; then echo 7 > "$RUNNER_TEMP/open"; fi
"""


def test_init_writes_this_repositorys_workflow_at_the_top_of_a_users(tmp_path):
    git(tmp_path, "init", "-q")
    Bench.init(tmp_path / "memory", model="builtin", github=True)
    ours = (ROOT / WORKFLOW).read_text(encoding="utf-8")
    assert git(tmp_path, "show", f"HEAD:{WORKFLOW}") == ours.replace('DIR: "."', 'DIR: "memory"').strip()


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("bash"), reason="needs bash")
def test_the_steps_open_update_spare_and_close_one_pull_request(wiki, tmp_path):
    job = yaml.safe_load((ROOT / WORKFLOW).read_text(encoding="utf-8"))["jobs"]["consolidate"]
    remote, temp, branch = tmp_path / "remote.git", tmp_path / "temp", job["env"]["BRANCH"]
    wiki.write("../temp/gh", GH).chmod(0o755)
    git(tmp_path, "clone", "-q", "--bare", wiki.root, remote)

    def night(name):
        wiki.git("push", "-q", remote, "HEAD")
        git(tmp_path, "clone", "-q", "--depth=1", remote.as_uri(), name)
        (temp / "calls").write_text("")
        env = (
            os.environ
            | job["env"]
            | {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(temp / "summary"), "WIKIMEM_MODEL": ""}
        )
        env |= {"GITHUB_SHA": git(tmp_path / name, "rev-parse", "HEAD"), "GIT_CONFIG_GLOBAL": os.devnull}
        env["PATH"] = os.pathsep.join([str(temp), str(Path(sys.executable).parent), env["PATH"]])
        for step in job["steps"][-2:]:
            subprocess.run(
                ["bash", "-e", "-c", step["run"]], cwd=tmp_path / name, env=env, check=True, capture_output=True
            )
        return (temp / "calls").read_text().split()

    assert night("quiet") == []
    wiki.write("raw/kiln.md", "The kiln is blue.\n")
    wiki.commit()
    assert night("first") == ["create"] and "The kiln is blue." in git(
        remote, "show", f"{branch}:wiki/concepts/kiln.md"
    )
    assert night("second") == ["edit"] and "raw/kiln.md" in (temp / "report.md").read_text()
    Bench.open(tmp_path / "second").note("mine", "2026-01-01", "The oven is red.")
    git(tmp_path / "second", "push", "-q", "origin", f"HEAD:{branch}")
    assert night("third") == [] and git(remote, "log", "-1", "--format=%s", branch) == "Ingest raw/mine.md"
    git(remote, "branch", "-f", branch, f"{branch}~")
    wiki.configure('model = "ollama:none"')
    wiki.commit()
    assert night("fourth") == ["close"] and "waits for a pass with a model" in (temp / "summary").read_text()


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("origin", "wanted"), [("git+file:///x@v1", "wikimem[all] @ git+file:///x@v1"), ("a/b", "a/b[all]")]
)
def test_it_installs_the_readers_of_every_format(origin, wanted):
    steps = yaml.safe_load((ROOT / WORKFLOW).read_text(encoding="utf-8"))["jobs"]["consolidate"]["steps"]
    script = 'python() { echo "$4"; }\n' + next(step["run"] for step in steps if step.get("name") == "Install")
    assert subprocess.check_output(["bash", "-ec", script], env={"FROM": origin}, text=True).strip() == wanted
