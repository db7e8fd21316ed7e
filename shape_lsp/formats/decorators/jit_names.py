"""Which attributes of `torch.ops.aten` exist without an entry, because the JIT registers them."""

from __future__ import annotations

import re

from shape_lsp.formats.shape_functions.jit_only import is_jit_name
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project

#: Every name with an overload that the YAML lacks, from the operator tables of torch 2.4 and 2.13.
_NAMES = """
    Bool Complex ComplexImplicit Delete Float FloatImplicit Generator Int IntImplicit ScalarImplicit Size __and__
    __contains__ __derive_index __getitem__ __interpolate __is__ __isnot__ __lshift__ __not__ __or__ __range_length
    __round_to_zero_floordiv __rshift__ __upsample __upsample_bilinear __upsample_nearest __xor__ _get_cpu_capability
    _get_tracing_state _grad_sum_to_size _index_put_impl_ _infer_size _list_to_tensor _ncf_unsqueeze _ncf_view
    _no_grad_embedding_renorm_ _no_grad_fill_ _no_grad_normal_ _no_grad_uniform_ _no_grad_zero_ _pack_sequence
    _set_item _size_if_not_equal _tensor_to_list _unsafe_index _unsafe_index_put _unwrap_optional acos acosh add add_
    all angle any append as_tensor asin asinh atan atan2 atanh backward bin broadcast_shapes capitalize ceil center
    chr clear confirmed_by_owner copy copy_ copysign cos cosh count cpu cuda degrees dequantize device dict dim
    dist_backward div divmod einsum element_size endswith eq erf erfc exp expandtabs expm1 extend fabs factorial find
    floor floordiv fmod format frexp gamma gcd ge get get_autocast_dtype get_device get_gradients grad gt
    has_torch_function hash hex index index_put index_put_ initial_seed insert is_autocast_cpu_enabled
    is_autocast_enabled is_contiguous is_grad_enabled is_non_overlapping_and_dense is_owner is_scripting
    is_strides_like_format isalnum isalpha isdecimal isdigit isfinite isidentifier isinf islower isnan isnumeric
    isprintable isspace istitle isupper items join keys ldexp le len lgamma list ljust local_value log log10 log1p
    lower lstrip lt mH mT manual_seed mathremainder matrix_H modf mul mul_ ne neg numel numpy_T oct ord owner
    owner_name partition percentFormat polar pop popitem pow quantized_gru quantized_lstm radians remainder remove
    replace reverse rfind rindex rjust round rpartition rsplit rstrip save seed select set_grad_enabled setdefault sin
    sinh size slice sort sorted split splitlines sqrt startswith storage_offset str stride strip sub sum swapcase
    sym_size sym_stride tan tanh tensor title to to_here update upper values wait warn zfill
"""
#: The overloads for numbers and containers that no shape mapping would name.
_FURTHER_OVERLOAD = r"Scalar(?:_Scalar)?|(?:Dict|list)_\w+|any|device|enum|int_to_int|left_t|right_"
_SOURCES = ("register_prim_ops.cpp", "register_prim_ops_fulljit.cpp", "register_special_ops.cpp")


def is_registered_by_jit(name: str, overload: str | None, project: Project) -> bool:
    """An overload of None stands for any."""
    text = f"{name}.{overload}" if overload else name
    if name in _NAMES.split():
        has_entry = project.operators and project.operators.overloads(OperatorName(name))
        if overload is None or not has_entry or text == "values.Tensor":
            return True
        if is_jit_name(OperatorName(text)) or re.fullmatch(_FURTHER_OVERLOAD, overload):
            return True
    # A checkout may have more than our list.
    starts = [f'"aten::{text}(', *([f'"aten::{name}.'] if overload is None else [])]
    paths = [project.tree / "torch/csrc/jit/runtime" / each for each in _SOURCES] if project.tree else []
    try:
        return any(start in (project.files.text_if_present(path) or "") for path in paths for start in starts)
    except UserError:
        return True
