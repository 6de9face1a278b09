"""The front ends: the command line, the MCP server and the viewer."""
