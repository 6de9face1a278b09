"""Talking to models. `Model` adds caching, retries and a budget to a back end."""

from wikimem._models.model import AGENT, Model, charged_to
from wikimem._models.request import Request, Usage, estimate_tokens

__all__ = ["AGENT", "Model", "Request", "Usage", "charged_to", "estimate_tokens"]
