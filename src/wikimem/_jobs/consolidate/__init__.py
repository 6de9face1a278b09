"""The scheduled pass. docs/consolidation.md gives its steps and formulas."""
