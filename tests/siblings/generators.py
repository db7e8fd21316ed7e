"""Asks the real generators for their verdicts. Run as a script, with a torchgen on PYTHONPATH.

Each line of standard input is a JSON list: a generator's name, a native_functions.yaml, and the sibling file.
Each line of output is null if the generator accepts them, or else its complaint.
"""

import contextlib
import io
import json
import sys
import tempfile
import traceback
from pathlib import Path

from torchgen import gen, gen_backend_stubs, gen_lazy_tensor
from torchgen.packaged.autograd import gen_autograd, load_derivatives
from torchgen.selective_build.selector import SelectiveBuilder

PACKAGED = Path(gen.__file__).parent / "packaged"
TAGS = str(PACKAGED / "ATen/native/tags.yaml")


def load(native, sibling):
    load_derivatives.load_derivatives(str(sibling), str(native), TAGS)


def autograd(native, sibling):
    folder = sibling.parent
    (folder / "templates").symlink_to(PACKAGED / "autograd/templates")
    gen_autograd.gen_autograd(str(native), TAGS, str(folder / "out"), str(folder), SelectiveBuilder.get_nop_selector())


def backend(native, sibling):
    parsed = gen.parse_native_yaml(str(native), TAGS)
    groups = gen.get_grouped_native_functions(parsed.native_functions)
    gen_backend_stubs.parse_backend_yaml(str(sibling), groups, parsed.backend_indices)
    if "full_codegen:" in sibling.read_text("utf-8"):
        gen_lazy_tensor.parse_native_functions_keys(str(sibling), groups)


def executorch(native, sibling):
    from torchgen import gen_executorch  # It left torchgen in 2.8.

    gen_executorch.parse_yaml_files(TAGS, str(native), str(sibling), None, SelectiveBuilder.get_nop_selector(), False)


def verdict(generator, operators, text):
    with tempfile.TemporaryDirectory() as folder:
        native, sibling = Path(folder, "native_functions.yaml"), Path(folder, "derivatives.yaml")
        native.write_bytes(operators.encode())
        sibling.write_bytes(text.encode())
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                GENERATORS[generator](native, sibling)
        except Exception as error:
            site = traceback.extract_tb(error.__traceback__)[-1]
            return f"{Path(site.filename).name}:{site.lineno} {type(error).__name__}: {error}"[:300]
    return None


GENERATORS = {each.__name__: each for each in (load, autograd, backend, executorch)}

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(verdict(*json.loads(line))), flush=True)
