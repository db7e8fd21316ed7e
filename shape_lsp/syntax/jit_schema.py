"""A mapping's string."""

from shape_lsp.syntax.schema_parser import parse_jit_schema as read_jit_schema

__all__ = ["read_jit_schema"]
