// Small whole numbers, so that every product is exact, and a comparison with the CPU's.
#pragma once

#include <cstdio>

template <class T>
T* matrix_of(int count, int seed) {
  T* values;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; ++i) values[i] = T((i * seed + i / 7) % 5 - 2);
  return values;
}

// A and C are row-major. Element (k, column) of B is at k * down + column * across.
template <class T, class Sum>
void compare(const char* name, int m, int n, int depth, const T* a, const T* b, int down, int across, const Sum* c) {
  int wrong = cudaDeviceSynchronize() != cudaSuccess;
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int k = 0; k < depth; ++k) sum += float(a[i / n * depth + k]) * float(b[k * down + i % n * across]);
    wrong += float(c[i]) != sum;
  }
  printf("%s: %d wrong\n", name, wrong);
}
