"""Writes serialized_shape_function_registry.cpp, the form in which PyTorch loads its shape functions."""
