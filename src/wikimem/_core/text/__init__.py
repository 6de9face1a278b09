"""Pure helpers for language: words, names, dates, values and sentences.

Only English grammar lives here. Domain vocabulary belongs in SCHEMA.md.
"""
