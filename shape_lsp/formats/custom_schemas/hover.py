"""Hover on a type in the schema of a custom operator."""

from __future__ import annotations

from shape_lsp.formats.native_functions import glossary
from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.model.release import Release
from shape_lsp.text import Span


def describe_in_schema(declaration: CustomDeclaration, offset: int, release: Release) -> tuple[Span, str] | None:
    """The type at an offset of the document, and what it and its annotation mean."""
    schema = declaration.schema
    for argument in schema.arguments + schema.returns if declaration.string else ():
        span = declaration.locate(argument.type_span).span
        # All that a macro stands for has the macro's place.
        is_written = argument.type.base in span.of(declaration.location.document.text)
        if span.start <= offset <= span.end and is_written and argument.type.base in release.runtime_types:
            notes = [glossary.describe_type(argument.type.text)]
            if annotation := argument.annotation:
                is_bare = annotation.text == "!"
                notes.append("The operator writes to it." if is_bare else glossary.describe_annotation(annotation.text))
            return (span, " ".join(filter(None, notes))) if any(notes) else None
    return None
