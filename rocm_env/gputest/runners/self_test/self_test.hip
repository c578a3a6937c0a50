// Compares a few results of the device with the host's. Emulators have got the first two wrong silently.
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr int kThreads = 128;

struct Results {
  double negated[kThreads];
  int bits[kThreads], neighbour[kThreads], mirrored[kThreads];
  float quotient[kThreads];
  int total;
};

__host__ __device__ unsigned long long pattern(int thread, int seed) {
  return 0x9e3779b97f4a7c15ull * (thread + seed);
}

__global__ void compute(Results* results, float x, int seed) {
  __shared__ int board[kThreads];
  const int thread = threadIdx.x;
  results->negated[thread] = double(-(x * thread));
  results->bits[thread] = __popcll(pattern(thread, seed));
  results->neighbour[thread] = __shfl_xor(thread, 17);
  results->quotient[thread] = thread / x;
  board[thread] = thread * seed;
  __syncthreads();
  results->mirrored[thread] = board[kThreads - 1 - thread];
  atomicAdd(&results->total, thread);
}

bool check(bool right, const char* what) {
  if (!right) printf("%s is wrong\n", what);
  return right;
}

int main() {
  Results *on_device, got{};
  hipError_t error = hipMalloc(&on_device, sizeof got);
  if (!error) error = hipMemset(on_device, 0, sizeof got);
  if (!error) compute<<<1, kThreads>>>(on_device, 1.5f, 3), error = hipGetLastError();
  if (!error) error = hipMemcpy(&got, on_device, sizeof got, hipMemcpyDeviceToHost);
  if (error) return printf("%s\n", hipGetErrorString(error)), 1;
  bool right = check(got.total == kThreads * (kThreads - 1) / 2, "an atomic sum");
  for (int thread = 0; thread < kThreads && right; ++thread) {
    right = check(got.negated[thread] == -1.5 * thread, "(double)-x") &&
            check(got.bits[thread] == __builtin_popcountll(pattern(thread, 3)), "a 64-bit population count") &&
            check(got.neighbour[thread] == (thread ^ 17), "a shuffle") &&
            check(got.quotient[thread] == thread / 1.5f, "a division") &&
            check(got.mirrored[thread] == (kThreads - 1 - thread) * 3, "shared memory after a barrier");
  }
  if (right) puts("self-test passed");
  return !right;
}
