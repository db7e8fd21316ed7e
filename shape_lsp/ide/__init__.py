"""Answers to editor questions, as plain data."""
