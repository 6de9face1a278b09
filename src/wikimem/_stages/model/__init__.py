"""The stages as a model does them. Each is a prompt, examples and a typed reply."""
