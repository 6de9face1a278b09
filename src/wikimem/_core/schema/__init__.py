"""SCHEMA.md: prose for the model, and tables for code."""

from wikimem._core.schema.parse import FILE, PRESETS, parse_schema, preset_text
from wikimem._core.schema.rules import Attribute, PageType, Schema

__all__ = ["FILE", "PRESETS", "Attribute", "PageType", "Schema", "parse_schema", "preset_text"]
