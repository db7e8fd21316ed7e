"""Finds kernels in C++ text, without a compiler."""
