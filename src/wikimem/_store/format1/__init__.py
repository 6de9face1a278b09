"""Format 1, in which a page held its own evidence. It is frozen, and is only read."""
