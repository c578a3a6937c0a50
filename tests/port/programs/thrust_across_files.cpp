#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

thrust::device_vector<int>* count_to(int size);

int main() {
  auto* numbers = count_to(100);
  const thrust::host_vector<int> copy = *numbers;
  delete numbers;
  return copy[0] != 1 || copy[99] != 100;
}
