"""The open tasks of every wiki below a folder, for one agent to answer in a batch.

Instructions that several tasks share are printed once. Replies are one JSON object, with a reply under each id.
"""

import argparse
import json
from itertools import groupby
from pathlib import Path

from wikimem._models.agent import Agent, checked_reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--stages", nargs="*", help="only the tasks of these stages")
    parser.add_argument("--characters", type=int, default=10**9, help="stop after about this much text")
    parser.add_argument("--reply", type=Path, help="a file of replies")
    args = parser.parse_args()
    agents = [Agent(folder.parent) for folder in sorted(args.work.glob("**/.wikimem/tasks"))]
    tasks = {task.id: task for agent in agents for task in agent.open_tasks()}
    if args.reply:
        given = json.loads(args.reply.read_text(encoding="utf-8"))
        replies = {id: checked_reply(tasks, id, reply) for id, reply in given.items()}
        for agent in agents:
            agent.take({task.id: replies[task.id] for task in agent.open_tasks() if task.id in replies})
        print(f"{len(replies)} replies are taken.")
        return
    room, wanted = args.characters, (task for task in tasks.values() if not args.stages or task.stage in args.stages)
    for instructions, group in groupby(
        sorted(wanted, key=lambda task: task.stage), lambda task: task.prompt.partition("\n\nInput:\n")[0]
    ):
        for number, task in enumerate(group):
            if room <= 0:
                return
            if not number:
                print(
                    f"##### Instructions for the tasks that follow\n{instructions}\n"
                    f"Schema of the first one's reply: {json.dumps(task.schema)}\n"
                )
            print(f"=== Task {task.id} ===\n{task.problem}{task.prompt[len(instructions) :].lstrip()}\n")
            room -= len(task.prompt) - len(instructions)


if __name__ == "__main__":
    main()
