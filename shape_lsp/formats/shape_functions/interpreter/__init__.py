"""Runs shape functions by walking their syntax tree, within limits. Python never executes any part of a file."""
