"""For algorithms over whole arrays, which choose another method as these grow."""

from sweep.model import Case
from sweep.tables._calls import MIXED

ARRAYS = f"""
#include <vector>
{MIXED}
struct Odd {{ __host__ __device__ bool operator()(int a) const {{ return a & 1; }} }};
struct Least {{ template <class T> __host__ __device__ T operator()(T a, T b) const {{ return b < a ? b : a; }} }};
struct Smaller {{ template <class T> __host__ __device__ bool operator()(T a, T b) const {{ return a < b; }} }};
// On the GPU: numbers of both signs, of which some are equal.
template <class T> T* array(int count, unsigned long long range = 0, bool rising = false) {{
  std::vector<T> values(count + 1);
  unsigned long long noise = count;
  for (int i = 0; i <= count; ++i) {{
    noise = noise * 6364136223846793005 + 1442695040888963407;
    const long long bits = noise ^ noise >> 29;
    values[i] = rising ? T(i / range) : range ? T(noise / 65536 % range) : i % 9 == 8 ? values[i / 2] : T(bits >> (64 - 8 * sizeof(T)));
  }}
  T* on_device;
  cudaMalloc(&on_device, (count + 1) * sizeof(T));
  cudaMemcpy(on_device, values.data(), (count + 1) * sizeof(T), cudaMemcpyHostToDevice);
  return on_device;
}}
template <class T> T first(const T* on_device) {{
  T value;
  cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}}
template <class T> unsigned long long digest(const T* on_device, long count) {{
  std::vector<T> values(count + 1);
  cudaMemcpy(values.data(), on_device, count * sizeof(T), cudaMemcpyDeviceToHost);
  unsigned long long total = count;
  for (const T& value : values) total = mixed(value, total ^ total >> 31);
  return total;
}}
"""
SIZES = (1, 100, 1025, 5000, 70001)


def at_each_size(name, body, sizes=SIZES):
    """`body` has the size as n, and returns a digest."""
    each = f"for (int n : {{{str(sizes)[1:-1]}}}) total = total * 31 + [n]() -> unsigned long long {{ {body} }}();"
    return Case(name, f"unsigned long long total = 0; {each} return total;", host=True)
