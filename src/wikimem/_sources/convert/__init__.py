"""From the bytes of a PDF, a web page, a mail or an export to markdown, which is kept in raw/.text/ and cited."""

from wikimem._sources.convert.formats import SUFFIXES, convert, is_converted

__all__ = ["SUFFIXES", "convert", "is_converted"]
