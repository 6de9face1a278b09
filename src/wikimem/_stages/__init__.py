"""The stages that decide meaning."""
