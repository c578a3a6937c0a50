#include "runtime/counts.h"

#include <cstdlib>
#include <iomanip>
#include <map>
#include <sstream>

#include "runtime/problems.h"

namespace sim {
namespace {

using Counts = std::map<std::string, uint64_t>;

void write_object(std::ostream& text, const Counts& counts) {
  const char* separator = "";
  text << "{";
  for (const auto& [name, count] : counts) text << separator << std::quoted(name) << ": " << count, separator = ", ";
  text << "}";
}

}  // namespace

void log_counts(const Launch& launch, const std::vector<uint64_t>& visits) {
  const char* file = getenv("ROCM_ENV_SIM_COUNTS");
  if (!file || !*file) return;
  Counts all, in_loops;
  for (size_t index = 0; index < visits.size(); ++index) {
    const Tally& tally = launch.kernel.tallies[index];
    for (const auto& [name, count] : tally.counts) {
      if (visits[index]) all[name] += count * visits[index];
      if (visits[index] && tally.in_loop) in_loops[name] += count * visits[index];
    }
  }
  std::ostringstream line;
  line << "{\"format\": 1, \"kernel\": " << std::quoted(launch.kernel.name)
       << ", \"waves\": " << launch.grid.count() * ((launch.block.count() + wave_size() - 1) / wave_size()) << ", \"counts\": ";
  write_object(line, all);
  line << ", \"in_loops\": ";
  write_object(line, in_loops);
  if (!append_line(file, line.str() + "}")) throw Problem{ProblemKind::fault, format("cannot write to %s: %m", file)};
}

}  // namespace sim
