"""From source to page: read, extract, ground, resolve subjects, reconcile, and plan a change set."""
