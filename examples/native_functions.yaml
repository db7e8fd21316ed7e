# A small, invented operator set. Each mistake is planted, and marked with "Mistake".

- func: soft_clip(Tensor self, Scalar knee=1) -> Tensor
  variants: function, method
  structured_delegate: soft_clip.out
  tags: pointwise

- func: soft_clip_(Tensor(a!) self, Scalar knee=1) -> Tensor(a!)
  variants: method
  structured_delegate: soft_clip.out
  tags: pointwise

- func: soft_clip.out(Tensor self, Scalar knee=1, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: soft_clip_out
  tags: pointwise

- func: frames(Tensor self, int size, int hop=1) -> Tensor
  dispatch:
    CPU: frames_cpu

# Mistake: the out variant has drifted from the functional one.
- func: frames.out(Tensor self, int size, int step=1, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: frames_out_cpu

- func: peaks(Tensor self, float threshold) -> Tensor
  dispatch:
    CPU: peaks_cpu
  autogen: peaks.out
  tags: dynamic_output_shape

# Mistake: a C++ type name.
- func: decimate(Tensor self, int64_t factor) -> Tensor

# Mistake: `self` is not marked as written to.
- func: remove_offset_(Tensor self) -> Tensor(a!)

# Mistake: torchgen takes `true`, and PyTorch then fails to start.
- func: taper(Tensor self, bool periodic=true) -> Tensor

- func: envelope(Tensor self, int window) -> Tensor
  dispatch:
    CPU: envelope_cpu
    # Mistake: a misspelt dispatch key.
    Cuda: envelope_cuda
