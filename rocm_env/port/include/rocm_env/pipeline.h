// cuda::pipeline and the __pipeline functions. A copy is over when its call returns, so a thread never waits for its own.
#pragma once

#include "barrier.h"

#ifdef __HIP__

#define ROCM_ENV_PIPELINE __device__ inline __attribute__((always_inline))

ROCM_ENV_PIPELINE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  rocm_env::copy_together(rocm_env::OneThread(), to, from, size - zeros, zeros ? 1 : size);
  for (size_t i = size - zeros; i < size; ++i) static_cast<char*>(to)[i] = 0;
}
ROCM_ENV_PIPELINE void __pipeline_commit() {}
ROCM_ENV_PIPELINE void __pipeline_wait_prior(size_t) {}
ROCM_ENV_PIPELINE void __pipeline_arrive_on(__mbarrier_t*) {}

namespace rocm_env {

struct PipelineStage {
  cuda::barrier<cuda::thread_scope_block> filled, emptied;
};

}  // namespace rocm_env

namespace cuda {

enum class pipeline_role { producer, consumer };

template <thread_scope Scope, uint8_t Stages>
struct pipeline_shared_state {
  static_assert(Scope == thread_scope_block || Scope == thread_scope_thread, "rocm-env's cuda::pipeline spans a block at most");
  rocm_env::PipelineStage stages[Stages];
  uint32_t producers, members;
};

template <thread_scope Scope>
class pipeline {
 public:
  template <uint8_t Stages>
  ROCM_ENV_PIPELINE explicit pipeline(pipeline_shared_state<Scope, Stages>* state)
      : stages_(state->stages), members_(&state->members), count_(Stages) {}

  // The stages' barriers start in phase 0, so waiting for the end of phase 1 lets the first round through.
  ROCM_ENV_PIPELINE void producer_acquire() { stage(head_).emptied.wait_parity(!parity(head_)); }
  ROCM_ENV_PIPELINE void producer_commit() { (void)stage(head_).filled.arrive(), advance(head_); }
  ROCM_ENV_PIPELINE void consumer_wait() { stage(tail_).filled.wait_parity(parity(tail_)); }
  ROCM_ENV_PIPELINE void consumer_release() { (void)stage(tail_).emptied.arrive(), advance(tail_); }
  ROCM_ENV_PIPELINE bool quit() { return __scoped_atomic_fetch_sub(members_, 1u, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_WRKGRP) == 1; }

 private:
  // A position counts two rounds of the stages.
  ROCM_ENV_PIPELINE bool parity(uint32_t position) const { return position >= count_; }
  ROCM_ENV_PIPELINE rocm_env::PipelineStage& stage(uint32_t position) const { return stages_[position - parity(position) * count_]; }
  ROCM_ENV_PIPELINE void advance(uint32_t& position) const { position = position + 1 == 2 * count_ ? 0 : position + 1; }

  rocm_env::PipelineStage* stages_;
  uint32_t* members_;
  uint32_t count_, head_ = 0, tail_ = 0;
};

template <>
class pipeline<thread_scope_thread> {
 public:
  ROCM_ENV_PIPELINE void producer_acquire() {}
  ROCM_ENV_PIPELINE void producer_commit() {}
  ROCM_ENV_PIPELINE void consumer_wait() {}
  ROCM_ENV_PIPELINE void consumer_release() {}
  ROCM_ENV_PIPELINE bool quit() { return true; }
};

ROCM_ENV_PIPELINE pipeline<thread_scope_thread> make_pipeline() { return {}; }

// With a count of 0, every thread is both a producer and a consumer.
template <class Group, thread_scope Scope, uint8_t Stages>
ROCM_ENV_PIPELINE pipeline<Scope> make_pipeline(const Group& group, pipeline_shared_state<Scope, Stages>* state, size_t producers = 0) {
  if constexpr (Scope == thread_scope_thread) {
    return {};
  } else {
    if (group.thread_rank() == 0) {
      state->members = group.size();
      for (auto& stage : state->stages) {
        init(&stage.filled, producers ? producers : group.size());
        init(&stage.emptied, group.size() - producers);
      }
    }
    group.sync();
    return pipeline<Scope>(state);
  }
}

template <class Group, thread_scope Scope, uint8_t Stages>
ROCM_ENV_PIPELINE pipeline<Scope> make_pipeline(const Group& group, pipeline_shared_state<Scope, Stages>* state, pipeline_role role) {
  if (group.thread_rank() == 0) state->producers = 0;
  group.sync();
  if (role == pipeline_role::producer) __scoped_atomic_fetch_add(&state->producers, 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  group.sync();
  return cuda::make_pipeline(group, state, size_t(state->producers));
}

template <uint8_t Prior>
ROCM_ENV_PIPELINE void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>&) {}

template <thread_scope Scope>
ROCM_ENV_PIPELINE void pipeline_producer_commit(pipeline<thread_scope_thread>&, barrier<Scope>&) {}

}  // namespace cuda

#undef ROCM_ENV_PIPELINE

#endif  // __HIP__
