"""Runs fakes and meta functions in the interpreter of shape functions, on tensors that have no data."""
