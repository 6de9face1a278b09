"""A cited markdown wiki as long-term memory. The names in `__all__` are the whole public interface."""

from wikimem._core.errors import WikimemError
from wikimem._core.results import Answer, Change, Citation, Claim, Context, Hit, IngestReport
from wikimem._wiki import Wiki

__all__ = ["Answer", "Change", "Citation", "Claim", "Context", "Hit", "IngestReport", "Wiki", "WikimemError"]
