// A device_vector that a plain C++ file copies and frees is still GPU memory there.
#include <thrust/device_vector.h>
#include <thrust/sequence.h>

thrust::device_vector<int>* count_to(int size) {
  auto* numbers = new thrust::device_vector<int>(size);
  thrust::sequence(numbers->begin(), numbers->end(), 1);
  return numbers;
}
