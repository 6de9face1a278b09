"""The search caches in .wikimem/: units in SQLite, their words in tantivy, and their vectors."""
