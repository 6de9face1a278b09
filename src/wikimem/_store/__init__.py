"""The wiki on disk. Only this package writes wiki files and calls git."""
