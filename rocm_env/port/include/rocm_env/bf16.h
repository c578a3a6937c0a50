// Stands in for cuda_bf16.h, which brings the half types along.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
