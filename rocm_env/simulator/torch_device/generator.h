// Random numbers on the `cuda` device.
#pragma once

#include <ATen/core/Generator.h>

namespace sim {

const at::Generator& default_generator();
at::Generator new_generator();

// A CPU generator for one operator, seeded from the state of `generator`, which moves on.
at::Generator host_generator(const at::Generator& generator);

}  // namespace sim
