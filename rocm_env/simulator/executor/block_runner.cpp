#include "executor/block_runner.h"

#include <algorithm>

#include "runtime/heap.h"

namespace sim {
namespace {

constexpr unsigned kTurns = 1024;

void run_from(Wave& wave, const Instruction* in) {
  while (in) in = in->operation(wave, in);
}

}  // namespace

std::string describe(const Block& block, unsigned thread, const std::string& what) {
  const Extent& size = block.launch->block;
  return format("thread (%u, %u, %u) of block (%u, %u, %u) %s, in kernel %s", thread % size.x, thread / size.x % size.y,
                thread / size.x / size.y, block.index[0], block.index[1], block.index[2], what.c_str(),
                block.launch->kernel.name.c_str());
}

void fail(const Block& block, unsigned thread, ProblemKind kind, const std::string& what) {
  throw Problem{kind, describe(block, thread, what)};
}

BlockRunner::BlockRunner(const Launch& launch, const Progress& progress, std::function<void()> on_time_check)
    : launch_(launch), progress_(progress), on_time_check_(std::move(on_time_check)),
      threads_(launch.block.count()), waves_((threads_ + kLanes - 1) / kLanes) {
  block_.launch = &launch;
  block_.shared.resize(launch.shared_bytes + sizeof(u32));
  block_.writers.resize(block_.shared.size());
  wave_frames_.resize(waves_.size());
  for (auto& ids : thread_ids_) ids.resize(waves_.size() * kLanes);
  for (unsigned z = 0, thread = 0; z < launch.block.z; ++z) {
    for (unsigned y = 0; y < launch.block.y; ++y) {
      for (unsigned x = 0; x < launch.block.x; ++x, ++thread) {
        thread_ids_[0][thread] = x, thread_ids_[1][thread] = y, thread_ids_[2][thread] = z;
      }
    }
  }
  for (unsigned index = 0; index < waves_.size(); ++index) {
    Wave& wave = waves_[index];
    wave.index = index;
    wave.block = &block_;
    wave.code = launch.kernel.code.data();
    wave.block_starts = launch.kernel.block_starts.data();
    for (unsigned axis = 0; axis < 3; ++axis) wave.thread_ids[axis] = &thread_ids_[axis][index * kLanes];
  }
}

void BlockRunner::start(Wave& wave, unsigned index) {
  const Kernel& kernel = launch_.kernel;
  auto& frame = wave_frames_[index];
  const bool fresh = idle_frames_.empty();
  if (fresh) {
    frame.reset(new Frame{std::unique_ptr<Register[]>(new Register[kernel.registers]),
                          std::vector<Mask>(kernel.block_starts.size()),
                          std::vector<u8>(size_t{kernel.private_bytes} * kLanes, kJunk)});
  } else {
    frame = std::move(idle_frames_.back());
    idle_frames_.pop_back();
  }
  wave.registers = reinterpret_cast<char*>(frame->registers.get());
  wave.waiting = frame->waiting.data();
  wave.scratch = frame->scratch.data();
  wave.missed_barrier = 0;
  wave.last_store = nullptr;
  if (fresh) {
    wave.active = kAllLanes;
    run_from(wave, wave.code);
  }
  wave.active = wave.alive = kAllLanes >> (kLanes - std::min(kLanes, threads_ - index * kLanes));
  wave.resume = wave.code + wave.block_starts[0];
}

void BlockRunner::check_time(unsigned thread) const {
  if (Clock::now() - progress_.start > std::chrono::seconds(progress_.limit_seconds)) {
    fail(block_, thread, ProblemKind::timeout, format("was still running after %ld s", progress_.limit_seconds));
  }
  on_time_check_();
}

void BlockRunner::advance(Wave& wave) {
  run_from(wave, wave.resume);
  if (wave.stop == Stop::ended) idle_frames_.push_back(std::move(wave_frames_[wave.index]));
}

// Waves that have ended count as arrived, as on hardware.
void BlockRunner::release_barrier() {
  const Instruction* place = nullptr;
  for (Wave& wave : waves_) {
    if (!launch_.kernel.tolerates_partial_barriers) {
      if (wave.stop == Stop::ended && wave.last_store) {
        block_.store_without_barrier = wave.last_store;
        block_.thread_without_barrier = wave.index * kLanes + wave.first_lane();
      } else if (wave.stop == Stop::barrier) {
        if (place && place != wave.resume) {
          fail(wave, wave.first_lane(), ProblemKind::fault, "waits at another barrier than the threads before it");
        }
        place = wave.resume;
      }
    }
    if (wave.stop == Stop::barrier) wave.stop = Stop::paused;
  }
  ++block_.interval;
}

void BlockRunner::run(u64 block_number) {
  const Extent& grid = launch_.grid;
  block_.index[0] = block_number % grid.x;
  block_.index[1] = block_number / grid.x % grid.y;
  block_.index[2] = block_number / grid.x / grid.y;
  block_.store_without_barrier = nullptr;
  ++block_.interval;
  memset(block_.shared.data(), kJunk, block_.shared.size());
  for (Wave& wave : waves_) {
    start(wave, wave.index);
    wave.turns_left = kTurns;
    advance(wave);
  }
  for (unsigned round = 1; !progress_.abandoned; ++round) {
    const auto any = [&](Stop stop) { return std::ranges::find(waves_, stop, &Wave::stop) != waves_.end(); };
    if (!any(Stop::paused)) {
      if (!any(Stop::barrier)) return;
      release_barrier();
    }
    for (Wave& wave : waves_) {
      if (wave.stop != Stop::paused) continue;
      if (!wave.turns_left || round % kTurns == 0) {
        check_time(wave.index * kLanes + wave.first_lane());
        wave.turns_left = kTurns;
      }
      advance(wave);
    }
  }
}

}  // namespace sim
