"""A LangGraph graph that learns a fact, and finds it again. Run it in a wiki's folder."""

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import BaseStore

from wikimem import Wiki
from wikimem.integrations.langgraph import WIKI, WikiStore


def learn(state: MessagesState, store: BaseStore) -> dict:
    message = state["messages"][-1]
    store.put(("memories", "team"), message.id, {"text": message.text})
    return {}


store = WikiStore(Wiki.open())
graph = StateGraph(MessagesState).add_node(learn).add_edge(START, "learn").compile(store=store)
graph.invoke({"messages": [("user", "Maria Chen leads Project Atlas.")]})
print(store.search(WIKI, query="Who leads Atlas?")[0].value["text"])
