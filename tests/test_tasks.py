"""`--model agent`: a run stops at its open tasks, and goes on once they have replies."""

import json

import pytest
from stub import Script

from wikimem import WikimemError


@pytest.fixture
def agent(wiki):
    wiki.configure('model = "agent"')
    return Script()


def replies(wiki, agent):
    return {task.id: agent.content(task.stage, task.prompt.rpartition("\n\nInput:\n")[2]) for task in wiki.tasks()}


def test_ingest_goes_on_until_the_page_is_written(wiki, agent):
    agent.will_judge("Lisbon", "Porto")
    agent.will_write("Lena is a cellist in Porto.", "Porto", "cello")
    wiki.write("raw/a.md", "---\ndate: 2026-01-01\n---\n# Lena\n\nLena lives in Lisbon. Lena plays the cello.")
    wiki.write("raw/b.md", "---\ndate: 2026-03-01\n---\n# Lena\n\nLena lives in Porto.")
    rounds = []
    while wiki.ingest().stopped and len(rounds) < 9:
        rounds.append(sorted(task.stage for task in wiki.tasks()))
        wiki.reply(replies(wiki, agent))
    assert rounds == [["read", "read"], ["file"], ["file", "judge"], ["write"], ["check"]]
    assert "Lena is a cellist in Porto." in wiki.read("wiki/concepts/lena.md") and wiki.status().waiting == []


def test_the_command_lists_tasks_and_takes_a_batch_of_replies(wiki, agent):
    stopped = wiki.cli("remember", "The kiln is blue.")
    assert stopped.returncode == 1 and "wikimem tasks" in stopped.stderr
    [task] = json.loads(wiki.cli("tasks", "--json").stdout)["tasks"]
    assert "The kiln is blue." in task["prompt"] and "claims" in task["schema"]["properties"]
    assert "The kiln is blue." in wiki.cli("tasks", task["id"]).stdout
    assert wiki.cli("tasks", "--reply", "-", stdin=json.dumps(replies(wiki, agent))).returncode == 0
    assert wiki.tasks() == []


def test_a_batch_with_a_bad_reply_stores_none_and_names_the_fault(wiki, agent):
    wiki.ingest([wiki.write(f"raw/{name}.md", f"The {name} is blue.") for name in ("kiln", "door")])
    given = replies(wiki, agent)
    with pytest.raises(WikimemError, match="claims"):
        wiki.reply(given | {wiki.tasks()[1].id: {"facts": []}})
    with pytest.raises(WikimemError, match="No task"):
        wiki.reply({"read-0": {}})
    broken = wiki.cli("tasks", "--reply", "-", stdin="{oops")
    assert broken.returncode and "JSON" in broken.stderr and "Traceback" not in broken.stderr
    assert len(wiki.tasks()) == 2 and wiki.tasks(clear=True) == []


def test_ask_goes_on_after_its_tasks(wiki, atlas, agent):
    agent.answer = "Priya Nair does."
    for _ in ("answer", "check"):
        with pytest.raises(WikimemError, match="Tasks are waiting"):
            wiki.ask("Who leads Atlas?")
        wiki.reply(replies(wiki, agent))
    assert wiki.ask("Who leads Atlas?").answer == "Priya Nair does."


def test_erase_leaves_nothing_in_tasks_or_replies(wiki, agent):
    wiki.write("raw/a.md", "The kiln belongs to Zebulon.")
    wiki.ingest()
    wiki.reply(replies(wiki, agent))
    wiki.ingest()
    wiki.erase("raw/a.md", yes=True)
    assert wiki.holds_anywhere("Zebulon") == []
