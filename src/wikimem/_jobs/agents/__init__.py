"""Connecting a coding agent: its settings, and the conversations that its hooks hand over."""
