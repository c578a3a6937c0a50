// CUB sorts by some of a key's bits also when Thrust's headers come first.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstring>
#include <cub/cub.cuh>
#include <vector>

// Keys are positive, so their bits order as they do.
template <class Key>
bool sorts_by_top_bits() {
  constexpr int kCount = 5000, kFirstBit = 20;
  std::vector<Key> keys(kCount), got(kCount);
  for (int i = 0; i < kCount; ++i) keys[i] = Key(i * 2654435761u >> 1);
  thrust::device_vector<Key> in(keys), out(kCount);
  size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    cub::DeviceRadixSort::SortKeys(scratch, bytes, in.data().get(), out.data().get(), kCount, kFirstBit, 32);
  };
  sort(nullptr);
  sort(thrust::device_vector<char>(bytes).data().get());
  thrust::copy(out.begin(), out.end(), got.begin());

  const auto top = [](Key key) {
    unsigned bits;
    std::memcpy(&bits, &key, sizeof bits);
    return bits >> kFirstBit;
  };
  std::stable_sort(keys.begin(), keys.end(), [&](Key a, Key b) { return top(a) < top(b); });
  return got == keys;
}

int main() { return !sorts_by_top_bits<float>() + 2 * !sorts_by_top_bits<unsigned>(); }
