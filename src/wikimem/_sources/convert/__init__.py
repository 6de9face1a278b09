"""From the bytes of a PDF, a web page, a mail or an export to markdown, which is kept in raw/.text/ and cited."""

from wikimem._sources.convert.formats import PICTURES, SUFFIXES, convert, is_converted, is_packed

__all__ = ["PICTURES", "SUFFIXES", "convert", "is_converted", "is_packed"]
