// CUTLASS's device-wide GEMM for sm_80, on a problem with ragged edges.
#include <cutlass/gemm/device/gemm.h>

#include "check.cuh"

using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <class T, class LayoutB, class Sum, class Block, class Warp, class Instruction, int Stages>
void multiply(const char* name) {
  using Gemm = cutlass::gemm::device::Gemm<T, RowMajor, T, LayoutB, Sum, RowMajor, Sum, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, Block,
                                           Warp, Instruction, cutlass::epilogue::thread::LinearCombination<Sum, 4, Sum, Sum>,
                                           cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, Stages>;
  constexpr int m = 70, n = 80, depth = 208;
  constexpr bool by_rows = std::is_same_v<LayoutB, RowMajor>;
  T *a = matrix_of<T>(m * depth, 3), *b = matrix_of<T>(depth * n, 11);
  Sum* c = matrix_of<Sum>(m * n, 1);
  const cutlass::Status status = Gemm()({{m, n, depth}, {a, depth}, {b, by_rows ? n : depth}, {c, n}, {c, n}, {Sum(1), Sum(0)}});
  if (status != cutlass::Status::kSuccess) printf("%s\n", cutlassGetStatusString(status));
  compare(name, m, n, depth, a, b, by_rows ? n : 1, by_rows ? 1 : depth, c);
}

int main() {
  multiply<cutlass::half_t, RowMajor, float, GemmShape<64, 64, 32>, GemmShape<32, 32, 32>, GemmShape<16, 8, 16>, 3>("f16");
  // This takes 80 KiB of shared memory.
  multiply<int8_t, ColumnMajor, int, GemmShape<64, 64, 128>, GemmShape<32, 32, 128>, GemmShape<16, 8, 32>, 5>("int8");
}
