// An operator on the stable ABI, where PyTorch never compares a kernel's types with the schema.

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>

using torch::stable::Tensor;

// Mistake: a schema's `float` is a `double`. This loads, and `level` gets a wrong value.
Tensor constant_like_cpu(const Tensor& signal, float level) {
  return torch::stable::fill_(torch::stable::empty_like(signal), level);
}

STABLE_TORCH_LIBRARY_FRAGMENT(audio, m) {
  m.def("constant_like(Tensor signal, float level) -> Tensor");
}

STABLE_TORCH_LIBRARY_IMPL(audio, CPU, m) {
  m.impl("constant_like", TORCH_BOX(&constant_like_cpu));
}
