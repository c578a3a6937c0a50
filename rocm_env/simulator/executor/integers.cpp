// Integer operations. Where LLVM leaves a result undefined, these give the hardware's, or junk, and never trap.
#include <type_traits>

#include "executor/lanewise.h"

namespace sim {
namespace {

template <class T>
struct Integer {
  using S = std::make_signed_t<T>;
  static constexpr unsigned kBits = sizeof(T) * 8;
  static constexpr T kUndefined = T(0x5b5b5b5b5b5b5b5b);
  static T add(T a, T b) { return a + b; }
  static T sub(T a, T b) { return a - b; }
  static T mul(T a, T b) { return a * b; }
  static T bit_and(T a, T b) { return a & b; }
  static T bit_or(T a, T b) { return a | b; }
  static T bit_xor(T a, T b) { return a ^ b; }
  static T shl(T a, T b) { return a << (b % kBits); }
  static T lshr(T a, T b) { return a >> (b % kBits); }
  static T ashr(S a, T b) { return a >> (b % kBits); }
  static T udiv(T a, T b) { return b ? a / b : kUndefined; }
  static T urem(T a, T b) { return b ? a % b : kUndefined; }
  static T sdiv(S a, S b) { return b == 0 ? kUndefined : b == -1 ? -T(a) : a / b; }
  static T srem(S a, S b) { return b == 0 ? kUndefined : b == -1 ? 0 : a % b; }
  static T umin(T a, T b) { return a < b ? a : b; }
  static T umax(T a, T b) { return a > b ? a : b; }
  static T smin(S a, S b) { return a < b ? a : b; }
  static T smax(S a, S b) { return a > b ? a : b; }
  static u32 eq(T a, T b) { return a == b; }
  static u32 ne(T a, T b) { return a != b; }
  static u32 ult(T a, T b) { return a < b; }
  static u32 ule(T a, T b) { return a <= b; }
  static u32 slt(S a, S b) { return a < b; }
  static u32 sle(S a, S b) { return a <= b; }
  static T select(u32 condition, T a, T b) { return condition ? a : b; }
  static T scale_add(T base, T index, T scale) { return base + index * scale; }
  static T ctpop(T a) { return std::popcount(a); }
  static T ctlz(T a) { return std::countl_zero(a); }
  static T cttz(T a) { return std::countr_zero(a); }
  static T bitreverse(T a) { return __builtin_bitreverse64(a) >> (64 - kBits); }
  static T bswap(T a) { return __builtin_bswap64(a) >> (64 - kBits); }

  static const Instruction* constant(Wave& wave, const Instruction* in) {
    T* result = wave.at<T>(in->result);
    const T value = in->immediate;
    EACH_LANE(lane) result[lane] = value;
    return in + 1;
  }
};

u64 zext(u32 a) { return a; }
u64 sext(i32 a) { return a; }
u32 truncate(u64 a) { return a; }
u64 mul_high(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }

// v_perm_b32: each byte of the selector picks a byte of high:low, a sign or a constant.
u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  const u64 bytes = u64{high} << 32 | low;
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u8 selector = selectors >> shift;
    const u8 byte = selector < 8    ? bytes >> 8 * selector
                    : selector < 12 ? -(bytes >> (16 * (selector - 8) + 15) & 1)
                                    : -(selector > 12);
    result |= u32{byte} << shift;
  }
  return result;
}

#define BOTH(name, kind, function) {name "32", kind<Integer<u32>::function>}, {name "64", kind<Integer<u64>::function>}
#define FAST(name) BOTH(#name, lanewise, name)
#define SLOW(name) BOTH(#name, active_lanewise, name)

const Operations operations{
    FAST(add), FAST(sub), FAST(mul), FAST(shl), FAST(lshr), FAST(ashr),
    BOTH("and", lanewise, bit_and), BOTH("or", lanewise, bit_or), BOTH("xor", lanewise, bit_xor),
    SLOW(udiv), SLOW(urem), SLOW(sdiv), SLOW(srem),
    FAST(umin), FAST(umax), FAST(smin), FAST(smax),
    FAST(eq), FAST(ne), FAST(ult), FAST(ule), FAST(slt), FAST(sle),
    FAST(select), FAST(scale_add),
    SLOW(ctpop), SLOW(ctlz), SLOW(cttz), SLOW(bitreverse), SLOW(bswap),
    {"constant32", Integer<u32>::constant}, {"constant64", Integer<u64>::constant},
    {"undefined32", Integer<u32>::constant}, {"undefined64", Integer<u64>::constant},
    {"zext", lanewise<zext>}, {"sext", lanewise<sext>}, {"trunc", lanewise<truncate>},
    {"mul_high", active_lanewise<mul_high>}, {"permute_bytes", active_lanewise<permute_bytes>},
};

}  // namespace
}  // namespace sim
