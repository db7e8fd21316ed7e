"""The custom classes that schemas name."""

from __future__ import annotations

import re

from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.rules.engine import Checks
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.jit_grammar import CLASS
from shape_lsp.workspace.formats import ANY_CPP, PYTHON
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.sources import Sources

#: Where PyTorch registers classes of its own.
_PYTORCH_NAMESPACES = """aten backendutils c10d cuda dist_rpc metal mkldnn profiler profiling quantized rnn sparse
    vulkan xnnpack _nnapi"""


def _is_mentioned(sources: Sources, word: str) -> bool:
    """Whether a word stands anywhere but in the full name of a class."""
    for language in (ANY_CPP, PYTHON):
        for path in sources.containing(word, language):
            document = sources.read(path)
            if document is None or re.search(rf"\b{re.escape(word)}\b", CLASS.sub("", document.text)):
                return True
    return False


@rule("unknown-type", ERROR)
def unknown_class(declaration: CustomDeclaration, project: Project) -> Reports:
    """Another library may register a class, but whoever uses one then names it in a kernel or in Python."""
    for name, span in declaration.schema.named_types if "__torch__" in declaration.schema.text else ():
        match, sources = CLASS.fullmatch(name), project.sources
        if not match or match[1] in _PYTORCH_NAMESPACES.split() or not sources.is_complete:
            continue
        if not sources.remembered(_is_mentioned, match[2]):
            message = (
                f"Nothing in this project registers or uses a class {quote(match[2])}. "
                "Check its name, or register it with `class_` before this operator."
            )
            # A namespace that the project knows may get its classes from a macro or a library.
            yield Report(declaration.locate(span), message, accepted=sources.remembered(_is_mentioned, match[1]))


CLASSES: Checks[[CustomDeclaration, Project]] = Checks(unknown_class)
