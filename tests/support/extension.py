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
