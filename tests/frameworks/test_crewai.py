"""The adapter inside CrewAI, with a scripted model. It runs in an environment of its own."""

import os

import pytest

from wikimem import WikimemError

os.environ |= {"CREWAI_DISABLE_TELEMETRY": "true", "OTEL_SDK_DISABLED": "true", "CREWAI_TRACING_ENABLED": "false"}


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """CrewAI keeps files under it."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CREWAI_DISABLE_VERSION_CHECK", "true")


def test_a_crew_recalls_before_its_task_and_remembers_its_result(example, wiki):
    from crewai import BaseLLM

    shown = []

    class Scripted(BaseLLM):
        def call(self, messages, *_, **__):
            shown.append(str(messages))
            return "Thought: I know.\nFinal Answer: Maria Chen does. The budget of Atlas is 900 euros."

    example("crewai_memory")["main"](Scripted(model="scripted"))
    assert "Lead: Maria Chen" in shown[0] and "900 euros" in wiki.values()


def test_records_are_listed_and_forgotten_by_scope(wiki, atlas):
    from wikimem.integrations.crewai import WikiMemory

    memory = WikiMemory(wiki)
    kept = memory.remember("The kiln fires at 1200 C.", "/studio", ["kiln"])
    memory.remember_many(["Lee Wu has taken over as lead of Atlas."], scope="/work")
    assert [(r.id, r.scope, r.categories) for r in memory.list_records("/studio")] == [(kept.id, "/studio", ["kiln"])]
    assert "Lee Wu" in memory.recall("Who leads Atlas?")[0].format()
    assert memory.forget("/work") == 1 and "Priya" in memory.recall("Who leads Atlas?")[0].format()
    memory.reset_all()
    assert memory.list_records() == [] and wiki.claim("Priya").status == "current"
    with pytest.raises(WikimemError, match="would see"):
        memory.remember("A secret.", private=True)
