// Runs blocks of one launch, one after the other, on the calling thread.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "executor/wave.h"

namespace sim {

using Clock = std::chrono::steady_clock;

// What the threads of a launch share.
struct Progress {
  std::atomic<u64> next_block{0};
  std::atomic<bool> abandoned{false};
  Clock::time_point start = Clock::now();
  long limit_seconds;
};

class BlockRunner {
 public:
  // `on_time_check` is called now and then while a block runs.
  BlockRunner(const Launch& launch, const Progress& progress, std::function<void()> on_time_check);
  void run(u64 block_number);
  void check_time(unsigned thread) const;

 private:
  // A wave's memory. The next wave takes it over, with the prologue's values still in place.
  struct Frame {
    std::unique_ptr<Register[]> registers;
    std::vector<Mask> waiting;
    std::vector<u8> scratch;
  };

  void start(Wave& wave, unsigned index);
  void advance(Wave& wave);
  void release_barrier();

  const Launch& launch_;
  const Progress& progress_;
  const std::function<void()> on_time_check_;
  const unsigned threads_;
  Block block_;
  std::vector<Wave> waves_;
  std::vector<u32> thread_ids_[3];
  std::vector<std::unique_ptr<Frame>> idle_frames_, wave_frames_;
};

}  // namespace sim
