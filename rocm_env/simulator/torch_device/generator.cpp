// A seed and an offset, as in torch's Philox generator. Extensions' kernels get the numbers that they
// get on hardware. torch's own operators run on the CPU, and draw others from the same state.
#include "torch_device/generator.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/hip/HIPGeneratorImpl.h>

#include <cstring>

namespace at {

CUDAGeneratorImpl::CUDAGeneratorImpl(DeviceIndex index)
    : CUDAGeneratorImpl(index, c10::make_intrusive<CUDAGeneratorState>()) {}

CUDAGeneratorImpl::CUDAGeneratorImpl(DeviceIndex, c10::intrusive_ptr<CUDAGeneratorState> state)
    : GeneratorImpl(Device(kCUDA, 0), DispatchKeySet(DispatchKey::CUDA)), state_(std::move(state)) {}

CUDAGeneratorImpl* CUDAGeneratorImpl::clone_impl() const {
  return new CUDAGeneratorImpl(0, c10::make_intrusive<CUDAGeneratorState>(current_seed(), get_offset()));
}

std::shared_ptr<CUDAGeneratorImpl> CUDAGeneratorImpl::clone() const { return std::shared_ptr<CUDAGeneratorImpl>(clone_impl()); }
DeviceType CUDAGeneratorImpl::device_type() { return kCUDA; }
uint64_t CUDAGeneratorImpl::current_seed() const { return state_->seed_; }
uint64_t CUDAGeneratorImpl::get_offset() const { return state_->philox_offset_per_thread_; }
uint64_t CUDAGeneratorImpl::philox_offset_per_thread() const { return get_offset(); }
void CUDAGeneratorImpl::set_philox_offset_per_thread(uint64_t offset) { set_offset(offset); }

void CUDAGeneratorImpl::set_offset(uint64_t offset) {
  TORCH_CHECK(offset % 4 == 0, "offset must be a multiple of 4");
  state_->philox_offset_per_thread_ = offset;
}

void CUDAGeneratorImpl::set_current_seed(uint64_t seed) {
  state_->seed_ = seed;
  set_offset(0);
}

uint64_t CUDAGeneratorImpl::seed() {
  set_current_seed(c10::detail::getNonDeterministicRandom(true));
  return current_seed();
}

c10::intrusive_ptr<c10::TensorImpl> CUDAGeneratorImpl::get_state() const {
  const uint64_t words[] = {current_seed(), get_offset()};
  const TensorBase state = detail::empty_cpu({int64_t{sizeof words}}, kByte);
  memcpy(state.mutable_data_ptr(), words, sizeof words);
  return state.getIntrusivePtr();
}

void CUDAGeneratorImpl::set_state(const c10::TensorImpl& state) {
  uint64_t words[2];
  detail::check_rng_state(state);
  TORCH_CHECK(state.numel() == sizeof words, "RNG state is wrong size");
  memcpy(words, state.data(), sizeof words);
  set_current_seed(words[0]);
  set_offset(words[1]);
}

void CUDAGeneratorImpl::graphsafe_set_state(const c10::intrusive_ptr<GeneratorImpl>& other) {
  state_ = dynamic_cast<CUDAGeneratorImpl&>(*other).state_;
}

c10::intrusive_ptr<c10::GeneratorImpl> CUDAGeneratorImpl::graphsafe_get_state() const {
  return c10::make_intrusive<CUDAGeneratorImpl>(0, state_);
}

std::pair<uint64_t, uint64_t> CUDAGeneratorImpl::philox_engine_inputs(uint64_t increment) {
  const uint64_t offset = get_offset();
  set_offset(offset + (increment + 3) / 4 * 4);
  return {current_seed(), offset};
}

PhiloxCudaState CUDAGeneratorImpl::philox_cuda_state(uint64_t increment) {
  const auto [seed, offset] = philox_engine_inputs(increment);
  return {seed, offset};
}

const Generator& cuda::detail::getDefaultCUDAGenerator(DeviceIndex) { return sim::default_generator(); }
Generator cuda::detail::createCUDAGenerator(DeviceIndex) { return sim::new_generator(); }

}  // namespace at

at::Generator sim::new_generator() { return at::make_generator<at::CUDAGeneratorImpl>(0); }

const at::Generator& sim::default_generator() {
  static const at::Generator& generator = *new at::Generator(new_generator());
  return generator;
}

at::Generator sim::host_generator(const at::Generator& generator) {
  auto* state = at::check_generator<at::CUDAGeneratorImpl>(generator);
  std::lock_guard lock(state->mutex_);
  const auto [seed, offset] = state->philox_engine_inputs(4);
  // The CPU's generator uses only the low half of its seed.
  const uint64_t mixed = (seed * 0x9e3779b97f4a7c15 + offset) * 0xbf58476d1ce4e5b9;
  return at::detail::createCPUGenerator(mixed ^ mixed >> 32);
}

// For torch.cuda.default_generators, which Python cannot get from a CPU build.
extern "C" void rocm_env_share_default_state(c10::GeneratorImpl* generator) {
  generator->graphsafe_set_state(sim::default_generator().getIntrusivePtr());
}
