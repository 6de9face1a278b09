"""Claude with the wiki behind its memory tool. Run it in a wiki's folder, with a key and the name of a model."""

import sys

from anthropic import Anthropic

from wikimem import Wiki
from wikimem.integrations.anthropic import WikiMemoryTool


def main(client: Anthropic, model: str) -> None:
    wiki = Wiki.open()
    messages = [{"role": "user", "content": "Remember that Maria Chen leads Project Atlas."}]
    tools = [WikiMemoryTool(wiki)]
    client.beta.messages.tool_runner(model=model, max_tokens=1000, tools=tools, messages=messages).until_done()
    print(wiki.ask("Who leads Atlas?").answer)


if __name__ == "__main__":
    main(Anthropic(), sys.argv[1])
