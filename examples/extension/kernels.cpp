#include "kernels.h"

at::Tensor echo_cpu(const at::Tensor& signal, int64_t delay, double decay) {
  return signal + decay * at::constant_pad_nd(signal, {delay, -delay});
}

void fade_cpu(at::Tensor& signal, int64_t length) {
  signal.narrow(-1, -length, length).mul_(at::linspace(1, 0, length, signal.options()));
}

at::Tensor downsample_cpu(const at::Tensor& signal, int64_t factor) {
  return signal.slice(-1, 0, signal.size(-1), factor).clone();
}

void mix_into_cpu(at::Tensor& track, const at::Tensor& signal) {
  // Mistake: the schema needs a `!` for a tensor that is written to.
  track.add_(signal);
}
