"""The C++ functions that custom operators register, and their comparison with the schemas."""
