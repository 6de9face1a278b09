"""Finding what is wrong with a wiki. docs/commands.md lists the rules."""
