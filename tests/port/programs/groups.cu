#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.cuh"

namespace cg = cooperative_groups;

__global__ void tiles(int* failed) {
  const int t = threadIdx.x;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto eight = cg::tiled_partition<8>(cg::this_thread_block());
  CHECK(cg::reduce(warp, t, cg::plus<int>()) == t / 32 * 1024 + 496);
  CHECK(cg::reduce(eight, t * .5, cg::less<double>()) == t / 8 * 4);
  CHECK(cg::reduce(eight, 1 << t % 8, cg::bit_or<int>()) == 255);
  CHECK(cg::inclusive_scan(eight, 2) == t % 8 * 2 + 2);
  CHECK(cg::exclusive_scan(warp, 1) == t % 32);
  const int2 pair = eight.shfl_down(make_int2(t, -t), 3);
  CHECK(pair.x == (t % 8 < 5 ? t + 3 : t) && pair.y == -pair.x);
  CHECK(warp.shfl(t, 1) == t / 32 * 32 + 1 && warp.shfl_xor(t, 16) == (t ^ 16) && eight.shfl_up(t, 7) == t - t % 8 / 7 * 7);
  CHECK(__ffs(warp.ballot(t % 32 > 4)) == 6);
  CHECK(warp.ballot(t == 33) == (t / 32 == 1 ? 2 : 0));
}

__global__ void labels(int* failed) {
  const int t = threadIdx.x, first = t / 32 * 32;
  const auto peers = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), t % 5);
  int count = 0, rank = 0, total = 0;
  for (int other = first; other < first + 32; ++other)
    if (other % 5 == t % 5) ++count, rank += other < t, total += other;
  CHECK(peers.size() == count && peers.thread_rank() == rank);
  CHECK(cg::reduce(peers, t, cg::plus<int>()) == total);
  CHECK(peers.shfl(t, 0) == first + t % 32 % 5);
  CHECK(cg::exclusive_scan(peers, 1) == rank);
}

__global__ void running(int* failed) {
  if (threadIdx.x % 4) return;
  const auto group = cg::coalesced_threads();
  CHECK(group.size() == 8 && group.thread_rank() == threadIdx.x % 32 / 4);
  CHECK(cg::reduce(group, int(threadIdx.x), cg::greater<int>()) == threadIdx.x / 32 * 32 + 28);
}

// In a block of 48 threads the second tile is half empty, and some of its threads exit as well.
__global__ void missing_voters(int* failed) {
  const int t = threadIdx.x;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  if (t >= 44) return;
  CHECK(warp.any(t == 40) == (t >= 32) && warp.all(t != 3) == (t >= 32));
  CHECK(warp.ballot(t % 2) == (t < 32 ? 0xaaaaaaaa : 0xaaa));
  CHECK(warp.match_any(t / 4) == 15u << t % 32 / 4 * 4);
  int invoked = 0;
  cg::invoke_one(warp, [&](int by) { invoked += by; }, 3);
  CHECK(cg::reduce(warp, invoked, cg::plus<int>()) == 3);
}

int main() { return run(tiles, 96) | run(labels, 128) | run(running, 128) | run(missing_voters, 48); }
