// A translated kernel, and the executor that runs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sim {

struct Wave;
struct Instruction;

// Does one instruction for all lanes. Returns the next one, or null when the wave stops.
using Operation = const Instruction* (*)(Wave&, const Instruction*);

struct Instruction {
  Operation operation;
  uint32_t result, a, b, c;  // byte offsets into a wave's registers
  uint64_t immediate;
};

struct Argument {
  uint32_t offset, size;
};

struct Kernel {
  std::string name;
  std::vector<Argument> arguments;
  uint32_t implicit_offset = 0;  // where the hidden arguments start
  uint32_t max_threads = 0;
  uint32_t shared_bytes = 0;
  uint32_t private_bytes = 0;
  uint32_t registers = 0;
  bool tolerates_stray_reads = false, tolerates_races = false, tolerates_partial_barriers = false;
  // Starts with a prologue that computes what is the same for the whole launch.
  std::vector<Instruction> code;
  std::vector<uint32_t> block_starts;
  std::vector<std::string> notes;  // messages of the instructions that stop a kernel
};

struct Extent {
  uint32_t x, y, z;
  uint64_t count() const { return uint64_t{x} * y * z; }
};

struct Launch {
  const Kernel& kernel;
  Extent grid, block;
  uint32_t shared_bytes;  // static and dynamic
  uint64_t arguments;     // addresses in GPU memory
  uint64_t packet;
};

unsigned wave_size();
Operation find_operation(const std::string& name);  // null if unknown
void execute(const Launch& launch);                 // throws Problem

}  // namespace sim
