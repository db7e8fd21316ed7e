"""Kernels that the dispatcher cannot choose."""

from __future__ import annotations

import re

from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, Registration
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.project import Project

#: The keys that a call gets only from its tensors.
_BACKEND = (
    r"(?:Autograd|Quantized|Sparse(?:Csr)?|NestedTensor|Mkldnn)?"
    r"(?:CPU|CUDA|HIP|XLA|MPS|IPU|XPU|HPU|VE|Lazy|MTIA|MAIA|Meta|Vulkan|Metal|PrivateUse\d)|Autograd"
)


@rule("unreachable-kernel", WARNING)
def unreachable_kernel(file: CustomFile, project: Project) -> Reports:
    """An operator without tensor arguments has kernels only for backends. The dispatcher takes the backend from the
    tensors, so every call fails.

    Bad:
        TORCH_LIBRARY(mylib, m) { m.def("block_size() -> int"); }
        TORCH_LIBRARY_IMPL(mylib, CUDA, m) { m.impl("block_size", &block_size); }
    Good:
        TORCH_LIBRARY(mylib, m) { m.def("block_size() -> int"); }
        TORCH_LIBRARY_IMPL(mylib, CompositeExplicitAutograd, m) { m.impl("block_size", &block_size); }
    """
    kernels = [each for each in file.kernels if _is_for_backend(each)]
    if not kernels or file.not_understood or not project.sources.is_complete:
        return
    operators = project.custom_operators
    seen = set()
    for kernel in kernels:
        if kernel.id in seen:
            continue
        seen.add(kernel.id)
        declarations = operators.resolve(kernel)
        if not declarations or not all(map(_takes_no_tensor, declarations)):
            continue
        if declarations[0].is_replaceable:  # A `custom_op` chooses its kernel by its argument `device`.
            continue
        others = [each for each in operators.references_to(declarations[0]) if isinstance(each, Registration)]
        if not all(_is_for_backend(each) for each in others if each.kind == Registration.kind):
            continue
        if not any(each.has_unknown_kernels and each.document.count(kernel.id.name) for each in operators.files):
            message = (
                f"{quote(kernel.id.text)} takes no tensor, so PyTorch never dispatches to its kernel for "
                f"{quote(kernel.dispatch_key or '')}. Register it for `CompositeExplicitAutograd`."
            )
            yield Report(kernel.location, message, ((declarations[0].location, "The operator."),))


def _is_for_backend(kernel: Registration) -> bool:
    return re.fullmatch(_BACKEND, kernel.table_key or "") is not None


def _takes_no_tensor(declaration: CustomDeclaration) -> bool:
    schema = declaration.schema
    may_hold_one = any(re.search("Tensor|Any|Generator", each.type.text) for each in schema.arguments)
    return declaration.is_readable and not may_hold_one and "..." not in schema.text
