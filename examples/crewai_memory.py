"""A crew with the wiki as its memory. CREWAI_DISABLE_TELEMETRY=true keeps CrewAI from reporting its use."""

from crewai import Agent, Crew, Task

from wikimem import Wiki
from wikimem.integrations.crewai import WikiMemory


def main(llm=None) -> None:
    memory = WikiMemory(Wiki.open())
    memory.remember("Maria Chen leads Project Atlas.")
    agent = Agent(role="Clerk", goal="Answer questions", backstory="Knows the projects.", llm=llm)
    task = Task(description="Who leads Atlas?", expected_output="A name.", agent=agent)
    print(Crew(agents=[agent], tasks=[task], memory=memory).kickoff())


if __name__ == "__main__":
    main()
