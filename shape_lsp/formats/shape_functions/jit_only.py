"""The `aten` operators that the JIT registers itself, and that are therefore in no native_functions.yaml.

Listed from the operator table of torch 2.13. Those that touch no tensor are told by a pattern.
"""

from __future__ import annotations

import re

from shape_lsp.formats.shape_functions.matching import signature_key
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.syntax.schema.nodes import OperatorName, Schema

#: Names that the YAML does not have at all.
_NAMES = """
    Bool Complex ComplexImplicit Float FloatImplicit Int IntImplicit ScalarImplicit __interpolate __upsample
    __upsample_bilinear __upsample_nearest _grad_sum_to_size _list_to_tensor _ncf_unsqueeze _ncf_view
    _no_grad_embedding_renorm_ _no_grad_fill_ _no_grad_normal_ _no_grad_uniform_ _no_grad_zero_ _pack_sequence
    _tensor_to_list as_tensor cpu cuda element_size grad len quantized_gru quantized_lstm tensor
"""
#: Further overloads of names that the YAML has, without their defaults and annotations.
_OVERLOADS = (
    "_index_put_impl_.hacked_twin(Tensor self, Tensor[] indices, Tensor values, bool accumulate, bool unsafe) -> Tensor",  # noqa: E501
    "_unsafe_index.Tensor_hacked_twin(Tensor self, Tensor[] indices) -> Tensor",
    "_unsafe_index_put.hacked_twin(Tensor self, Tensor[] indices, Tensor values, bool accumulate) -> Tensor",
    "copy_.Tensor(Tensor self, Tensor other) -> Tensor",
    "copy_.float(Tensor self, float other) -> Tensor",
    "copy_.int(Tensor self, int other) -> Tensor",
    "dequantize.list(Tensor[] qtensors) -> Tensor[]",
    "dequantize.tensor(Tensor qtensor) -> Tensor",
    "einsum.sublist(Tensor a, ...) -> Tensor",
    "eq.Tensor_list(Tensor[] a, Tensor[] b) -> bool",
    "index.Tensor_hacked_twin(Tensor self, Tensor[] indices) -> Tensor",
    "index.list_Tensor(Tensor[] self, Tensor el) -> int",
    "index_put.hacked_twin(Tensor self, Tensor[] indices, Tensor values, bool accumulate) -> Tensor",
    "index_put_.hacked_twin(Tensor self, Tensor[] indices, Tensor values, bool accumulate) -> Tensor",
    "ne.Tensor_list(Tensor[] a, Tensor[] b) -> bool",
    "size(Tensor self) -> int[]",
    "sort.Tensor(Tensor[] self, bool reverse) -> ()",
    "split(Tensor self, int[] split_sizes, int dim) -> Tensor[]",
    "stride(Tensor self) -> int[]",
    "sym_size(Tensor self) -> int[]",
    "sym_stride(Tensor self) -> int[]",
    "to.prim_Device(Tensor self, Device? device, int? dtype, bool non_blocking, bool copy) -> Tensor",
    "to.prim_dtype(Tensor self, int? dtype, bool non_blocking, bool copy) -> Tensor",
    "to.prim_other(Tensor self, bool non_blocking, bool copy) -> Tensor",
)
_ON_TWO_SCALARS = "add copysign div eq fmod frexp ge gt ldexp le lt mul ne remainder sub"
#: As in `add.int_float` and `eq.str`.
_PLAIN_OVERLOAD = r"(?:int|float|complex|bool|str|t|a)(?:_(?:int|float|complex|list))?"


def is_jit_name(name: OperatorName) -> bool:
    """Whether the JIT may have an `aten` operator of this name and overload."""
    return (
        name.name in _NAMES.split()
        or name.text in _ON_TWO_SCALARS.split()
        or any(each.startswith(name.text + "(") for each in _OVERLOADS)
        or re.fullmatch(_PLAIN_OVERLOAD, name.overload) is not None
    )


def is_jit_schema(schema: Schema) -> bool:
    """Whether a mapping with this `aten` schema reaches one of the listed operators."""
    name = schema.name.name
    named = (parse_jit_schema(each) for each in _OVERLOADS if each.startswith((name + "(", name + ".")))
    return name in _NAMES.split() or any(signature_key(each) == signature_key(schema) for each in named)
