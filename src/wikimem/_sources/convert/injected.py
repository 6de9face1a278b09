"""What a coding agent's program writes into a user's turn. None of it is the user's words."""

import re

from wikimem._core.markers import CONTEXT, TASK

_TAGS = "|".join(
    (
        CONTEXT,
        TASK,
        r"system[-_]reminder|command-(?:name|message|contents)|local-command-\w+|bash-(?:input|stdout|stderr)",
        r"task-notification|teammate-message|ide_\w+|user-prompt-submit-hook|session-start-hook",
        r"environment_context|user_instructions|user_shell_command|skill|turn_aborted|subagent_notification",
        r"session_context|hook_context|state_snapshot|attached_files|additional_data|user_info|timestamp",
    )
)
_ELEMENT = re.compile(rf"(?s)<({_TAGS})(?:\s[^<>]*)?>.*?</\1>")
# These wrap what the user typed.
_WRAPPER = re.compile(r"</?(?:command-args|user_query)>")
_WHOLE_PART = re.compile(r"\s*(?:# AGENTS\.md instructions\b|\[Request interrupted by user)")
_BEFORE_THE_REQUEST = re.compile(r"(?s)\A\s*# Context from my IDE setup:.*?## My request for Codex:")
_REFERENCED_FILES = re.compile(r"(?s)--- Content from referenced files ---.*")


def own_words(part: str) -> str:
    if _WHOLE_PART.match(part):
        return ""
    for pattern in (_ELEMENT, _WRAPPER, _BEFORE_THE_REQUEST, _REFERENCED_FILES):
        part = pattern.sub("", part)
    return part.strip()
