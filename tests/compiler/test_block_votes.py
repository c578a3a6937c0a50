"""`__syncthreads_count`, `_and` and `_or` count the threads that run, also in a wave that is not full."""

import cuda_programs
import pytest

PROGRAM = r"""#include <cstdio>

// Threads outside [first, last) return early. Those from `split` on vote yes.
__global__ void vote(int* out, int first, int last, int split) {
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  if (thread < first || thread >= last) return;
  const int predicate = thread >= split ? 6 : 0;
  out[3 * thread] = __syncthreads_count(predicate);
  out[3 * thread + 1] = __syncthreads_and(predicate) != 0;
  out[3 * thread + 2] = __syncthreads_or(predicate) != 0;
}

__global__ void place(int* out) {
  extern __shared__ char dynamic[];
  out[0] = __syncthreads_count(threadIdx.x & 1);
  out[1] = __cvta_generic_to_shared(dynamic) % 1024;
}

int main(int arguments, char**) {
  int *out, checked = 0, wrong = 0;
  cudaMallocManaged(&out, 3 * 256 * sizeof(int));
  if (arguments > 1) {
    place<<<1, 128, 2048>>>(out);
    cudaDeviceSynchronize();
    printf("%d votes, offset %d", out[0], out[1]);
    return 0;
  }
  for (int side : {2, 4, 6, 8, 9, 16})
    for (int gone : {0, 1, side * side / 2 - 1}) {
      const int first = gone, last = side * side - gone;
      for (int split : {first, first + 1, last - 1, last}) {
        vote<<<1, dim3(side, side)>>>(out, first, last, split);
        cudaDeviceSynchronize();
        for (int* got = out + 3 * first; got < out + 3 * last; got += 3, ++checked)
          wrong += got[0] != last - split || got[1] != (split == first) || got[2] != (split < last);
      }
    }
  printf("%d of %d wrong\n", wrong, checked);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory, default_sdk, toolbox):
    return cuda_programs.build(tmp_path_factory.mktemp("votes"), PROGRAM, default_sdk, toolbox)


@pytest.mark.parametrize("arch", cuda_programs.BOTH_WAVE_SIZES)
def test_each_thread_gets_the_blocks_vote(program, arch):
    done = program.run(arch)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0 of 3660 wrong\n", "")


@pytest.mark.parametrize("arch", cuda_programs.BOTH_WAVE_SIZES)
def test_dynamic_shared_memory_still_begins_at_a_multiple_of_1_kib(program, arch):
    assert program.run(arch, "place").stdout == "64 votes, offset 0"
