// CPU tensors on the bytes of `cuda` tensors, for the time of one operator, and the way back.
#pragma once

#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>
#include <c10/core/CPUAllocator.h>

#include <cstring>
#include <utility>
#include <vector>

#include "runtime/problems.h"

namespace sim {

inline const c10::Device kGpu(c10::kCUDA, 0);

class HostViews {
 public:
  c10::Storage to_host(const c10::Storage& storage) {
    for (const auto& [gpu, host] : storages_) {
      if (gpu.is_alias_of(storage)) return host;
    }
    c10::DataPtr borrowed(const_cast<void*>(storage.data()), c10::Device(c10::kCPU));
    c10::Storage host({}, storage.nbytes(), std::move(borrowed), c10::GetCPUAllocator(), storage.resizable());
    return storages_.emplace_back(storage, std::move(host)).second;
  }

  at::Tensor to_host(const at::Tensor& tensor) {
    if (!tensor.defined() || !tensor.is_cuda()) return tensor;
    for (const auto& [gpu, host] : tensors_) {
      if (gpu.is_same(tensor)) return host;
    }
    at::Tensor host = counterpart<true>(tensor);
    return tensors_.emplace_back(tensor, std::move(host)).second;
  }

  // The operator may have resized its arguments, or given them other storage.
  void write_back(const at::Tensor& gpu) {
    if (!gpu.defined() || !gpu.is_cuda()) return;
    const at::Tensor host = to_host(gpu);
    const bool unchanged = gpu.layout() == c10::kStrided && host.sizes() == gpu.sizes() &&
                           host.strides() == gpu.strides() && host.storage_offset() == gpu.storage_offset() &&
                           shared_result(host.storage()).is_alias_of(gpu.storage());
    if (!unchanged) follow<false>(gpu, host);
  }

  at::Tensor to_gpu(const at::Tensor& tensor) {
    if (!tensor.defined() || !tensor.is_cpu()) return tensor;
    for (const auto& [gpu, host] : tensors_) {
      if (host.is_same(tensor)) return gpu;
    }
    return counterpart<false>(tensor);
  }

 private:
  static c10::DataPtr copied(const c10::Storage& host) {
    if (!host.data()) return {nullptr, kGpu};
    c10::DataPtr bytes = c10::GetAllocator(c10::kCUDA)->allocate(host.nbytes());
    memcpy(bytes.get(), host.data(), host.nbytes());
    return bytes;
  }

  c10::Storage to_gpu(const c10::Storage& storage) {
    for (auto& [gpu, host] : storages_) {
      if (!host.is_alias_of(storage)) continue;
      if (host.data() != gpu.data()) {
        gpu.set_data_ptr_noswap(copied(host));
        gpu.set_nbytes(host.nbytes());
        borrow(host, gpu);
      }
      return gpu;
    }
    c10::Storage gpu({}, storage.nbytes(), copied(storage), c10::GetAllocator(c10::kCUDA), true);
    results_.emplace_back(gpu, storage);
    return gpu;
  }

  static void borrow(c10::Storage& host, const c10::Storage& gpu) {
    host.set_data_ptr_noswap({const_cast<void*>(gpu.data()), c10::Device(c10::kCPU)});
  }

  // Results that share a storage on the CPU share one on the GPU.
  c10::Storage shared_result(const c10::Storage& storage) {
    for (const auto& [gpu, host] : results_) {
      if (host.is_alias_of(storage)) return gpu;
    }
    return to_gpu(storage);
  }

  template <bool on_host>
  at::Tensor moved(const at::Tensor& tensor) {
    return on_host ? to_host(tensor) : to_gpu(tensor);
  }

  template <bool on_host>
  at::Tensor counterpart(const at::Tensor& model) {
    if (model.is_quantized() || model.is_nested() || model.is_mkldnn()) {
      rocm_env_sim_throw_unsupported("quantized and nested tensors on the GPU");
    }
    const c10::Device device = on_host ? c10::Device(c10::kCPU) : kGpu;
    c10::DispatchKeySet keys(c10::computeDispatchKey(model.scalar_type(), model.layout(), device));
    at::Tensor tensor;
    if (model.layout() == c10::kStrided) {
      if (model._is_zerotensor()) keys = keys.add(c10::DispatchKey::ZeroTensor);
      c10::Storage storage = on_host ? to_host(model.storage()) : shared_result(model.storage());
      tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, model.dtype());
      tensor._set_conj(model.is_conj());
      tensor._set_neg(model.is_neg());
    } else if (model.is_sparse()) {
      tensor = at::detail::make_tensor<at::SparseTensorImpl>(keys, model.dtype());
    } else {
      tensor = at::detail::make_tensor<at::SparseCsrTensorImpl>(keys, device, model.layout(), model.dtype());
    }
    follow<on_host>(tensor, model);
    return tensor;
  }

  template <bool on_host>
  void follow(const at::Tensor& tensor, const at::Tensor& model) {
    c10::TensorImpl *own = tensor.unsafeGetTensorImpl(), *other = model.unsafeGetTensorImpl();
    if (model.layout() == c10::kStrided) {
      c10::Storage storage = on_host ? to_host(model.storage()) : shared_result(model.storage());
      if (!storage.is_alias_of(tensor.storage())) own->set_storage_keep_dtype(std::move(storage));
      own->set_sizes_and_strides(model.sizes(), model.strides(), model.storage_offset());
    } else if (model.is_sparse()) {
      auto *to = static_cast<at::SparseTensorImpl*>(own), *from = static_cast<at::SparseTensorImpl*>(other);
      const bool changeable = to->allow_tensor_metadata_change();
      to->set_allow_tensor_metadata_change(true);
      to->raw_resize_(from->sparse_dim(), from->dense_dim(), model.sizes());
      to->set_indices_and_values_unsafe(moved<on_host>(from->indices()), moved<on_host>(from->values()));
      to->set_coalesced(from->coalesced());
      to->set_allow_tensor_metadata_change(changeable);
    } else {
      auto* from = static_cast<at::SparseCsrTensorImpl*>(other);
      static_cast<at::SparseCsrTensorImpl*>(own)->set_member_tensors(
          moved<on_host>(from->compressed_indices()), moved<on_host>(from->plain_indices()),
          moved<on_host>(from->values()), model.sizes());
    }
  }

  std::vector<std::pair<c10::Storage, c10::Storage>> storages_, results_;
  std::vector<std::pair<at::Tensor, at::Tensor>> tensors_;
};

}  // namespace sim
