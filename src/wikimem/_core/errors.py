"""Expected failures. Each names its cause, and its hint names the next step."""


class WikimemError(Exception):
    """Base of every failure that wikimem expects."""

    def __init__(self, message: str, *, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class UsageError(WikimemError):
    """An argument is malformed."""


class NotFound(WikimemError):
    """A wiki, page, claim or source does not exist."""


class Forbidden(WikimemError):
    """The server does not let this caller do that."""


class InvalidFile(WikimemError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: str, line: int, problem: str, *, hint: str = "") -> None:
        super().__init__(f"{path}:{line}: {problem}", hint=hint)
        self.path, self.line, self.problem = path, line, problem


class ModelUnavailable(WikimemError):
    """The model server or the model is not there."""


class BadReply(WikimemError):
    """The model answered, but not usably."""


class TooLong(BadReply):
    """A prompt or a reply did not fit, so the caller should ask about less."""


class NoReply(BadReply):
    """A filter stopped the reply, or it was empty. That says nothing of the model's skill, or of the wiki."""


class BudgetSpent(WikimemError):
    """The next model call could pass the token budget."""


class TasksOpen(WikimemError):
    """The agent has to answer tasks before the run can go on."""

    def __init__(self) -> None:
        hint = "List them with `wikimem tasks`, reply to each, then run this command again."
        super().__init__("Tasks are waiting for the agent.", hint=hint)


class GitError(WikimemError):
    """Git refused, and nothing was changed."""


class StalePlan(WikimemError):
    """A file changed between planning and committing."""


def install_hint(extra: str) -> str:
    return f'Install it: pip install ".[{extra}]" in wikimem\'s checkout, or the extra [all].'


def explained(error: Exception) -> str:
    """The cause and the next step, on one line."""
    return f"{error} {getattr(error, 'hint', '')}".strip()
