"""The small project that each client is tried on, and the names that each must take or leave."""

OPERATORS = """\
- func: frames(Tensor self, int size, int hop=1) -> Tensor
  dispatch:
    CPU: frames_cpu

- func: decimate(Tensor self, str unit="µs🎵", int64_t factor=2) -> Tensor

- func: rescale_(Tensor(a!) self, float gain=0.5) -> Tensor(a!)
"""
MENDED_OPERATORS = OPERATORS.replace("int64_t", "int")
SHAPES = """\
from torch.jit._shape_functions import add_shape_compute_mapping


def framed(self: list[int], size: int, hop: int) -> list[int]:
    return self[:-1] + [(self[-1] - size) // hop + 1, size]


add_shape_compute_mapping("aten::frames(Tensor self, int size, int hop=1) -> Tensor", framed)
"""
BACKEND = """\
backend: XLA
cpp_namespace: torch_xla
supported:
  - frames
  - no_such_op
"""
UNRELATED_CPP = """\
#include <pybind11/pybind11.h>

struct Tensor {};

PYBIND11_MODULE(plain, m) {
  m.def("twice", [](int n) { return 2 * n; }, "twice(n)->int");
}
"""

KNOWN_NAMES = """
    native_functions.yaml xla_native_functions.yaml derivatives.yaml xpu_functions.yaml functions.yaml custom_ops.yaml
    quantized.yaml optimized.yaml _shape_functions.py abstract_interp_lib_gen.py symbolic_shape_registry.cpp
    symbolic_shape_registry_util.cpp serialized_shape_function_registry.cpp shape_functions.h shape_functions_1.h
""".split()
UNRELATED_NAMES = "config.yaml myfunctions.yaml native_functions_old.yaml functions.py main.cpp shapes.h".split()
