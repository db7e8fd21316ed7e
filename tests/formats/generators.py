"""Asks the real generators for their verdicts. Run as a script, with a torchgen on PYTHONPATH.

Each line of standard input is a JSON list: a generator's name, a native_functions.yaml, and the derivative or backend file.
Each line of output is null if the generator accepts them, or else its complaint.
"""

import contextlib
import io
import json
import sys
import tempfile
import traceback
from pathlib import Path
from unittest import mock

from torchgen import dest, gen, gen_backend_stubs, gen_lazy_tensor, utils
from torchgen.api.autograd import match_differentiability_info
from torchgen.packaged.autograd import gen_autograd, gen_inplace_or_view_type, load_derivatives
from torchgen.selective_build.selector import SelectiveBuilder

PACKAGED = Path(gen.__file__).parent / "packaged"
TAGS = str(PACKAGED / "ATen/native/tags.yaml")


def load(native, other):
    load_derivatives.load_derivatives(str(other), str(native), TAGS)


def autograd(native, other):
    folder = other.parent
    (folder / "templates").symlink_to(PACKAGED / "autograd/templates")
    gen_autograd.gen_autograd(str(native), TAGS, str(folder / "out"), str(folder), SelectiveBuilder.get_nop_selector())


def bindings(native, other):
    """The other file is deprecated.yaml."""
    folder = other.parent
    other.rename(folder / "deprecated.yaml")
    other.write_text("[]")
    (folder / "templates").symlink_to(PACKAGED / "autograd/templates")
    with mock.patch.object(utils.FileManager, "_write_if_changed"):
        gen_autograd.gen_autograd_python(str(native), TAGS, str(folder / "out"), str(folder))


def views(native, other):
    functions = match_differentiability_info(gen.parse_native_yaml(str(native), TAGS).native_functions, {})
    out, templates = str(other.parent / "out"), str(PACKAGED / "autograd/templates")
    gen_inplace_or_view_type.gen_inplace_or_view_type(out, str(native), TAGS, functions, templates)


def backend(native, other):
    parsed = gen.parse_native_yaml(str(native), TAGS)
    groups = gen.get_grouped_native_functions(parsed.native_functions)
    listed = gen_backend_stubs.parse_backend_yaml(str(other), groups, parsed.backend_indices)
    for key in filter(None, (listed.backend_key, listed.autograd_key)):
        for group in groups:
            dest.compute_native_function_declaration(group, listed.backend_indices[key])
    if "full_codegen:" in other.read_text("utf-8"):
        gen_lazy_tensor.parse_native_functions_keys(str(other), groups)


def executorch(native, other):
    from torchgen import gen_executorch  # It left torchgen in 2.8.

    gen_executorch.parse_yaml_files(TAGS, str(native), str(other), None, SelectiveBuilder.get_nop_selector(), False)


def lazy(native, other):
    aten = native.parent
    (aten / "templates").symlink_to(PACKAGED / "ATen/templates")
    (aten / "native").mkdir()
    (aten / "native/tags.yaml").symlink_to(TAGS)
    (aten / "native/native_functions.yaml").symlink_to(native)
    gen_lazy_tensor.run_gen_lazy_tensor(str(aten), str(other), str(aten / "out"), False, None, shape_inference_hdr=None)


def executorch_code(native, other):
    """The steps that write C++ for a custom_ops.yaml, without their templates."""
    from torchgen import gen_executorch as et

    selector = SelectiveBuilder.get_nop_selector()
    parsed, _ = et.parse_yaml_files(TAGS, str(native), None, str(other), selector, False)
    functions, index = parsed.native_functions, parsed.kernel_index
    et.gen_functions_declarations(native_functions=functions, kernel_index=index, selector=selector, use_aten_lib=False)
    for function in functions:
        et.ComputeNativeFunctionStub()(function)
        for kernel in index.get_kernels(function).items():
            et.ComputeCodegenUnboxedKernels(selector, False, False)((function, kernel))


def verdict(generator, operators, text):
    with tempfile.TemporaryDirectory() as folder:
        native, other = Path(folder, "native_functions.yaml"), Path(folder, "derivatives.yaml")
        native.write_bytes(operators.encode())
        other.write_bytes(text.encode())
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                GENERATORS[generator](native, other)
        except Exception as error:
            site = traceback.extract_tb(error.__traceback__)[-1]
            return f"{Path(site.filename).name}:{site.lineno} {type(error).__name__}: {error}"[:300]
    return None


GENERATORS = {
    each.__name__: each for each in (load, autograd, bindings, views, backend, lazy, executorch, executorch_code)
}

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(verdict(*json.loads(line))), flush=True)
