"""Shape functions for the operators beside this file. A tensor is the list of its sizes."""

from torch.jit._shape_functions import add_bounded_compute_mapping, add_shape_compute_mapping


def same_shape(self: list[int]) -> list[int]:
    return [size for size in self]


def frames(self: list[int], size: int, hop: int) -> list[int]:
    assert self[-1] >= size, "the signal is shorter than one frame"
    return self[:-1] + [(self[-1] - size) // hop + 1, size]


def no_peaks(self: list[int]) -> list[int]:
    return [0]


def every_other_sample(self: list[int]) -> list[int]:
    return [(self[-1] + 1) // 2]


add_shape_compute_mapping("aten::soft_clip(Tensor self, Scalar knee=1) -> Tensor", same_shape)
add_shape_compute_mapping("aten::frames(Tensor self, int size, int hop=1) -> Tensor", frames)
add_bounded_compute_mapping("aten::peaks(Tensor self, float threshold) -> Tensor", no_peaks, every_other_sample)
# Mistake: the operator has since gained an argument.
add_shape_compute_mapping("aten::envelope(Tensor self) -> Tensor", same_shape)
