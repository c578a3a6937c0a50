// PTX's types, and how a value passes between a register and an instruction.
#pragma once

#define PTX_INLINE static inline __attribute__((always_inline))
#define PTX_RARE static __attribute__((noinline, cold))
#define PTX_UNROLLED _Pragma("unroll") for

namespace ptx {

template <unsigned Size>
struct Mnemonic {
  char text[Size];

  consteval Mnemonic(const char (&literal)[Size]) {
    for (unsigned i = 0; i < Size; ++i) text[i] = literal[i];
  }

  // The place of the word between the dots, counting the opcode as 0. -1 if it is not there.
  consteval int place(const char* word) const {
    for (unsigned start = 0, place = 0; start < Size; ++place) {
      unsigned same = 0;
      while (word[same] && word[same] == text[start + same]) ++same;
      if (!word[same] && (text[start + same] == '.' || !text[start + same])) return place;
      while (text[start] && text[start] != '.') ++start;
      ++start;
    }
    return -1;
  }

  template <class... Words>
  consteval bool has(Words... any_of) const {
    return ((place(any_of) >= 0) || ...);
  }
};

using pred = bool;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using u128 = unsigned __int128;
using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long;
using b8 = u8;
using b16 = u16;
using b32 = u32;
using b64 = u64;
using b128 = u128;
using f32 = float;
using f64 = double;

template <class A, class B>
constexpr bool same = __is_same(A, B);
template <class T>
constexpr bool is_integer = __is_integral(T);
template <class T>
constexpr bool is_signed = is_integer<T> && __is_signed(T);

template <unsigned Bytes>
using Unsigned = __type_pack_element<__builtin_ctz(Bytes), u8, u16, u32, u64, u128>;
template <class T>
using Bits = Unsigned<sizeof(T)>;
template <bool First, class A, class B>
using Either = __type_pack_element<!First, A, B>;
template <class T, int Count>
using Native = T __attribute__((ext_vector_type(Count)));

template <int ExponentBits, int FractionBits>
struct SmallFloat {
  Unsigned<(1 + ExponentBits + FractionBits) / 8> bits;
};
using f16 = SmallFloat<5, 10>;
using bf16 = SmallFloat<8, 7>;
using e4m3 = SmallFloat<4, 3>;
using e5m2 = SmallFloat<5, 2>;
struct tf32 {
  u32 bits;
};

template <int Width, bool Signed>
struct SmallInteger {
  u8 bits;
};
using s4 = SmallInteger<4, true>;
using u4 = SmallInteger<4, false>;
using b1 = SmallInteger<1, false>;

template <class T>
constexpr int width = 8 * sizeof(T);
template <int Width, bool Signed>
constexpr int width<SmallInteger<Width, Signed>> = Width;

template <class T>
PTX_INLINE constexpr Bits<T> bits_of(T value) {
  return __builtin_bit_cast(Bits<T>, value);
}

template <class T, class Register>
PTX_INLINE constexpr T read(Register bits) {
  if constexpr (same<T, pred>) return bits != 0;
  else return __builtin_bit_cast(T, static_cast<Bits<T>>(bits));
}

// A register may be wider than the value, which is then extended according to its type.
template <class Register, class T>
PTX_INLINE void write(Register& target, T value) {
  if constexpr (is_integer<T>) target = static_cast<Register>(value);
  else target = static_cast<Register>(bits_of(value));
}

template <class T, int Count>
struct Packed {
  Unsigned<width<T> * Count / 8> bits;

  __attribute__((always_inline)) T operator[](int index) const {
    return read<T>(bits >> index * width<T> & ~0u >> (32 - width<T>));
  }
};
template <class T>
constexpr bool is_packed = false;
template <class T, int Count>
constexpr bool is_packed<Packed<T, Count>> = true;

template <class T>
PTX_INLINE Packed<T, 2> pair(T low, T high) {
  return read<Packed<T, 2>>(bits_of(low) | u32(bits_of(high)) << width<T>);
}

template <class T, int Count>
struct Vector {
  T items[Count];

  __attribute__((always_inline)) T& operator[](int index) { return items[index]; }
  __attribute__((always_inline)) const T& operator[](int index) const { return items[index]; }
};

struct Address {
  u64 base;
  s64 offset;
};

// Each operand of an asm statement, and each register that statements share, lies in one of these.
struct alignas(16) Slot {
  u8 bytes[16];
};
using Slots = __attribute__((address_space(5))) Slot*;

template <class Register>
PTX_INLINE Register& in_slot(Slots slot) {
  return *(Register*)slot;
}

template <class T>
PTX_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
PTX_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T highest = T(Bits<T>(~Bits<T>(0)) >> is_signed<T>);
template <class T>
constexpr T lowest = T(~highest<T>);

template <class To, class From>
PTX_INLINE To saturated(From value) {
  if (value < 0) return s64(value) < s64(lowest<To>) ? lowest<To> : To(value);
  return u64(value) > u64(highest<To>) ? highest<To> : To(value);
}

template <Mnemonic M, class... Operands>
PTX_INLINE void nothing(Operands...) {}

}  // namespace ptx
