// The porter cannot see a name that a macro pastes together, so it wraps the pasting in ROCM_ENV_PASTED. That
// gives the 32-lane version of a warp function, and any other name as it is.
#pragma once

#define ROCM_ENV_PASTED(name) ROCM_ENV_EXPAND_SECOND(ROCM_ENV_FOR_##name, name, )
#define ROCM_ENV_EXPAND_SECOND(...) ROCM_ENV_SECOND(__VA_ARGS__)
#define ROCM_ENV_SECOND(first, second, ...) second

#define ROCM_ENV_FOR___shfl , rocm_env_shfl
#define ROCM_ENV_FOR___shfl_sync , rocm_env_shfl_sync
#define ROCM_ENV_FOR___shfl_up , rocm_env_shfl_up
#define ROCM_ENV_FOR___shfl_up_sync , rocm_env_shfl_up_sync
#define ROCM_ENV_FOR___shfl_down , rocm_env_shfl_down
#define ROCM_ENV_FOR___shfl_down_sync , rocm_env_shfl_down_sync
#define ROCM_ENV_FOR___shfl_xor , rocm_env_shfl_xor
#define ROCM_ENV_FOR___shfl_xor_sync , rocm_env_shfl_xor_sync
#define ROCM_ENV_FOR___ballot , rocm_env_ballot
#define ROCM_ENV_FOR___ballot_sync , rocm_env_ballot_sync
#define ROCM_ENV_FOR___any , rocm_env_any
#define ROCM_ENV_FOR___any_sync , rocm_env_any_sync
#define ROCM_ENV_FOR___all , rocm_env_all
#define ROCM_ENV_FOR___all_sync , rocm_env_all_sync
#define ROCM_ENV_FOR___activemask , rocm_env_activemask
#define ROCM_ENV_FOR___syncwarp , rocm_env_syncwarp
#define ROCM_ENV_FOR___match_any_sync , rocm_env_match_any_sync
#define ROCM_ENV_FOR___match_all_sync , rocm_env_match_all_sync
#define ROCM_ENV_FOR___reduce_add_sync , rocm_env_reduce_add_sync
#define ROCM_ENV_FOR___reduce_min_sync , rocm_env_reduce_min_sync
#define ROCM_ENV_FOR___reduce_max_sync , rocm_env_reduce_max_sync
#define ROCM_ENV_FOR___reduce_and_sync , rocm_env_reduce_and_sync
#define ROCM_ENV_FOR___reduce_or_sync , rocm_env_reduce_or_sync
#define ROCM_ENV_FOR___reduce_xor_sync , rocm_env_reduce_xor_sync
