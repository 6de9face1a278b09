"""Values and rules that do no I/O: replay, confidence, gravity, the schema and the settings."""
