"""Answering a question from retrieved evidence alone."""
