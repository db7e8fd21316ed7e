"""Operator schemas, as torchgen, the JIT and the 2019 parser read them."""
