// Spreads the blocks of a launch over the machine's cores. Blocks start in order, which single-pass scans
// rely on. A core takes on a further block when all of its own wait, up to what the device can hold.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "executor/block_runner.h"

namespace sim {
namespace {

using Clock = std::chrono::steady_clock;
using Runners = std::vector<std::unique_ptr<BlockRunner>>;

// Most launches of a test suite are over before a thread could be started.
constexpr auto kAloneFor = std::chrono::microseconds(300);
// Turns of waiting between two looks for a deadlock. Most cycles that a waiting loop goes through divide it.
constexpr unsigned kPatience = 60;

unsigned usable_cores() {
  cpu_set_t cores;
  return setting("ROCM_ENV_SIM_THREADS", sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores));
}

[[noreturn]] void stop(const Runners& running, ProblemKind kind, const std::string& what) {
  const auto suspect = std::ranges::find_if(running, &BlockRunner::holds_lanes_back);
  (suspect == running.end() ? running.front() : *suspect)->stop(kind, what);
}

class Grid {
 public:
  explicit Grid(const Launch& launch)
      : launch_(launch), blocks_(launch.grid.count()), cores_(usable_cores()),
        batch_(launch.grid_barrier ? 1 : std::clamp<u64>(blocks_ / cores_ / 64, 1, 64)),
        visits_(launch.kernel.tallies.size()) {}

  std::vector<u64> run() {
    work(true);
    for (std::thread& helper : helpers_) helper.join();
    if (problem_) throw *problem_;
    return visits_;
  }

 private:
  // One thread's share of the launch.
  struct Worker {
    const bool leading;
    Runners running, spare;
    u64 next = 0, end = 0;  // the rest of its batch
    unsigned idle_turns = 0;
    u64 fingerprint = 0, idle_since = 0;
  };

  void recruit() {
    if (!helpers_.empty() || Clock::now() - start_ < kAloneFor) return;
    const u64 waiting = blocks_ - std::min<u64>(next_block_, blocks_);
    while (helpers_.size() < std::min<u64>(cores_ - 1, waiting)) {
      ++workers_;
      helpers_.emplace_back([this] { work(false); });
    }
  }

  bool start_block(Worker& worker) {
    if (worker.next == worker.end) {
      if (next_block_ >= blocks_) return false;
      worker.next = std::min(next_block_.fetch_add(batch_), blocks_);
      worker.end = std::min(worker.next + batch_, blocks_);
      if (worker.next == worker.end) return false;
    }
    if (worker.spare.empty()) worker.spare.push_back(std::make_unique<BlockRunner>(launch_));
    worker.running.push_back(std::move(worker.spare.back()));
    worker.spare.pop_back();
    worker.running.back()->begin(worker.next++);
    return true;
  }

  bool start_further_block(Worker& worker) {
    if (further_blocks_++ + 1 < launch_.resident_blocks && start_block(worker)) return true;
    --further_blocks_;
    return false;
  }

  void check_time(Worker& worker) {
    if (Clock::now() - start_ > std::chrono::seconds(limit_seconds_)) {
      stop(worker.running, ProblemKind::timeout, format("was still running after %ld s", limit_seconds_));
    }
    if (worker.leading) recruit();
  }

  // A deadlock: each thread's blocks have come back to a state that they had, while nothing changed.
  void check_deadlock(Worker& worker) {
    u64 fingerprint = 0;
    for (const auto& runner : worker.running) fingerprint += runner->fingerprint();
    std::lock_guard lock(mutex_);
    const u64 now = changes_;
    if (worker.idle_turns > kPatience && worker.idle_since == now && worker.fingerprint == fingerprint) {
      if (std::exchange(stuck_since_, now) != now) stuck_.clear();
      stuck_.insert(&worker);
      if (stuck_.size() == workers_) stop(worker.running, ProblemKind::timeout, "waits for ever");
    }
    worker.fingerprint = fingerprint, worker.idle_since = now;
  }

  // Gives each of the worker's blocks one turn. Returns whether all of them wait.
  bool take_turns(Worker& worker) {
    bool all_wait = true;
    for (size_t index = 0; index < worker.running.size();) {
      const BlockRunner::State state = worker.running[index]->proceed();
      all_wait &= state == BlockRunner::State::waiting;
      if (state != BlockRunner::State::finished) {
        ++index;
        continue;
      }
      worker.spare.push_back(std::move(worker.running[index]));
      worker.running.erase(worker.running.begin() + index);
      if (!worker.running.empty()) --further_blocks_;
    }
    return all_wait;
  }

  void work(bool leading) try {
    Worker worker{leading};
    for (bool first = true; !abandoned_; first = false) {
      const bool between_blocks = worker.running.empty(), within_batch = worker.next != worker.end;
      if (between_blocks && !start_block(worker)) break;
      if (!first && !(between_blocks && within_batch)) {
        check_time(worker);
        if (!worker.idle_turns) ++changes_;
      }
      const bool all_wait = take_turns(worker);
      const bool wants_more = all_wait || (launch_.grid_barrier && !worker.running.empty());
      if ((wants_more && start_further_block(worker)) || !all_wait) {
        worker.idle_turns = 0;
      } else {
        if (++worker.idle_turns % kPatience == 0) check_deadlock(worker);
        if (workers_ > 1) sched_yield();
      }
    }
    std::lock_guard lock(mutex_);
    ++changes_, --workers_;
    for (const auto& runner : worker.spare) std::ranges::transform(visits_, runner->visits(), visits_.begin(), std::plus{});
  } catch (const Problem& problem) {
    std::lock_guard lock(mutex_);
    if (!problem_) problem_ = problem;
    abandoned_ = true;
  }

  const Launch& launch_;
  const u64 blocks_;
  const unsigned cores_;
  const u64 batch_;
  const Clock::time_point start_ = Clock::now();
  const long limit_seconds_ = setting("ROCM_ENV_SIM_KERNEL_SECONDS", 60);
  std::atomic<u64> next_block_{0}, further_blocks_{0}, changes_{0}, workers_{1};
  std::atomic<bool> abandoned_{false};
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::set<const Worker*> stuck_;
  u64 stuck_since_ = 0;
  std::vector<u64> visits_;
  std::optional<Problem> problem_;
};

}  // namespace

std::vector<uint64_t> execute(const Launch& launch) { return Grid(launch).run(); }

}  // namespace sim
