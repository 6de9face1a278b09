"""The server: the viewer, and with the extra [server] the API, MCP and A2A."""
