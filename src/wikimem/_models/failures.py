"""What an HTTP failure of a model server means for the run."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from wikimem._core.errors import ModelUnavailable, NoReply, TooLong, WikimemError
from wikimem._models.request import Transient

_FILTERED = ("content_filter", "content filter", "content_policy", "content management policy", "moderation", "flagged")
_TOO_LONG = ("context", "prompt is too long", "request_too_large")
_SHORTEST_WAIT = 0.5


def too_long() -> TooLong:
    hint = "Set context_tokens in wikimem.toml to the server's context size."
    return TooLong("The prompt does not fit the server's context.", hint=hint)


def filtered(server: str, cause: str) -> NoReply:
    return NoReply(f"{server} refused this text: {cause}.", hint="Use another model for it, with --model.")


def failure(server: str, status: int, said: str, headers: Mapping[str, str], key_env: str) -> WikimemError:
    """`said` is the server's own message."""
    words, shown = said.lower(), " ".join(said.split())[:300]
    if status in (400, 403, 451) and any(word in words for word in _FILTERED):
        return filtered(server, shown)
    if status in (401, 403):
        return ModelUnavailable(f"{server} refused the key (HTTP {status}).", hint=f"Set {key_env}.")
    if status in (400, 413) and any(word in words for word in _TOO_LONG):
        return too_long()
    message = f"{server} failed with HTTP {status}: {shown}"
    if status in (408, 429) or status >= 500:
        hint = "Run this again later, or lower `parallel` in wikimem.toml."
        return Transient(message, hint=hint, wait=_retry_after(headers.get("retry-after", "")))
    return ModelUnavailable(message, hint="Check the model's name and your account, then run this again.")


def _retry_after(header: str) -> float:
    """Seconds, or 0 if the server did not say."""
    with suppress(ValueError):
        return max(_SHORTEST_WAIT, seconds) if math.isfinite(seconds := float(header)) else 0
    with suppress(ValueError):
        return max(_SHORTEST_WAIT, parsedate_to_datetime(header).timestamp() - time.time())
    return 0
