// OpenMP's functions for a team of one. The front drops -fopenmp, so torch's own run time would tell of
// threads that never come, and work that is shared out by their number would be left undone.

#include <chrono>
#include <thread>

namespace {
// A program's own threads may use these too. A lock is an int in the smallest form that any omp.h gives it.
bool try_lock(int* lock) { return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE); }
}  // namespace

extern "C" {
int omp_get_thread_num() { return 0; }
int omp_get_num_threads() { return 1; }
int omp_get_max_threads() { return 1; }
int omp_get_thread_limit() { return 1; }
int omp_get_num_procs() { return 1; }
int omp_in_parallel() { return 0; }
int omp_get_level() { return 0; }
int omp_get_active_level() { return 0; }
int omp_get_dynamic() { return 0; }
int omp_get_nested() { return 0; }
void omp_set_num_threads(int) {}
void omp_set_dynamic(int) {}
void omp_set_nested(int) {}
void omp_set_max_active_levels(int) {}

double omp_get_wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void omp_init_lock(int* lock) { *lock = 0; }
void omp_destroy_lock(int*) {}
int omp_test_lock(int* lock) { return try_lock(lock); }
void omp_set_lock(int* lock) {
  while (!try_lock(lock)) std::this_thread::yield();
}
void omp_unset_lock(int* lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }
}
