"""Declarations.yaml: a description of every function and method, from which bindings are generated."""
