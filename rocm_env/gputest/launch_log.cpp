// Preloaded under every runner, to count kernel launches on their way to the HIP run time. Each launch
// that succeeds appends a line to $ROCM_ENV_LAUNCH_LOG/<pid>: the kernel's number, followed the first
// time by its symbol and its library. Uses no C++ library, as every process of a test run loads this.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace {

struct Kernel {
  const void* handle;
  const char* symbol;
  const void* owner;  // an address in the library that the kernel counts for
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
  if (kernel.named_in != process && dladdr(kernel.owner, &place)) {
    dprintf(log_file, "%zu %s %s\n", number, kernel.symbol, place.dli_fname);
    kernel.named_in = process;
  } else {
    dprintf(log_file, "%zu\n", number);
  }
}

// The kernel's number plus one, or 0. Extensions register after torch's many kernels.
size_t find(const void* handle) {
  size_t after = count;
  while (after && kernels[after - 1].handle != handle) --after;
  return after;
}

void add(const void* handle, const char* symbol, const void* owner) {
  if (count == capacity) kernels = static_cast<Kernel*>(realloc(kernels, (capacity = 2 * count + 64) * sizeof(Kernel)));
  kernels[count++] = {handle, symbol, owner, 0};
}

int note(const void* handle, int error) {
  pthread_mutex_lock(&mutex);
  if (const size_t after = error ? 0 : find(handle)) write_line(after - 1);
  pthread_mutex_unlock(&mutex);
  return error;
}

}  // namespace

#define FORWARD(name, ...)                                                     \
  ({                                                                           \
    static const auto forwarded = reinterpret_cast<decltype(&name)>(real(#name)); \
    forwarded(__VA_ARGS__);                                                    \
  })

#define LAUNCH(name)                                                                                   \
  int name(const void* handle, Extent grid, Extent block, void** arguments, size_t shared, void* stream) { \
    return note(handle, FORWARD(name, handle, grid, block, arguments, shared, stream));                \
  }

extern "C" {

void __hipRegisterFunction(void* module, const void* handle, char* function_name, const char* symbol, unsigned limit,
                           void* thread, void* block, void* block_size, void* grid_size, void* wave_size) {
  pthread_mutex_lock(&mutex);
  add(handle, symbol, handle);
  pthread_mutex_unlock(&mutex);
  FORWARD(__hipRegisterFunction, module, handle, function_name, symbol, limit, thread, block, block_size, grid_size,
          wave_size);
}

// The driver's API launches by a handle of its own: for a registered kernel, or for one of a loaded module.
int hipGetFuncBySymbol(void** function, const void* handle) {
  const int error = FORWARD(hipGetFuncBySymbol, function, handle);
  pthread_mutex_lock(&mutex);
  const size_t after = error || find(*function) ? 0 : find(handle);
  if (after) add(*function, kernels[after - 1].symbol, handle);
  pthread_mutex_unlock(&mutex);
  return error;
}

int hipModuleGetFunction(void** function, void* module, const char* symbol) {
  const int error = FORWARD(hipModuleGetFunction, function, module, symbol);
  pthread_mutex_lock(&mutex);
  const size_t after = error ? 0 : find(*function);
  const bool known = after && !strcmp(kernels[after - 1].symbol, symbol);
  if (!error && !known) add(*function, strdup(symbol), __builtin_return_address(0));
  pthread_mutex_unlock(&mutex);
  return error;
}

int hipModuleLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                          unsigned block_y, unsigned block_z, unsigned shared, void* stream, void** arguments,
                          void** extra) {
  return note(function, FORWARD(hipModuleLaunchKernel, function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                shared, stream, arguments, extra));
}

int hipModuleLaunchCooperativeKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                     unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                     void* stream, void** arguments) {
  return note(function, FORWARD(hipModuleLaunchCooperativeKernel, function, grid_x, grid_y, grid_z, block_x, block_y,
                                block_z, shared, stream, arguments));
}

LAUNCH(hipLaunchKernel)
LAUNCH(hipLaunchKernel_spt)
LAUNCH(hipLaunchCooperativeKernel)
LAUNCH(hipLaunchCooperativeKernel_spt)

int hipLaunchKernelExC(const void* configuration, const void* handle, void** arguments) {
  return note(handle, FORWARD(hipLaunchKernelExC, configuration, handle, arguments));
}

int hipExtLaunchKernel(const void* handle, Extent grid, Extent block, void** arguments, size_t shared, void* stream,
                       void* start, void* stop, int flags) {
  return note(handle, FORWARD(hipExtLaunchKernel, handle, grid, block, arguments, shared, stream, start, stop, flags));
}
}
