// Preloaded under every runner, to count kernel launches on their way to the HIP run time. Each launch
// that succeeds appends a line to $ROCM_ENV_LAUNCH_LOG/<pid>: the kernel's number, followed the first
// time by its symbol and its library. Uses no C++ library, as every process of a test run loads this.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

namespace {

struct Kernel {
  const void* handle;
  const char* symbol;
  pid_t named_in;
};

struct Extent {
  unsigned x, y, z;
};

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
Kernel* kernels;
size_t count, capacity;
int log_file = -1;
pid_t log_owner;

// Python loads the run time outside the global scope, where RTLD_NEXT does not look.
void* real(const char* name) {
  if (void* function = dlsym(RTLD_NEXT, name)) return function;
  const char* const sonames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"};
  for (const char* soname : sonames) {
    if (void* library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD)) return dlsym(library, name);
  }
  fprintf(stderr, "rocm-env: %s was called with no HIP run time loaded\n", name);
  abort();
}

void write_line(size_t number) {
  const pid_t process = getpid();
  if (log_owner != process) {
    const char* folder = getenv("ROCM_ENV_LAUNCH_LOG");
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, process);
    log_file = folder ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) : -1;
    log_owner = process;
  }
  Kernel& kernel = kernels[number];
  Dl_info place;
  if (kernel.named_in != process && dladdr(kernel.handle, &place)) {
    dprintf(log_file, "%zu %s %s\n", number, kernel.symbol, place.dli_fname);
    kernel.named_in = process;
  } else {
    dprintf(log_file, "%zu\n", number);
  }
}

int note(const void* handle, int error) {
  pthread_mutex_lock(&mutex);
  // Extensions register after torch's many kernels.
  size_t after = count;
  while (after && kernels[after - 1].handle != handle) --after;
  if (after && !error) write_line(after - 1);
  pthread_mutex_unlock(&mutex);
  return error;
}

}  // namespace

#define FORWARD(name, ...)                                                     \
  ({                                                                           \
    static const auto function = reinterpret_cast<decltype(&name)>(real(#name)); \
    function(__VA_ARGS__);                                                     \
  })

#define LAUNCH(name)                                                                                   \
  int name(const void* handle, Extent grid, Extent block, void** arguments, size_t shared, void* stream) { \
    return note(handle, FORWARD(name, handle, grid, block, arguments, shared, stream));                \
  }

extern "C" {

void __hipRegisterFunction(void* module, const void* handle, char* function_name, const char* symbol, unsigned limit,
                           void* thread, void* block, void* block_size, void* grid_size, void* wave_size) {
  pthread_mutex_lock(&mutex);
  if (count == capacity) kernels = static_cast<Kernel*>(realloc(kernels, (capacity = 2 * count + 64) * sizeof(Kernel)));
  kernels[count++] = {handle, symbol, 0};
  pthread_mutex_unlock(&mutex);
  FORWARD(__hipRegisterFunction, module, handle, function_name, symbol, limit, thread, block, block_size, grid_size,
          wave_size);
}

LAUNCH(hipLaunchKernel)
LAUNCH(hipLaunchKernel_spt)
LAUNCH(hipLaunchCooperativeKernel)

int hipLaunchKernelExC(const void* configuration, const void* handle, void** arguments) {
  return note(handle, FORWARD(hipLaunchKernelExC, configuration, handle, arguments));
}

int hipExtLaunchKernel(const void* handle, Extent grid, Extent block, void** arguments, size_t shared, void* stream,
                       void* start, void* stop, int flags) {
  return note(handle, FORWARD(hipExtLaunchKernel, handle, grid, block, arguments, shared, stream, start, stop, flags));
}
}
