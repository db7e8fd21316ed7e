"""A small extension without mistakes, for the tests of the commands and of the editor."""

OPS = """\
#include <torch/library.h>
#include "kernels.h"

TORCH_LIBRARY(paint, m) {
  m.def("blur(Tensor image, int radius=1) -> Tensor");
  m.def("blur.out(Tensor image, int radius, "
        "         Tensor! out) -> ()");
  m.def("count(Tensor image) -> int", &count_pixels);
}

TORCH_LIBRARY_IMPL(paint, CPU, m) {
  m.impl("blur", &blur_cpu);
}

PYBIND11_MODULE(other, m) {
  m.def("helper", &helper);
}
"""
CUDA = """\
at::Tensor blur_cuda(const at::Tensor& image, int64_t radius) { return image; }

TORCH_LIBRARY_IMPL(paint, CUDA, m) {
  m.impl("blur", &blur_cuda);
  m.impl("blur.out", [](const at::Tensor& image, int64_t radius, at::Tensor& out) {});
}
"""
KERNELS = """\
#include "kernels.h"
at::Tensor blur_cpu(const at::Tensor& image, int64_t radius) { return image; }
int64_t count_pixels(const at::Tensor& image) { return image.numel(); }
"""
EXTENSION = {
    "csrc/ops.cpp": OPS,
    "csrc/cuda.cu": CUDA,
    "csrc/kernels.cpp": KERNELS,
    "csrc/kernels.h": "at::Tensor blur_cpu(const at::Tensor&, int64_t);\nint64_t count_pixels(const at::Tensor&);\n",
}
#: A backend's kernel for an operator of ATen.
BACKEND = """\
at::Tensor my_abs(const at::Tensor& self) { return self; }
TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
  m.impl("abs", &my_abs);
}
"""
ATEN = "- func: abs(Tensor self) -> Tensor\n- func: absent.dim(Tensor self, int dim) -> Tensor\n"
#: The extension's Python, which uses its C++ and defines operators of its own.
PYTHON_HALF = {
    "paint/__init__.py": "",
    "paint/shapes.py": "import torch\n\n\ndef count_fake(image):\n    return image.numel()\n",
    "paint/ops.py": """\
import torch
from torch import Tensor

from paint.shapes import count_fake

canvas = torch.ops.paint
lib = torch.library.Library("paint", "FRAGMENT")
lib.define("tint(Tensor image, float hue, *, bool wrap=False) -> Tensor")
torch.library.register_fake("paint::count")(count_fake)


@torch.library.register_fake("paint::blur")
def blur_fake(image, radius=1):
    return torch.empty_like(image)


@torch.library.custom_op("paint::sharpen", mutates_args=())
def sharpen(image: Tensor, amount: float = 1.0) -> Tensor:
    return image + amount * (image - canvas.blur(image))


@sharpen.register_fake
def sharpen_fake(image, amount=1.0):
    return torch.empty_like(image)
""",
    "paint/model.py": """\
import torch


def forward(image, out):
    if hasattr(torch.ops.paint, "blur"):
        torch.ops.paint.blur.out(image, 2, out)
    soft = torch.ops.paint.blur.default(image, radius=3)
    return torch.ops.paint.sharpen(torch.ops.aten.abs(soft))
""",
}
