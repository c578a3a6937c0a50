#include <hip/hip_runtime_api.h>

#include <cstdio>

void fill_with_squares(int* values, int count);

int main() {
  int host[4], *device;
  if (hipMalloc(&device, sizeof host) != hipSuccess) return 1;
  fill_with_squares(device, 4);
  if (hipMemcpy(host, device, sizeof host, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  std::printf("%d %d %d %d\n", host[0], host[1], host[2], host[3]);
}
