// Tells the translator of PTX to leave the matrix hardware alone. The porter adds it for matrix_instructions = "software".
#pragma once

#ifdef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((device, used)) inline void rocm_env_software_matrices() {}
#endif
