"""Runs shape functions by walking their syntax tree, within caps. Nothing of a file is handed to Python to execute."""
