// MFMA and WMMA. The translator says where each element of each matrix lies; see translator/matrix_layouts.py.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "executor/halves.h"
#include "runtime/heap.h"

namespace sim {
namespace {

// The operands pass through here, as rows of one 32-bit word for each lane.
constexpr unsigned kRows = 128;
thread_local u32 staged[kRows][kLanes];

u64 bits_at(Matrix::Spot spot, unsigned width) {
  const u64 low = staged[spot.bit / 32][spot.lane];
  if (width == 64) return u64{staged[spot.bit / 32 + 1][spot.lane]} << 32 | low;
  return low >> spot.bit % 32 & ((u64{1} << width) - 1);
}

void put_bits(Matrix::Spot spot, unsigned width, u64 bits) {
  u32& word = staged[spot.bit / 32][spot.lane];
  const u32 field = (~u64{0} >> (64 - width)) << spot.bit % 32;
  word = (word & ~field) | (bits << spot.bit % 32 & field);
  if (width == 64) staged[spot.bit / 32 + 1][spot.lane] = bits >> 32;
}

// The "fnuz" formats have one NaN, in the place of negative zero, and an exponent that is one lower.
double from_byte(u32 bits, unsigned fraction_bits, bool fnuz) {
  const u32 magnitude = bits & 0x7f, exponent = magnitude >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
  if (fnuz ? bits == 0x80 : magnitude > (fraction_bits == 2 ? 0x7c : 0x7e)) return NAN;
  const int bias = (1 << (6 - fraction_bits)) - !fnuz;
  const double value = !fnuz && fraction_bits == 2 && magnitude == 0x7c
                           ? INFINITY
                           : std::ldexp(fraction | (exponent != 0) << fraction_bits, int(std::max(exponent, 1u)) - bias - int(fraction_bits));
  return bits & 0x80 ? -value : value;
}

double decode(const Matrix& matrix, u64 bits) {
  using enum Matrix::Format;
  switch (matrix.format) {
    case unsigned_integer: return bits;
    case signed_integer: return i64(bits << (64 - matrix.width)) >> (64 - matrix.width);
    case half: return from_half(bits);
    case bfloat: return from_bfloat(bits);
    case single: return std::bit_cast<float>(u32(bits));
    case reduced_single: return std::bit_cast<float>(u32(bits) & 0xffffe000);
    case full_double: return std::bit_cast<double>(bits);
    default: return from_byte(bits, matrix.format == e4m3 || matrix.format == e4m3_fnuz ? 3 : 2, matrix.format >= e4m3_fnuz);
  }
}

u64 encode(const Matrix& matrix, double value, bool clamps) {
  using enum Matrix::Format;
  switch (matrix.format) {
    case half: return std::bit_cast<u16>(_Float16(value));
    case bfloat: return to_bfloat(value);
    case single: return std::bit_cast<u32>(float(value));
    case full_double: return std::bit_cast<u64>(value);
    default: return i64(clamps ? std::clamp<double>(value, INT32_MIN, INT32_MAX) : value);
  }
}

void read(const Wave& wave, const Matrix& matrix, std::vector<double>& values) {
  values.clear();
  for (const Matrix::Spot spot : matrix.spots) {
    const u64 bits = bits_at(spot, matrix.width);
    for (unsigned lane = spot.lane + 16; matrix.repeated && lane < kLanes; lane += 16) {
      if (bits_at({u16(lane), spot.bit}, matrix.width) == bits) continue;
      fail(wave, lane, ProblemKind::fault, format("gives a matrix instruction another operand than lane %u, which it must repeat", spot.lane));
    }
    const double value = decode(matrix, bits);
    values.push_back(std::fabs(value) < matrix.flushed_below ? std::copysign(0.0, value) : value);
  }
}

// Lanes that the block has no threads for hold whatever their registers held.
const Instruction* matrix_input(Wave& wave, const Instruction* in) {
  const u32* values = wave.at<u32>(in->a);
  u32* row = staged[in->immediate];
  const Mask active = wave.active;
  EACH_LANE(lane) row[lane] = active >> lane & 1 ? values[lane] : kJunk * 0x01010101u;
  return in + 1;
}

const Instruction* matrix_output(Wave& wave, const Instruction* in) {
  memcpy(wave.at<u32>(in->result), staged[in->immediate], sizeof staged[0]);
  return in + 1;
}

enum class MatrixForm { mfma, wmma, software };

// For the test record.
void note_matrix_form(MatrixForm form) {
  static std::atomic<bool> is_noted[3];
  const char* const names[] = {"MFMA", "WMMA", "software"};
  const char* log = is_noted[int(form)].exchange(true) ? nullptr : getenv("ROCM_ENV_SIM_FAULT_LOG");
  if (log && *log && !append_line(log, format("Matrix form: %s", names[int(form)]))) perror(log);
}

const Instruction* matrix_in_software(Wave&, const Instruction* in) {
  note_matrix_form(MatrixForm::software);
  return in + 1;
}

// The hardware ignores the mask of active lanes: it reads the registers of all, and overwrites them.
const Instruction* matrix_product(Wave& wave, const Instruction* in) {
  if (const Mask left_out = wave.alive & ~wave.active) {
    fail(wave, wave.first_lane(), ProblemKind::fault,
         format("runs a matrix instruction without lane %d of its wave, whose registers it uses all the same", std::countr_zero(left_out)));
  }
  note_matrix_form(kLanes == 64 ? MatrixForm::mfma : MatrixForm::wmma);
  const MatrixProduct& product = wave.kernel().matrix_products[in->immediate];
  const auto& [a, b, c] = product.matrices;
  thread_local std::vector<double> operands[3];
  for (unsigned index = 0; index < 3; ++index) read(wave, product.matrices[index], operands[index]);
  const unsigned size = product.size, depth = product.depth;
  for (unsigned element = 0; element < c.spots.size(); ++element) {
    const double* row = &operands[0][element / size * depth];
    const double* column = &operands[1][(element / size / size * size + element % size) * depth];
    double sum = operands[2][element];
    for (unsigned k = 0; k < depth; ++k) {
      sum = a.format == Matrix::Format::single ? std::fmaf(row[k], column[k], sum) : std::fma(row[k], column[k], sum);
    }
    put_bits(c.spots[element], c.width, encode(c, std::fabs(sum) < c.flushed_below ? std::copysign(0.0, sum) : sum, product.clamps));
  }
  return in + 1;
}

const Operations operations{
    {"matrix_input", matrix_input}, {"matrix_product", matrix_product}, {"matrix_output", matrix_output},
    {"matrix_in_software", matrix_in_software}};

}  // namespace
}  // namespace sim
