"""The stored format: parsing and editing wiki files as text, with no I/O. docs/format.md is its specification."""
