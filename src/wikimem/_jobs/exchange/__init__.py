"""Export and import. docs/exchange.md describes each format."""
