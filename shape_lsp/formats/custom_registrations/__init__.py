"""The rules for defining custom operators and attaching kernels to them, in C++ and in Python alike."""
