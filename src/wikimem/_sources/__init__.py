"""From the text of a source to a document whose every statement knows its lines."""

from wikimem._core.text.decoding import decode_source
from wikimem._sources.document import Document, Passage, Statement
from wikimem._sources.read import SUFFIXES, is_plain, read_document

__all__ = ["SUFFIXES", "Document", "Passage", "Statement", "decode_source", "is_plain", "read_document"]
