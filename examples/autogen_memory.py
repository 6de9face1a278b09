"""An AutoGen agent with the wiki as its memory. Run it in a wiki's folder, with autogen-ext[openai] and a key."""

import asyncio

from autogen_agentchat.agents import AssistantAgent

from wikimem import Wiki
from wikimem.integrations.autogen import WikiMemory


async def main(model) -> None:
    agent = AssistantAgent("assistant", model, memory=[WikiMemory(Wiki.open())])
    await agent.run(task="Maria Chen leads Project Atlas.")
    await agent.on_reset(None)
    print((await agent.run(task="Who leads Atlas?")).messages[-1].content)


if __name__ == "__main__":
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    asyncio.run(main(OpenAIChatCompletionClient(model="gpt-4.1-mini")))
