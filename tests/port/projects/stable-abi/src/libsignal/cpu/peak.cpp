#include <libsignal/common.h>

static Tensor peak(Tensor rows) {
  Tensor peaks = torch::stable::new_zeros(rows, {rows.size(0)});
  const auto* in = static_cast<const float*>(rows.data_ptr());
  auto* out = static_cast<float*>(peaks.data_ptr());
  for (int64_t i = 0; i < rows.numel(); ++i) out[i / rows.size(1)] = louder(out[i / rows.size(1)], in[i]);
  return peaks;
}

STABLE_TORCH_LIBRARY(stable_signal, m) { m.def("peak(Tensor rows) -> Tensor"); }
STABLE_TORCH_LIBRARY_IMPL(stable_signal, CPU, m) { m.impl("peak", TORCH_BOX(&peak)); }
