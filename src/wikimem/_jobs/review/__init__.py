"""Corrections: the review queue, retracting, merging, undoing and review branches. Each plans and writes nothing."""
