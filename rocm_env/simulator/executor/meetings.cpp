// Where threads wait for others beyond a block's barrier: warp functions, and the grid's barrier.
#include <atomic>

#include "executor/wave.h"

namespace sim {
namespace {

constexpr unsigned kWarp = 32;

// Since Volta, a warp function waits for the lanes of its mask, in whichever arm of a branch they call it. A wave
// runs one arm after the other, so each arm would go without the other's values.
//
// The lower half of operand a holds the lanes of the caller's warp that its mask names and that are not here.
// The upper half holds those of them on which its result depends.
const Instruction* meet(Wave& wave, const Instruction* in) {
  if (wave.kernel().tolerates_partial_barriers) return in + 1;
  const u64* absent = wave.at<u64>(in->a);
  if (!((mask_of(*wave.at<Vector<u64>>(in->a) != 0) | wave.lonely) & wave.active)) return in + 1;
  const auto in_both_halves = [](u32 lanes) { return u64{lanes} << kWarp | lanes; };
  each_lane_in(wave.active, [&](unsigned lane) {
    const unsigned first = lane & kWarp;
    Absence& absence = wave.absences[lane];
    const u64 earlier = wave.lonely >> lane & 1 ? absence.lanes & ~in_both_halves(wave.active >> first) : 0;
    const u64 now = absent[lane] & in_both_halves(wave.alive >> first);
    absence = {earlier | now, now ? in : absence.where};
    wave.lonely = (wave.lonely & ~(Mask{1} << lane)) | Mask{absence.lanes != 0} << lane;
  });
  each_lane_in(wave.active & wave.lonely, [&](unsigned lane) {
    const unsigned first = lane & kWarp;
    each_lane_in(Mask{u32(absent[lane])} << first & wave.lonely, [&](unsigned other) {
      const Absence& theirs = wave.absences[other];
      const u64 missed_me = theirs.lanes >> (lane - first), missing_them = absent[lane] >> (other - first);
      if (!(missed_me & 1) || !((missed_me | missing_them) >> kWarp & 1)) return;
      fail(wave, lane, ProblemKind::fault,
           format("calls a warp function that is to meet lane %u in another arm of a branch (%s), but an AMD GPU runs "
                  "one arm after the other: move the call out of the branch",
                  other - first, wave.kernel().place_of(theirs.where).text.c_str()));
    });
  });
  return in + 1;
}

// ds_gws_barrier, which one wave of each block runs. Operand a is the number of such waves, less one.
const Instruction* grid_barrier(Wave& wave, const Instruction* in) {
  GridBarrier* barrier = wave.block->launch->grid_barrier;
  if (!barrier) fail(wave, wave.first_lane(), ProblemKind::fault, kNotCooperative);
  const std::atomic_ref<u64> arrivals(barrier->hardware_arrivals);
  if (!wave.awaited_arrivals) {
    const u64 waves = u64{wave.at<u32>(in->a)[wave.first_lane()]} + 1;
    wave.awaited_arrivals = (arrivals++ / waves + 1) * waves;
    wave.block->changed = true;
  }
  if (arrivals < wave.awaited_arrivals) return doze(wave, in);
  wave.awaited_arrivals = 0;
  return in + 1;
}

const Operations operations{{"meet", meet}, {"grid_barrier", grid_barrier}};

}  // namespace
}  // namespace sim
