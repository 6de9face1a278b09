"""Talking to models. `Model` adds caching, retries and a budget to a back end."""

from wikimem._models.model import Model, open_model
from wikimem._models.request import Request, Usage, estimate_tokens

__all__ = ["Model", "Request", "Usage", "estimate_tokens", "open_model"]
