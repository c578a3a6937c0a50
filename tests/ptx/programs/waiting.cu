// Barriers for part of a block, mbarrier, cuda::barrier and pipelines.
#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "report.cuh"

namespace cg = cooperative_groups;

CHECK(named_barriers) {
  __shared__ unsigned tile[THREADS];
  unsigned total = 0;
  for (unsigned round = 0; round < 3; ++round) {
    if (t < 64) {  // these produce, and warps 2 to 4 consume
      tile[t] = in[t + round];
      asm volatile("bar.arrive 1, 160;" ::: "memory");
      asm volatile("bar.sync 2, %0;" ::"r"(THREADS) : "memory");
    } else {
      asm volatile("barrier.sync 1, 160;" ::: "memory");
      tile[t] = tile[t % 64] + 1;
      asm volatile("bar.sync 3, 96;" ::: "memory");
      total += tile[THREADS + 63 - t];
      asm volatile("bar.sync 3, 96; bar.arrive 2, 160;" ::: "memory");
    }
  }
  return total;
}

CHECK(mbarrier_in_ptx) {
  __shared__ unsigned long long barrier;
  __shared__ unsigned tile[2][THREADS];
  const unsigned address = __cvta_generic_to_shared(&barrier);
  if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address), "r"(THREADS + 2) : "memory");
  __syncthreads();
  unsigned pending = 0;
  if (t == 0) {
    asm volatile("{ .reg .b64 state; mbarrier.arrive_drop.noComplete.shared.b64 state, [%1], 2; mbarrier.pending_count.b64 %0, state; }"
                 : "=r"(pending) : "r"(address) : "memory");
  }
  __syncthreads();
  tile[0][t] = in[t];
  asm volatile("{ .reg .b64 state; .reg .pred p; mbarrier.arrive.shared.b64 state, [%0];"
               " WAIT: mbarrier.test_wait.shared.b64 p, [%0], state; @!p bra WAIT; }" ::"r"(address) : "memory");
  asm volatile("cp.async.ca.shared.global [%1], [%2], 4; cp.async.mbarrier.arrive.noinc.shared.b64 [%0];"
               "{ .reg .pred p; WAIT: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 1; @!p bra WAIT; }" ::"r"(address),
               "r"(unsigned(__cvta_generic_to_shared(&tile[1][t]))), "l"(in + 2 * t) : "memory");
  const unsigned result = tile[0][THREADS - 1 - t] + tile[1][(t + 64) % THREADS] + pending;
  __syncthreads();
  if (t == 0) asm volatile("mbarrier.inval.b64 [%0];" ::"l"(&barrier) : "memory");
  return result;
}

CHECK(primitives) {
  __shared__ __mbarrier_t barrier;
  __shared__ uint4 tile[THREADS];
  if (t == 0) __mbarrier_init(&barrier, THREADS);
  __syncthreads();
  __pipeline_memcpy_async(tile + t, in + 4 * t, 16, t % 2 ? 6 : 0);
  __pipeline_commit();
  __pipeline_arrive_on(&barrier);
  const auto token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) {
  }
  __pipeline_wait_prior(0);
  const uint4 other = tile[THREADS - 1 - t];
  return other.x + other.z + other.w;
}

CHECK(barrier_class) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ __align__(16) unsigned tile[2 * THREADS];
  const auto block = cg::this_thread_block();
  if (t == 0) init(&barrier, block.size());
  block.sync();
  unsigned total = 0;
  for (unsigned round = 0; round < 3; ++round) {
    cuda::memcpy_async(block, tile, in + round, sizeof(unsigned) * THREADS, barrier);
    if (t < 10) cuda::memcpy_async(tile + THREADS + 4 * t, in + 8 * t + 4 * round, cuda::aligned_size_t<16>(16), barrier);
    barrier.arrive_and_wait();
    total += tile[THREADS - 1 - t] * tile[THREADS + t % 40];
    auto token = barrier.arrive();
    barrier.wait(std::move(token));
  }
  return total;
}

CHECK(pipeline_of_a_thread) {
  __shared__ unsigned tile[2][THREADS];
  auto pipeline = cuda::make_pipeline();
  for (unsigned stage = 0; stage < 2; ++stage) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&tile[stage][t], in + 3 * t + stage, sizeof(unsigned), pipeline);
    pipeline.producer_commit();
  }
  cuda::pipeline_consumer_wait_prior<0>(pipeline);
  return tile[0][t] - tile[1][t];
}

CHECK(pipeline_of_a_block) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ unsigned tile[2][THREADS];
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  unsigned total = 0;
  for (unsigned done = 0, fetched = 0; done < 7; ++done) {
    for (; fetched < 7 && fetched < done + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tile[fetched % 2], in + fetched * THREADS, sizeof tile[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    total = total * 3 + tile[done % 2][THREADS - 1 - t];
    pipeline.consumer_release();
  }
  return total;
}

CHECK(pipeline_with_roles) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ unsigned tile[2][64];
  const auto role = t < 64 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
  auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, role);
  unsigned total = 0;
  for (unsigned round = 0; round < 5; ++round) {
    if (role == cuda::pipeline_role::producer) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&tile[round % 2][t], in + t + 64 * round, sizeof(unsigned), pipeline);
      pipeline.producer_commit();
    } else {
      pipeline.consumer_wait();
      total = total * 3 + tile[round % 2][t % 64];
      pipeline.consumer_release();
    }
  }
  return total;
}

int main() { return report(); }
