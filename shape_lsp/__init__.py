"""A language server and linter for PyTorch's operators and custom ones. Every module here is internal."""

__version__ = "0.2.0"
