"""Prints the C++ signatures of every operator as JSON. Run as a script, with a torchgen on PYTHONPATH."""

import json
import re
from pathlib import Path

from torchgen import gen
from torchgen.api import structured
from torchgen.api.types import CppSignatureGroup, kernel_signature
from torchgen.context import native_function_manager
from torchgen.model import NativeFunctionsGroup, Variant

NATIVE = Path(gen.__file__).parent / "packaged/ATen/native"


def api(function, variant, prefix, suffix=""):
    if variant not in function.variants:
        return []
    group = CppSignatureGroup.from_native_function(
        function, method=variant is Variant.method, fallback_binding=function.manual_cpp_binding
    )
    return [signature.decl(prefix=prefix) + suffix for signature in group.signatures()]


def kernels(function, group, indices):
    found = {}
    for key, index in indices.items():
        if kernel := index.get_kernel(function):
            if kernel.structured:
                parameters = ", ".join(each.decl() for each in structured.impl_arguments(group))
                found[str(key)] = f"TORCH_IMPL_FUNC({kernel.kernel})({parameters})"
            else:
                found[str(key)] = kernel_signature(function, index).defn(name=kernel.kernel)
    return found


def meta(group):
    """Class name, return type and parameters."""
    declaration = group and gen.compute_meta_function_declaration(group)
    return declaration and re.search(r"structured_(\w+) .*\s(\w+) meta\((.*?)\);", declaration, re.DOTALL).groups()


def main():
    parsed = gen.parse_native_yaml(str(NATIVE / "native_functions.yaml"), str(NATIVE / "tags.yaml"))
    grouped = gen.get_grouped_native_functions(parsed.native_functions)
    groups = {each: group for group in grouped if isinstance(group, NativeFunctionsGroup) for each in names(group)}
    signatures = {}
    for function in parsed.native_functions:
        name = str(function.func.name)
        meta_function = meta(groups.get(name))
        with native_function_manager(function):
            signatures[name] = {
                "functions": api(function, Variant.function, "at::"),
                "methods": api(function, Variant.method, "Tensor::", " const"),
                "kernels": kernels(function, groups.get(name), parsed.backend_indices),
                "meta": meta_function,
            }
    print(json.dumps(signatures))


def names(group):
    return [str(function.func.name) for function in group.functions()]


if __name__ == "__main__":
    main()
