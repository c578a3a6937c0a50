// How many instructions of each class a launch ran, for comparing kernels without a GPU.
#pragma once

#include "runtime/kernel.h"

namespace sim {

// Appends a line of JSON to the file that ROCM_ENV_SIM_COUNTS names, if it names one.
void log_counts(const Launch& launch, const std::vector<uint64_t>& visits);

}  // namespace sim
