"""The C++ names of operators and their kernels."""

from __future__ import annotations

from shape_lsp.model.entry import EXPLICIT, IMPLICIT, NON_FUNCTIONAL, UFUNC_BACKENDS, Entry
from shape_lsp.model.families import Operator
from shape_lsp.model.symbols import without_namespace
from shape_lsp.syntax.schema.nodes import Schema


def function_name(schema: Schema) -> str:
    """The name in `at::`, which an entry without a dispatch table also has in `at::native`."""
    return schema.name.name + ("_out" if schema.outs else "")


def meta_name(functional: Schema) -> str:
    """The name of the meta class, without its `structured_`."""
    return functional.name.text.replace(".", "_")


def variants_of(operator: Operator) -> set[str]:
    written = [] if operator.is_generated else operator.entry.variants()
    return {word.text for word in written} or {"function"}


def kernel_name(operator: Operator, dispatch_key: str) -> str | None:
    """The kernel that an operator itself registers under a key, without namespaces."""
    schema, entry = operator.schema, operator.entry
    if operator.is_generated:
        name = meta_name(schema) if schema.outs else function_name(schema)
        return name + ("_symint" if schema.takes("SymInt") else "") if dispatch_key == EXPLICIT else None
    if kernel := entry.kernel(dispatch_key):
        return without_namespace(kernel.name.value)
    if dispatch_key not in entry.dispatch_keys:
        return None
    if dispatch_key in UFUNC_BACKENDS:
        return f"ufunc_{schema.name.name}_{dispatch_key}"
    return function_name(schema) if dispatch_key == IMPLICIT else None


def is_structured_kernel(entry: Entry, dispatch_key: str) -> bool:
    """Whether the kernel under this key is structured. Under some keys, a structured entry names a plain function."""
    return entry.is_structured and dispatch_key in entry.release.structured_keys


def is_name_of_generated_kernel(kernel: str, dispatch_key: str) -> bool:
    """Whether torchgen writes this kernel itself, as far as a name tells: for the copy of a view, and for a ufunc."""
    is_ufunc = kernel.startswith("ufunc_") and kernel.endswith(f"_{dispatch_key}")
    return is_ufunc or (dispatch_key == NON_FUNCTIONAL and "_copy" in kernel)
