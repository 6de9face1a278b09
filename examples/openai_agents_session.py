"""An agent of the OpenAI Agents SDK that recalls in one conversation what it heard in another."""

from agents import Agent, RunConfig, Runner

from wikimem import Wiki
from wikimem.integrations.openai_agents import WikiSession, recall


def main(model=None) -> None:
    wiki, agent = Wiki.open(), Agent("assistant", instructions="Be brief.", model=model)
    config = RunConfig(call_model_input_filter=recall(wiki), tracing_disabled=True)
    Runner.run_sync(agent, "Maria Chen leads Project Atlas.", session=WikiSession("monday", wiki), run_config=config)
    result = Runner.run_sync(agent, "Who leads Atlas?", session=WikiSession("friday", wiki), run_config=config)
    print(result.final_output)


if __name__ == "__main__":
    main()
