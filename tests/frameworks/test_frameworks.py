"""The adapters inside LangGraph, AutoGen and the OpenAI Agents SDK, each with a scripted model."""

import asyncio
import json

import pytest
from agents.testing import ScriptedModel, assistant_message
from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import MemoryContent
from autogen_core.model_context import BufferedChatCompletionContext
from autogen_core.models import CreateResult, RequestUsage
from conftest import serving
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.memory import InMemoryStore
from test_server import mcp_call, token

from wikimem import Wiki
from wikimem.integrations.autogen import WikiMemory
from wikimem.integrations.langgraph import WIKI, WikiStore


class Parrot:
    """A model for AutoGen that answers with the system messages which it was shown."""

    model_info = {"vision": False, "function_calling": False, "json_output": False, "family": "unknown"}

    async def create(self, messages, **_):
        said = "\n".join(message.content for message in messages if message.type == "SystemMessage")
        return CreateResult(finish_reason="stop", content=said, usage=RequestUsage(1, 1), cached=False)


def test_the_langgraph_example(example, capsys):
    example("langgraph_store")
    assert "Maria Chen" in capsys.readouterr().out


def test_the_store_behaves_as_langgraphs_own(wiki):
    def outcome(store):
        store.put(("users", "a/b"), "../x", {"text": "Ann likes tea.", "n": 1, "more": {"tag": "drink"}})
        store.put(("users", "a", "b"), "../x", {"n": 2, "flags": [True, None]})
        store.put(("users", "a/b"), "../x", {"text": "Ann likes coffee.", "n": 3, "more": {"tag": "drink"}})
        store.put(("teams",), "gone", {"text": "Bo left."}, index=False)
        store.delete(("teams",), "gone")
        store.put(("teams",), "empty", {})
        searches = ({}, {"filter": {"n": {"$gte": 3}}}, {"filter": {"more": {"tag": "drink"}}}, {"filter": {"n": 9}})
        return [
            store.get(("users", "a/b"), "../x").value,
            store.get(("teams",), "gone"),
            store.get(("teams",), "empty").value,
            *(sorted((i.namespace, i.key) for i in store.search(("users",), **given)) for given in searches),
            store.list_namespaces(prefix=("users", "*"), max_depth=2),
            store.list_namespaces(suffix=("b",)),
        ]

    assert outcome(store := WikiStore(wiki)) == outcome(InMemoryStore())
    assert [item.value["n"] for item in asyncio.run(store.asearch(("users",), query="coffee"))] == [3]
    assert "tea" not in str(store.search(WIKI, query="What does Ann like?"))


def test_the_autogen_example(example, capsys):
    asyncio.run(example("autogen_memory")["main"](Parrot()))
    assert "Maria Chen" in capsys.readouterr().out


def test_autogens_recalls_do_not_pile_up_and_clear_keeps_what_others_wrote(wiki, atlas):
    async def run():
        memory = WikiMemory(wiki, learns=False)
        agent = AssistantAgent("a", Parrot(), memory=[memory], model_context=BufferedChatCompletionContext(50))
        await agent.run(task="Who leads Atlas?")
        fact = {"subject": "Atlas", "attribute": "lead", "value": "Lee Wu"}
        await memory.add(MemoryContent(content="Lee Wu runs Atlas.", mime_type="text/plain", metadata=fact))
        said = (await agent.run(task="Who leads Atlas?")).messages[-1].content
        assert said.count("long-term memory") == 1 and "Lead: Lee Wu" in said and "Lead: Priya" not in said
        assert "Lee Wu" in (await memory.query("lead of Atlas")).results[0].content
        await memory.clear()

    asyncio.run(run())
    assert wiki.claim("Priya").status == "current"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_openai_example(example, wiki):
    model = ScriptedModel([[assistant_message("Noted.\nUser: I lead Atlas.")], [assistant_message("Maria Chen.")]])
    example("openai_agents_session")["main"](model)
    second = model.last_call
    assert second.system_instructions.startswith("Be brief.") and "Maria Chen" in second.system_instructions
    assert "Maria" not in str(second.input) and not any("I lead" in claim.text for claim in wiki.claims())


def test_langgraph_learns_autogen_changes_and_mcp_reads_both_quotes(wiki):
    @tool
    def note(text: str) -> str:
        """Keeps a fact."""
        get_store().put(("facts",), "atlas", {"text": text})
        return "Kept."

    old, new = "Maria Chen leads Project Atlas.", "Priya Nair has taken over as lead of Atlas."
    call = AIMessage("", tool_calls=[{"name": "note", "args": {"text": old}, "id": "1"}])
    model, graph = GenericFakeChatModel(messages=iter([call, "Noted."])), StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": model.invoke(state["messages"])}).add_edge(START, "agent")
    graph.add_node(ToolNode([note])).add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
    graph.compile(store=WikiStore(wiki)).invoke({"messages": [("user", old)]})
    with serving(wiki) as server:
        memory = WikiMemory(Wiki.connect(server.url, token(wiki, "autogen")))
        asyncio.run(AssistantAgent("a", Parrot(), memory=[memory]).run(task=new))
        reader = token(wiki, "reader", write=())
        hit = json.loads(mcp_call(server.url, reader, "search", query="Who leads Atlas?"))["hits"][0]
        why = json.loads(mcp_call(server.url, reader, "why", target=hit["claim"]))
    assert (why["claim"]["value"], why["commit"]["author"]) == ("Priya Nair", "autogen via wikimem")
    assert [claim["evidence"][0]["quote"] for claim in (why["claim"], *why["replaced"])] == [new, old]
