"""What the words of an entry mean."""

from __future__ import annotations

import re

KEYS = {
    "func": "The operator's schema: `name.overload(arguments) -> returns`.",
    "variants": "Where C++ and Python get it: as a `function` (`at::f`, the default), a `method` of Tensor, or both.",
    "dispatch": "The C++ kernel for each backend. Without a table, the function of the operator's own name serves them all.",
    "tags": "Properties that other parts of PyTorch look up. `tags.yaml` declares them.",
    "autogen": "The out and functional variants that the generator writes, so that no entry is needed for them.",
    "structured": "This out variant is split into a meta function, which sets the result's shape, and a kernel per backend.",
    "structured_delegate": "The structured out variant from which this entry's kernels are generated.",
    "structured_inherits": "The C++ base class of the meta function; `TensorIteratorBase` for elementwise operators.",
    "precomputed": "Values that the meta function works out and hands to the kernels, in place of arguments or beside them.",
    "ufunc_inner_loop": "Generates the CPU and CUDA kernels from one scalar function, for the listed dtypes.",
    "python_module": "Binds the operator in this submodule (`nn`, `linalg`, ...) rather than in `torch`.",
    "category_override": "Overrides how the Python bindings class the operator, as in `factory`.",
    "device_check": "`ExactSame` (the default) checks that all tensors are on one device. `NoCheck` leaves it to the kernel.",
    "device_guard": "`False` skips switching to the arguments' device before the kernel runs.",
    "cpp_no_default_args": "Arguments whose defaults are left out of the C++ signature, where they would make a call ambiguous.",
    "manual_cpp_binding": "The `at::` function and the method are written by hand.",
    "manual_kernel_registration": "The kernels are registered by hand in C++.",
    "use_const_ref_for_mutable_tensors": "Passes tensors that are written to as `const Tensor &` rather than `Tensor &`.",
}

#: For a file without a tags.yaml.
TAGS = {
    "core": "Part of the small operator set that backends and compilers are expected to cover.",
    "pointwise": "Each element of the result depends only on the matching elements of the broadcast inputs.",
    "reduction": "Combines the elements along some dimensions.",
    "inplace_view": "Changes a tensor's sizes or strides in place, and not its data.",
    "view_copy": "The variant of a view operator that returns a copy.",
    "nondeterministic_seeded": "Draws random numbers.",
    "nondeterministic_bitwise": "May give slightly different results from run to run.",
    "dynamic_output_shape": "The shape of the result depends on the inputs' data.",
    "data_dependent_output": "Returns a value that is no tensor and depends on the inputs' data.",
}

_TYPES = {
    "Tensor": "A tensor.",
    "Scalar": "A Python number of any kind: integer, float, complex or boolean.",
    "int": "A 64-bit integer.",
    "SymInt": "An integer that may be symbolic while a program is traced. Use it for sizes.",
    "SymBool": "A boolean that may be symbolic while a program is traced.",
    "float": "A 64-bit floating-point number.",
    "bool": "`True` or `False`.",
    "str": "A string.",
    "Generator": "A source of random numbers.",
    "ScalarType": "A dtype, such as `torch.float32`.",
    "Layout": "A layout: strided, or one of the sparse ones.",
    "Device": "A device, such as `cuda:0`.",
    "DeviceIndex": "The number of a device.",
    "MemoryFormat": "An order of strides, such as contiguous or channels-last.",
    "QScheme": "A quantization scheme.",
    "Storage": "The memory behind a tensor.",
    "Stream": "A queue of work on a device.",
    "Dimname": "The name of a dimension.",
    "complex": "A complex number of two 64-bit floats.",
    "Any": "A value of any type.",
    "Capsule": "A pointer that Python passes on without looking into it.",
    "DimVector": "A short list of sizes that owns its memory.",
}

_DISPATCH_KEYS = {
    "CompositeImplicitAutograd": "For every backend. It only calls other operators, and gets its derivative from them.",
    "CompositeImplicitAutogradNestedTensor": "As CompositeImplicitAutograd, but only for nested tensors.",
    "CompositeExplicitAutograd": "For every backend without a kernel of its own. Its derivative is in `derivatives.yaml`.",
    "CompositeExplicitAutogradNonFunctional": "As CompositeExplicitAutograd, for a kernel that uses views or in-place operators inside.",
    "Meta": "For tensors without data: it computes only shapes and dtypes.",
    "ZeroTensor": "For tensors that are known to be all zeros.",
}
_TENSOR_KINDS = {
    "SparseCsr": "compressed sparse",
    "Sparse": "sparse COO",
    "Quantized": "quantized",
    "NestedTensor": "nested",
    "Mkldnn": "oneDNN",
    "": "dense",
}


def describe_type(text: str) -> str | None:
    base, *suffixes = re.findall(r"\w+(?![^\[]*\])|\?|\[\d*\]", text) or [""]
    if base not in _TYPES:
        return None
    notes = []
    for suffix in suffixes:
        if suffix == "?":
            notes.append("`?` allows `None`.")
        elif suffix == "[]" or base == "bool":
            notes.append(f"`{suffix}` makes it a list.")
        else:
            notes.append(f"`{suffix}` makes it a list, which one bare value fills {suffix[1:-1]} times.")
    return " ".join([_TYPES[base], *notes])


def describe_annotation(text: str) -> str:
    if "!" in text:
        return "The operator writes to this tensor. A return with the same letter is the same tensor."
    if "->" in text:
        return "Views of this tensor go into a list, so afterwards it may share memory with anything."
    return "Tensors with the same letter share memory: the return is a view of the argument."


def describe_dispatch_key(key: str) -> str:
    kind = next(prefix for prefix in _TENSOR_KINDS if key.startswith(prefix))
    return _DISPATCH_KEYS.get(key) or f"For {_TENSOR_KINDS[kind]} tensors on the {key.removeprefix(kind)} backend."
