// A small, invented extension. Each mistake is planted, and marked with "Mistake".

#include <torch/library.h>

#include "kernels.h"

TORCH_LIBRARY(audio, m) {
  m.def("echo(Tensor signal, int delay, float decay=0.5) -> Tensor");
  m.def(
      "fade_(Tensor(a!) signal, "
      "int length) -> ()");
  // Mistake: a schema has its own names for types.
  m.def("downsample(Tensor signal, int64_t factor=2) -> Tensor");
  m.def("mix_into(Tensor track, Tensor signal) -> ()");
}

TORCH_LIBRARY_IMPL(audio, CPU, m) {
  m.impl("echo", &echo_cpu);
  // Mistake: a misspelt name loads, and leaves the operator without a kernel.
  m.impl("fdae_", &fade_cpu);
  m.impl("downsample", &downsample_cpu);
  m.impl("mix_into", &mix_into_cpu);
}
