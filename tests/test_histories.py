"""A seeded property test: whatever two clones did, an erased source is as if it had never come."""

import contextlib
import os
import random
import shutil
import subprocess

import pytest
from conftest import Bench

from wikimem import WikimemError

SECRET = "Zorblat Quimby has taken over as lead of Atlas.\n\nZorblat Quimby lives in Xanthia. Atlas uses Yodelbase."
WORDS = ("Zorblat", "Quimby", "Xanthia", "Yodelbase")
PROJECTS = ("Atlas", "Borealis", "Cedar")


class Team:
    """Its doings never depend on the secret, so one seed does the same with it and without."""

    def __init__(self, template, folder, seed):
        self.pick, self.count, self.notes = random.Random(seed), 0, []
        first = Bench.open(shutil.copytree(template, folder / "first"))
        for project in PROJECTS:
            first.note(project, "2026-01-01", f"Ann Lee leads Project {project}.", title=f"Project {project}")
        self.clones = [first, first.clone("second")]

    def note(self, wiki, **options):
        self.count += 1
        project, day = self.pick.choice(PROJECTS), f"2026-{2 + self.count // 3:02}-{1 + self.count:02}"
        text = f"Kim{self.count} Roy leads Project {project}. {project} uses Tool{self.count}."
        return wiki.note(f"n{self.count}", day, text, title=f"Project {project}", **options)

    def page(self, wiki):
        projects = [path for path in wiki.pages() if "/projects/" in path and "## Facts" in wiki.read(path)]
        return projects[int(self.pick.random() * len(projects))]

    def ingest(self, wiki):
        self.note(wiki)

    def undo(self, wiki):
        self.note(wiki)
        wiki.undo()

    def review(self, wiki):
        self.pick.choice([wiki.accept, wiki.reject])(self.note(wiki, review=True).branch)

    def edit(self, wiki):
        self.count += 1
        wiki.edit(self.page(wiki), "\n## Facts", f"\nRemark {self.count}.\n\n## Facts")
        wiki.commit()
        self.share(wiki)

    def rename(self, wiki):
        self.share(wiki)
        self.count += 1
        wiki.git("mv", self.page(wiki), f"wiki/projects/renamed-{self.count:02}.md")
        wiki.commit()
        wiki.consolidate()
        self.share(wiki)

    def move(self, wiki):
        """Every source, to a new folder."""
        self.share(wiki)
        self.count += 1
        (folder := wiki.root / "raw" / f"box{self.count}").mkdir()
        for path in wiki.git("ls-files", "raw/*.md").splitlines():
            wiki.git("mv", path, folder)
        wiki.commit()
        wiki.ingest()
        self.share(wiki)

    def merge(self, wiki):
        with contextlib.suppress(WikimemError):  # they are one page already
            wiki.merge("Cedar", "Borealis")

    def pull(self, wiki):
        [other] = (clone for clone in self.clones if clone is not wiki)
        if subprocess.run(
            ["git", "pull", "--no-edit", "--no-rebase", other.root], cwd=wiki.root, capture_output=True
        ).returncode:
            wiki.lint(fix=True)
            wiki.commit()
        wiki.consolidate()

    def share(self, wiki):
        self.pull(wiki)
        self.pull(next(clone for clone in self.clones if clone is not wiki))

    def work(self, secret):
        doings = (
            self.ingest,
            self.ingest,
            self.undo,
            self.review,
            self.edit,
            self.rename,
            self.move,
            self.merge,
            self.pull,
        )
        arrival = self.pick.randrange(6)
        for step in range(10):
            wiki = self.pick.choice(self.clones)
            if step == arrival and secret:
                wiki.note("medical", "2026-03-20", SECRET)
            self.pick.choice(doings)(wiki)
        self.pull(self.clones[0])
        return self.clones[0]


def beliefs(wiki):
    claims = wiki.claims(all=True)
    return sorted((c.page, c.text, c.status, c.valid_from, c.valid_to or "", len(c.evidence)) for c in claims)


@pytest.mark.parametrize("seed", range(7, 7 + int(os.environ.get("WIKIMEM_TEST_SEEDS", 3))))
def test_after_any_history_an_erased_source_is_as_if_it_had_never_come(template, tmp_path, seed):
    with (
        Team(template, tmp_path / "with", seed).work(secret=True) as wiki,
        Team(template, tmp_path / "without", seed).work(secret=False) as never,
    ):
        assert wiki.holds_anywhere(*WORDS) and wiki.erase("medical.md", yes=True).left == []
        assert wiki.holds_anywhere(*WORDS) == [] and wiki.errors() == []
        assert beliefs(wiki) == beliefs(never)
