"""How wikimem knows its own words when they come back in an agent's transcript."""

CONTEXT = "wikimem-context"  # the tag around what a hook puts into a conversation
TASK = "wikimem-task"  # the tag around a prompt for a `command:` model
NO_HOOKS = "WIKIMEM_NO_HOOKS"  # set for such a command, whose hooks would otherwise call wikimem again
