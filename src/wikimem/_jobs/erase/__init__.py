"""The right to erasure: what was derived from a source, and every file as it would be without it."""
