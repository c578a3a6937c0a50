// The functions that clang's OpenMP code calls, on top of GNU's interface. That is the one which pip's torch
// loads, and LLVM's and Intel's runtimes have it too. So an extension shares torch's threads and their number,
// and its package depends on no OpenMP library. Where the process has none, a team is one thread.

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <thread>
#include <utility>

namespace {

void* runtime() {
  static void* const handle = [] {
    // A library's handle also finds what that library has loaded, under whichever file name.
    for (const char* name : {"libtorch_cpu.so", "libgomp.so.1"}) {
      void* loaded = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
      if (loaded && dlsym(loaded, "GOMP_parallel")) return loaded;
    }
    return dlopen("libgomp.so.1", RTLD_LAZY);
  }();
  return handle;
}

// Calls the runtime's function of that name, or gives `alone`.
#define CALL(name, alone, ...)                                                             \
  [](auto... arguments) {                                                                  \
    static void* const found = runtime() ? dlsym(runtime(), #name) : nullptr;              \
    using Result = decltype(alone);                                                        \
    return found ? reinterpret_cast<Result (*)(decltype(arguments)...)>(found)(arguments...) : alone; \
  }(__VA_ARGS__)

bool try_lock(int* lock) { return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE); }
void unlock(int* lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }
void lock(int* lock) {
  while (!try_lock(lock)) std::this_thread::yield();
}

// What a thread knows of the loop that it shares. A nested region has its own.
struct Loop {
  uint64_t first, stride, count;
  bool started, ordered;
  long chunk;
  Loop* outer;  // of the region around one whose `if` was false
};
thread_local Loop loop;
thread_local unsigned threads_asked;

constexpr size_t kMaxShared = 128;  // variables that a region uses from outside

struct Region {
  void* body;
  void* shared[kMaxShared];
};

template <size_t>
using Pointer = void*;

// The caller clears the stack, so a function may be given more arguments than it takes.
template <size_t... At>
void call_body(const Region& region, int32_t* thread, std::index_sequence<At...>) {
  reinterpret_cast<void (*)(int32_t*, int32_t*, Pointer<At>...)>(region.body)(thread, thread, region.shared[At]...);
}

void run_region(void* region) {
  const Loop outer = loop;
  int32_t thread = CALL(omp_get_thread_num, 0);
  call_body(*static_cast<Region*>(region), &thread, std::make_index_sequence<kMaxShared>());
  loop = outer;
}

template <class Index, class Step>
uint64_t iterations(Index first, Index last, Step step) {
  if (step > 0 ? last < first : first < last) return 0;
  return step > 0 ? (uint64_t(last) - uint64_t(first)) / step + 1 : (uint64_t(first) - uint64_t(last)) / -step + 1;
}

enum Schedule { kStaticChunks = 33, kStaticAligned = 45, kOrderedFirst = 65, kOrderedLast = 71, kModifiers = 3 << 29 };

template <class Index, class Step>
void share_statically(int schedule, int32_t* has_last, Index* first, Index* last, Step* stride, Step step, Step chunk) {
  const uint64_t count = iterations(*first, *last, step);
  const uint64_t thread = CALL(omp_get_thread_num, 0), team = CALL(omp_get_num_threads, 1);
  schedule &= ~kModifiers;
  uint64_t start, size;
  if (schedule == kStaticChunks || schedule == kStaticAligned) {
    size = std::clamp<uint64_t>(chunk, 1, std::max<uint64_t>(count, 1));
    const uint64_t chunks = (count + size - 1) / size;
    start = std::min(thread * size, count);
    *stride = std::min(team, chunks) * size * step;
    *has_last = count && thread == (chunks - 1) % team;
    if (start == count) size = 0;
  } else {
    size = count / team + (thread < count % team);
    start = thread * (count / team) + std::min(thread, count % team);
    *stride = count * step;
    *has_last = size && start + size == count;
  }
  if (!count) return;
  *first += start * step;
  *last = *first + (size - 1) * step;
}

template <class Index, class Step>
void start_loop(int schedule, Index first, Index last, Step step, Step chunk) {
  schedule &= ~kModifiers;
  const bool ordered = schedule >= kOrderedFirst && schedule <= kOrderedLast;
  loop = {uint64_t(first), uint64_t(step), iterations(first, last, step), false, ordered, std::max<long>(chunk, 1),
          loop.outer};
}

template <class Index, class Step>
int next_chunk(int32_t* has_last, Index* first, Index* last, Step* stride) {
  long start = 0, end = loop.count;
  bool found;
  if (std::exchange(loop.started, true)) {
    found = loop.ordered ? CALL(GOMP_loop_ordered_dynamic_next, false, &start, &end)
                         : CALL(GOMP_loop_dynamic_next, false, &start, &end);
  } else {
    found = loop.ordered ? CALL(GOMP_loop_ordered_dynamic_start, true, 0L, end, 1L, loop.chunk, &start, &end)
                         : CALL(GOMP_loop_dynamic_start, true, 0L, end, 1L, loop.chunk, &start, &end);
  }
  if (!found || start == end) return CALL(GOMP_loop_end_nowait, void()), 0;
  *first = loop.first + start * loop.stride;
  *last = loop.first + (end - 1) * loop.stride;
  *stride = loop.stride;
  *has_last = uint64_t(end) == loop.count;
  return 1;
}

// The start of clang's record of a task. A task is run at once, by the thread that makes it.
struct Task {
  void* shared;
  int32_t (*body)(int32_t, Task*);
  int32_t part;
  int32_t (*destroy)(int32_t, Task*);
};
struct alignas(64) TaskHeader {
  bool has_destructors, running, resumed;
};
constexpr int kTaskHasDestructors = 8;

void finish(Task* task) {
  TaskHeader* header = reinterpret_cast<TaskHeader*>(task) - 1;
  if (header->has_destructors) task->destroy(0, task);
  std::free(header);
}

}  // namespace

extern "C" {

int32_t __kmpc_global_thread_num(void*) { return 0; }  // only ever handed back to these functions
void __kmpc_push_num_threads(void*, int32_t, int32_t count) { threads_asked = count; }
void __kmpc_push_proc_bind(void*, int32_t, int) {}

void __kmpc_fork_call(void*, int32_t count, void* body, ...) {
  if (size_t(count) > kMaxShared) std::abort();
  Region region = {body, {}};
  va_list shared;
  va_start(shared, body);
  for (int at = 0; at < count; ++at) region.shared[at] = va_arg(shared, void*);
  va_end(shared);
  const unsigned threads = std::exchange(threads_asked, 0);
  runtime() ? CALL(GOMP_parallel, void(), &run_region, &region, threads, 0u) : run_region(&region);
}

// For a region whose `if` is false. It still is a team of its own.
void __kmpc_serialized_parallel(void*, int32_t) {
  threads_asked = 0;
  loop.outer = new (std::malloc(sizeof(Loop))) Loop(loop);
  CALL(GOMP_parallel_start, void(), +[](void*) {}, nullptr, 1u);
}
void __kmpc_end_serialized_parallel(void*, int32_t) {
  CALL(GOMP_parallel_end, void());
  Loop* const outer = loop.outer;
  loop = *outer;
  std::free(outer);
}

#define LOOPS(suffix, Index, Step)                                                                          \
  void __kmpc_for_static_init_##suffix(void*, int32_t, int32_t schedule, int32_t* has_last, Index* first,   \
                                       Index* last, Step* stride, Step step, Step chunk) {                  \
    share_statically(schedule, has_last, first, last, stride, step, chunk);                                 \
  }                                                                                                         \
  void __kmpc_dispatch_init_##suffix(void*, int32_t, int32_t schedule, Index first, Index last, Step step,  \
                                     Step chunk) {                                                          \
    start_loop(schedule, first, last, step, chunk);                                                         \
  }                                                                                                         \
  int __kmpc_dispatch_next_##suffix(void*, int32_t, int32_t* has_last, Index* first, Index* last,           \
                                    Step* stride) {                                                         \
    return next_chunk(has_last, first, last, stride);                                                       \
  }                                                                                                         \
  void __kmpc_dispatch_fini_##suffix(void*, int32_t) {}
LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)
void __kmpc_for_static_fini(void*, int32_t) {}
void __kmpc_dispatch_deinit(void*, int32_t) {}
void __kmpc_ordered(void*, int32_t) { CALL(GOMP_ordered_start, void()); }
void __kmpc_end_ordered(void*, int32_t) { CALL(GOMP_ordered_end, void()); }

void __kmpc_barrier(void*, int32_t) { CALL(GOMP_barrier, void()); }
void __kmpc_flush(void*) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __kmpc_critical(void*, int32_t, int* name) { lock(name); }
void __kmpc_critical_with_hint(void*, int32_t, int* name, uint32_t) { lock(name); }
void __kmpc_end_critical(void*, int32_t, int* name) { unlock(name); }
int32_t __kmpc_master(void*, int32_t) { return CALL(omp_get_thread_num, 0) == 0; }
void __kmpc_end_master(void*, int32_t) {}
int32_t __kmpc_masked(void*, int32_t, int32_t thread) { return CALL(omp_get_thread_num, 0) == thread; }
void __kmpc_end_masked(void*, int32_t) {}
int32_t __kmpc_single(void*, int32_t) { return CALL(GOMP_single_start, true); }
void __kmpc_end_single(void*, int32_t) {}

// Each thread adds its part to the result, one at a time.
int32_t __kmpc_reduce_nowait(void*, int32_t, int32_t, size_t, void*, void*, int* name) { return lock(name), 1; }
void __kmpc_end_reduce_nowait(void*, int32_t, int* name) { unlock(name); }
int32_t __kmpc_reduce(void*, int32_t, int32_t, size_t, void*, void*, int* name) { return lock(name), 1; }
void __kmpc_end_reduce(void*, int32_t, int* name) {
  unlock(name);
  CALL(GOMP_barrier, void());
}

Task* __kmpc_omp_task_alloc(void*, int32_t, int32_t flags, size_t size, size_t shared_size, decltype(Task::body) body) {
  const auto aligned = [](size_t bytes) { return (bytes + alignof(TaskHeader) - 1) & -alignof(TaskHeader); };
  void* memory = std::aligned_alloc(alignof(TaskHeader), sizeof(TaskHeader) + aligned(size) + aligned(shared_size));
  Task* task = reinterpret_cast<Task*>(new (memory) TaskHeader{bool(flags & kTaskHasDestructors)} + 1);
  task->shared = reinterpret_cast<char*>(task) + aligned(size);
  task->body = body;
  task->part = 0;
  return task;
}
int32_t __kmpc_omp_task(void*, int32_t, Task* task) {
  TaskHeader* header = reinterpret_cast<TaskHeader*>(task) - 1;
  if (std::exchange(header->running, true)) return header->resumed = true, 0;  // an untied task, for its next part
  do task->body(0, task);
  while (std::exchange(header->resumed, false));
  return finish(task), 0;
}
int32_t __kmpc_omp_task_with_deps(void*, int32_t, Task* task) { return __kmpc_omp_task(nullptr, 0, task); }
void __kmpc_omp_task_begin_if0(void*, int32_t, Task*) {}
void __kmpc_omp_task_complete_if0(void*, int32_t, Task* task) { finish(task); }
int32_t __kmpc_omp_taskwait(void*, int32_t) { return 0; }
void __kmpc_omp_taskwait_deps_51() {}
int32_t __kmpc_omp_taskyield(void*, int32_t, int) { return 0; }
void __kmpc_taskgroup(void*, int32_t) {}
void __kmpc_end_taskgroup(void*, int32_t) {}

#define ASKS(name, alone) \
  int name() { return CALL(name, alone); }
ASKS(omp_get_thread_num, 0)
ASKS(omp_get_num_threads, 1)
ASKS(omp_get_max_threads, 1)
ASKS(omp_get_thread_limit, 1)
ASKS(omp_get_num_procs, 1)
ASKS(omp_in_parallel, 0)
ASKS(omp_get_level, 0)
ASKS(omp_get_active_level, 0)
ASKS(omp_get_max_active_levels, 1)
ASKS(omp_get_dynamic, 0)
ASKS(omp_get_nested, 0)

#define SETS(name) \
  void name(int value) { CALL(name, void(), value); }
SETS(omp_set_num_threads)
SETS(omp_set_dynamic)
SETS(omp_set_nested)
SETS(omp_set_max_active_levels)

double omp_get_wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A lock is an int in the smallest form that any omp.h gives it.
void omp_init_lock(int* held) { *held = 0; }
void omp_destroy_lock(int*) {}
int omp_test_lock(int* held) { return try_lock(held); }
void omp_set_lock(int* held) { lock(held); }
void omp_unset_lock(int* held) { unlock(held); }
}
