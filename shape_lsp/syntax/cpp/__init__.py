"""Reads C++ without a compiler, and without the headers that a file includes."""
