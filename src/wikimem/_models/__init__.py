"""Talking to models. `Model` adds caching, retries and a budget to a back end."""

from wikimem._core.specs import AGENT
from wikimem._models.meter import charged_to
from wikimem._models.model import Model
from wikimem._models.request import Request, Usage, estimate_tokens

__all__ = ["AGENT", "Model", "Request", "Usage", "charged_to", "estimate_tokens"]
