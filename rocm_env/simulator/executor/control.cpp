// Branches and barriers.
//
// The translator numbers basic blocks so that each edge goes forward, except one at the very end of each
// loop. A wave always runs the first block at which lanes wait. So lanes meet again at the first block
// that their paths share, and lanes that leave a loop wait for the rest. In the structured code of the back
// end, that is where its intrinsics restore the mask of active lanes.
#include <atomic>
#include <map>

#include "executor/wave.h"
#include "runtime/hostcall.h"

namespace sim {
namespace {

std::map<std::string, Operation>& operations_by_name() {
  static auto& table = *new std::map<std::string, Operation>;
  return table;
}

const Instruction* first_waiting_after(Wave& wave, unsigned block) {
  if (!wave.waiting_blocks) return stop_at(wave, Stop::ended, nullptr);
  while (!wave.waiting[++block]) {}
  wave.active = wave.waiting[block];
  wave.waiting[block] = 0;
  --wave.waiting_blocks;
  return wave.code + wave.block_starts[block];
}

// Narrows to the lanes that take the edge that follows. If there are none, skips its instructions.
const Instruction* edge_if(Wave& wave, const Instruction* in) {
  const Mask taking = mask_of(*wave.at<Vector<u32>>(in->a) != 0) & wave.active;
  if (!taking) return in + in->immediate;
  wave.deferred = wave.active & ~taking;
  wave.active = taking;
  return in + 1;
}

// A branch that the back end made on the scalar unit: the whole wave goes one way.
const Instruction* edge_if_uniform(Wave& wave, const Instruction* in) {
  return wave.at<u32>(in->a)[wave.first_lane()] ? in + 1 : in + in->immediate;
}

// The immediate holds the target block and, above it, the current one.
const Instruction* jump(Wave& wave, const Instruction* in) {
  const u32 target = in->immediate;
  if (!wave.deferred && !wave.waiting_blocks) return wave.code + wave.block_starts[target];
  wave.waiting_blocks += !wave.waiting[target];
  wave.waiting[target] |= wave.active;
  if (!wave.deferred) return first_waiting_after(wave, in->immediate >> 32);
  wave.active = wave.deferred;
  wave.deferred = 0;
  return in + 1;
}

const Instruction* repeat(Wave& wave, const Instruction* in) {
  const Instruction* header = wave.code + wave.block_starts[u32(in->immediate)];
  if (--wave.turns_left) return header;
  wave.block->dozed = true;
  return stop_at(wave, Stop::paused, header);
}

const Instruction* end(Wave& wave, const Instruction* in) {
  wave.alive &= ~wave.active;
  return first_waiting_after(wave, in->immediate >> 32);
}

const Instruction* end_prologue(Wave&, const Instruction*) { return nullptr; }

template <class T>
const Instruction* move(Wave& wave, const Instruction* in) {
  T* result = wave.at<T>(in->result);
  const T* source = wave.at<T>(in->a);
  const Mask active = wave.active;
  if (active == kAllLanes) {
    memcpy(result, source, kLanes * sizeof(T));
  } else {
    EACH_LANE(lane) result[lane] = active >> lane & 1 ? source[lane] : result[lane];
  }
  return in + 1;
}

// Lanes that are elsewhere may be on their way out of the kernel, which is legal. They are at fault only
// if they turn up again, at another barrier or at a store.
const Instruction* barrier(Wave& wave, const Instruction* in) {
  if (!wave.kernel().tolerates_partial_barriers) {
    if (const Mask late = wave.active & wave.missed_barrier) {
      fail(wave, std::countr_zero(late), ProblemKind::fault, "went past a barrier that other threads waited at");
    }
    wave.missed_barrier |= wave.alive & ~wave.active;
  }
  wave.last_store = wave.last_poll = nullptr;
  wave.lonely = 0;
  return stop_at(wave, Stop::barrier, in + 1);
}

// Device code sleeps while it waits for the host, or for another wave.
const Instruction* sleep(Wave& wave, const Instruction* in) {
  serve_hostcalls();
  return doze(wave, in + 1);
}

// Earlier writes to shared memory are published by this wave's next atomic write.
const Instruction* release(Wave& wave, const Instruction* in) {
  wave.fence_time = wave.block->tick();
  return in + 1;
}

const Instruction* count(Wave& wave, const Instruction* in) {
  ++wave.block->visits[in->immediate];
  return in + 1;
}

const Instruction* fence(Wave&, const Instruction* in) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return in + 1;
}

template <ProblemKind kind>
const Instruction* stop_with_note(Wave& wave, const Instruction* in) {
  const std::string& note = wave.kernel().notes[in->immediate];
  if (kind == ProblemKind::unsupported) throw Problem{kind, note + wave.kernel().where(in)};
  fail(wave, wave.first_lane(), kind, note + (kind == ProblemKind::trap ? take_device_error_text() : ""));
}

const Operations operations{
    {"edge_if", edge_if}, {"jump", jump}, {"repeat", repeat}, {"end", end}, {"end_prologue", end_prologue},
    {"edge_if_uniform", edge_if_uniform}, {"release", release}, {"count", count},
    {"move32", move<u32>}, {"move64", move<u64>}, {"barrier", barrier}, {"sleep", sleep}, {"fence", fence},
    {"trap", stop_with_note<ProblemKind::trap>}, {"fault", stop_with_note<ProblemKind::fault>},
    {"unsupported", stop_with_note<ProblemKind::unsupported>},
};

}  // namespace

Operations::Operations(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) operations_by_name()[entry.name] = entry.operation;
}

Operation find_operation(const std::string& name) {
  const auto found = operations_by_name().find(name);
  return found == operations_by_name().end() ? nullptr : found->second;
}

unsigned wave_size() { return kLanes; }

}  // namespace sim
