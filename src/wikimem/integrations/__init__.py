"""Adapters for agent frameworks. Each module needs its framework, and works on `Wiki.open` and `Wiki.connect` alike."""
