"""The run-time parser's verdict on the schema of a custom operator."""

from __future__ import annotations

from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Checks

SCHEMA: Checks[[CustomDeclaration, Release]] = Checks()
