"""The MCP server: a thin front end to `Wiki`."""

from wikimem._front.mcp.server import serve

__all__ = ["serve"]
