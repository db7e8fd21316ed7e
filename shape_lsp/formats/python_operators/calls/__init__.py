"""Calls of operators from Python, compared with their schemas."""
