"""A language server and linter for the files that define PyTorch's operators. Every module here is internal."""

__version__ = "0.1.0"
