#pragma once
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

#ifdef USE_CUDA
#include <libsignal/cuda_utils.h>
#define EVERYWHERE __host__ __device__
#else
#define EVERYWHERE
#endif

using torch::stable::Tensor;

EVERYWHERE inline float louder(float a, float b) { return a * a < b * b ? b : a; }
