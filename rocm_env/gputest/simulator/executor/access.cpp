#include "executor/access.h"

namespace sim {
namespace {

bool is_read(Access access) { return access == Access::read || access == Access::atomic_read; }

const char* verb(Access access) {
  return is_read(access) ? "reads" : access == Access::atomic_update ? "updates" : "writes";
}

u8* tolerated_read(const Wave& wave, u64 size, Access access) {
  static std::vector<u8> junk(256, kJunk);
  return is_read(access) && size <= junk.size() && wave.kernel().tolerates_stray_reads ? junk.data() : nullptr;
}

// Atomics on 8 and 16 bits work on the aligned word around them, which may overhang the last element.
bool is_last_word(u64 offset, u64 size, Access access, u64 limit) {
  return access != Access::write && access != Access::atomic_write && size == 4 && offset % 4 == 0 && offset < limit;
}

}  // namespace

u8* outside_allocation(Wave& wave, unsigned lane, u64 address, u64 size, Access access) {
  if (address >> 32 == kNotProvided >> 32) {
    throw Problem{ProblemKind::unsupported, "malloc or a grid-wide barrier in device code, in kernel " + wave.kernel().name};
  }
  const Allocation& allocation = allocation_near(address);
  if (is_last_word(address - allocation.base, size, access, allocation.size)) return reinterpret_cast<u8*>(address);
  if (u8* junk = tolerated_read(wave, size, access); junk && allocation.live) return junk;
  fail(wave, lane, ProblemKind::bad_access,
       format("%s %lu bytes %s", verb(access), size, describe_address(address).c_str()));
}

u8* outside_range(Wave& wave, unsigned lane, u32 offset, u64 size, Access access, const char* memory, u32 limit) {
  if (!strcmp(memory, "shared") && is_last_word(offset, size, access, limit)) return &wave.block->shared[offset];
  if (u8* junk = tolerated_read(wave, size, access)) return junk;
  fail(wave, lane, ProblemKind::bad_access,
       format("%s %lu bytes at offset %d of %u bytes of %s memory", verb(access), size, int(offset), limit, memory));
}

void report_race(Wave& wave, unsigned lane, u32 offset) {
  if (wave.kernel().tolerates_races) return;
  const unsigned writer = wave.block->writers[offset] % (1 << kWaveBits);
  fail(wave, lane, ProblemKind::fault,
       format("reads offset %u of shared memory, which wave %u changed with no barrier in between", offset, writer));
}

void report_store_without_barrier(Wave& wave, const Instruction* in) {
  const Block& block = *wave.block;
  const unsigned thread = in == block.store_without_barrier
                              ? block.thread_without_barrier
                              : wave.index * kLanes + std::countr_zero(wave.active & wave.missed_barrier);
  fail(block, thread, ProblemKind::fault, "went past a barrier that other threads waited at");
}

}  // namespace sim
