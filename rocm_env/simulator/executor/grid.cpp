// Spreads the blocks of a launch over the machine's cores. Blocks start in order, which single-pass scans
// rely on.
#include <sched.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <thread>

#include "executor/block_runner.h"

namespace sim {
namespace {

// Most launches of a test suite are over before a thread could be started.
constexpr auto kAloneFor = std::chrono::microseconds(300);

unsigned usable_cores() {
  cpu_set_t cores;
  return setting("ROCM_ENV_SIM_THREADS", sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores));
}

class Grid {
 public:
  explicit Grid(const Launch& launch) : launch_(launch), blocks_(launch.grid.count()), cores_(usable_cores()) {
    progress_.limit_seconds = setting("ROCM_ENV_SIM_KERNEL_SECONDS", 60);
  }

  void run() {
    work(true);
    for (std::thread& helper : helpers_) helper.join();
    if (problem_) throw *problem_;
  }

 private:
  void recruit() {
    if (!helpers_.empty() || Clock::now() - progress_.start < kAloneFor) return;
    const u64 waiting = blocks_ - std::min<u64>(progress_.next_block, blocks_);
    while (helpers_.size() < std::min<u64>(cores_ - 1, waiting)) helpers_.emplace_back([this] { work(false); });
  }

  void work(bool leading) try {
    BlockRunner runner(launch_, progress_, [=, this] { leading ? recruit() : void(); });
    const u64 batch = std::clamp<u64>(blocks_ / cores_ / 64, 1, 64);
    for (u64 first; (first = progress_.next_block.fetch_add(batch)) < blocks_;) {
      const u64 end = std::min(first + batch, blocks_);
      for (u64 block = first; block < end && !progress_.abandoned; ++block) runner.run(block);
      if (progress_.abandoned || end == blocks_) return;
      runner.check_time(0);
    }
  } catch (const Problem& problem) {
    std::lock_guard lock(mutex_);
    if (!problem_) problem_ = problem;
    progress_.abandoned = true;
  }

  const Launch& launch_;
  const u64 blocks_;
  const unsigned cores_;
  Progress progress_;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::optional<Problem> problem_;
};

}  // namespace

void execute(const Launch& launch) { Grid(launch).run(); }

}  // namespace sim
