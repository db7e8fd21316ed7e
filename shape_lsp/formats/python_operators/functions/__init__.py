"""Fakes, kernels and gradients in Python, compared with the schema of their operator."""
