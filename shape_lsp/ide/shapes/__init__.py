"""The editor features that link operators and shape functions."""
