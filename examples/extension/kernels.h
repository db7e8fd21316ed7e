#pragma once

#include <ATen/ATen.h>

at::Tensor echo_cpu(const at::Tensor& signal, int64_t delay, double decay);
void fade_cpu(at::Tensor& signal, int64_t length);
at::Tensor downsample_cpu(const at::Tensor& signal, int64_t factor);
void mix_into_cpu(at::Tensor& track, const at::Tensor& signal);
