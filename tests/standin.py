"""A stand-in for a coding agent's non-interactive mode. It notes how it was called, and replies as the stub does."""

import json
import os
import sys

from stub import Script, reply_to, spelt_out

prompt = sys.stdin.read()
call = {"args": sys.argv[1:], "folder": os.listdir(), "prompt": prompt, "quiet": os.environ.get("WIKIMEM_NO_HOOKS")}
with open(os.environ["STANDIN_LOG"], "a", encoding="utf-8") as log:
    print(json.dumps(call), file=log)
if "Signed out" in prompt:
    sys.exit("Please log in")
script = Script()
script.will_judge("Postgres", "SQLite")
print(json.dumps(reply_to(script, prompt.removesuffix("\n</wikimem-task>\n"), spelt_out(prompt))))
