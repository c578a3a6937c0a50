// cuda::std in device code, compiled as C++17.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/cmath>
#include <cuda/functional>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/chrono>
#include <cuda/std/cmath>
#include <cuda/std/complex>
#include <cuda/std/cstdint>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/numeric>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

#include "report.cuh"

namespace cstd = cuda::std;

template <class... Values>
__device__ unsigned mixed(Values... values) {
  unsigned digest = 0;
  const auto note = [&](auto value) {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    digest = digest * 33 + unsigned(bits) + 7 * unsigned(bits >> 32);
  };
  (note(values), ...);
  return digest;
}

template <class T>
__device__ unsigned limits_of() {
  using L = cuda::std::numeric_limits<T>;
  return mixed(L::min(), L::max(), L::lowest(), L::epsilon(), L::infinity(), L::denorm_min(), L::digits, L::is_signed, L::is_specialized);
}

CHECK(limits) { return mixed(limits_of<float>(), limits_of<double>(), limits_of<cstd::int8_t>(), limits_of<cstd::uint64_t>()); }
CHECK(limits_of_halves) { return mixed(limits_of<__half>(), limits_of<__nv_bfloat16>()); }

CHECK(arrays_and_spans) {
  cuda::std::array<unsigned, 4> a{t, in[t], 3, 4}, b;
  b.fill(in[t + 1]);
  b[t % 4] = a.back();
  a.swap(b);
  const auto [first, second, third, fourth] = a;
  unsigned sum = 0;
  const cuda::std::span<const unsigned> all(in, INPUTS);
  for (unsigned value : all.subspan(t, 9).last(5)) sum = sum * 3 + value;
  cuda::std::span<unsigned, 4> fixed(b);
  fixed.front() += all.first<3>().back();
  return mixed(first, second, third, fourth, cstd::get<0>(b), b.at(1), a == b, a < b, sum, fixed.size_bytes(), sizeof fixed, sizeof all,
               cstd::accumulate(a.begin(), a.end(), 1u), cstd::size(a), *cstd::begin(b), *a.rbegin());
}

CHECK(tuples_and_pairs) {
  cuda::std::tuple<char, double, unsigned> x{char(t), in[t] / 4.0, 3u}, y;
  y = x;
  cuda::std::get<2>(y) += in[t] % 2;
  unsigned low, high;
  cuda::std::tie(low, cstd::ignore, high) = cuda::std::make_tuple(t, 1.f, in[t]);
  cuda::std::pair<int, float> p = cuda::std::make_pair(int(t), 2.5f), q;
  q = p, q.second += t % 2;
  cuda::std::swap(p, q), cstd::swap(low, high), cstd::swap(x, y);
  cstd::tie(q.first, q.second) = p;
  const auto [letter, real, count] = x;
  const auto joined = cstd::tuple_cat(x, cstd::make_tuple(low));
  return mixed(letter, real, count, x == y, y < x, p.second, q.second, p > q, cstd::get<double>(y), cstd::get<1>(p), cstd::get<3>(joined),
               cstd::tuple_size_v<decltype(joined)>, cstd::apply([](auto... all) { return (all + ...); }, x), cstd::exchange(high, 5u));
}

// Host code and kernels hand these to each other, and some code reads them as plain structures.
CHECK(layouts) {
  cuda::std::tuple<int, short, short> parts{1, 2, 3};
  return mixed(parts, sizeof(cstd::tuple<char, double, int>), alignof(cstd::complex<float>), alignof(cstd::complex<double>),
               sizeof(cstd::optional<int>), sizeof(cstd::pair<char, int>));
}

CHECK(optionals) {
  cuda::std::optional<unsigned> some, other = 4u;
  if (t % 3) some = in[t];
  if (t % 5 == 0) other.reset();
  if (t % 10 == 0) other.emplace(t);
  if (t % 7 == 0) some = other;
  if (t % 11 == 0) other = cuda::std::nullopt;
  return mixed(some.has_value(), some.value_or(9), other ? *other + other.value() : 0, some == other, some != cstd::nullopt, other == 4u);
}

CHECK(bits) {
  const unsigned word = t < 2 ? -t : in[t] >> t % 32;
  const auto wide = cstd::uint64_t(word) << t % 40;
  const auto byte = cstd::uint8_t(word);
  return mixed(cstd::popcount(wide), cstd::countl_zero(word), cstd::countl_zero(byte), cstd::countr_zero(wide), cstd::countl_one(byte),
               cstd::countr_one(word), int(cstd::bit_width(wide)), cstd::bit_floor(word), cstd::bit_ceil(word / 2), cstd::has_single_bit(byte),
               cstd::rotl(word, int(t) - 70), cstd::rotr(byte, t), cstd::bit_cast<float>(word % 1000 + 0x3f800000), cstd::byteswap(word));
}

CHECK(maths_and_functions) {
  const float x = int(in[t] % 2001 - 1000) / 8.f;
  const int n = in[t] % 100;
  return mixed(cstd::abs(x), cstd::abs(n - 50), cstd::sqrt(cstd::fabs(x)), cstd::floor(x), cstd::round(x), cstd::fmod(x, 3.f), cstd::isnan(x),
               cstd::fma(x, x, 0.1f), cstd::copysign(2.0, double(x)), cstd::fmax(x, 1.f), cstd::signbit(x), int(cstd::exp(x / 64) * 64),
               cstd::min(n, 40), cstd::max(x, 0.5f), cstd::gcd(n, 36), cstd::lcm(n, 6), cstd::plus<>()(n, x),
               cstd::less<int>()(n, 9), cstd::identity()(n), cstd::invoke([](int k) { return 2 * k; }, n), cuda::ceil_div(n, 7),
               cuda::round_up(n, 8), cuda::round_down(n, 8), cuda::maximum<>()(n, 30), cuda::minimum<float>()(x, 0.f),
               cuda::proclaim_return_type<float>([](float k) { return k + 1; })(x),
               cstd::is_same_v<cstd::remove_cvref_t<const int&>, cstd::type_identity_t<int>>,
               cstd::chrono::duration_cast<cstd::chrono::seconds>(cstd::chrono::milliseconds(in[t])).count());
}

CHECK(complex_numbers) {
  using Complex = cuda::std::complex<float>;
  Complex a(float(in[t] % 17) - 8, float(t % 9) + 1), b(2, -2);
  Complex c = a * b + cstd::conj(a) - 1.f;
  c *= a, c += b, c /= b, c = 2.f * c;
  const cuda::std::complex<double> wide(a);
  const auto near = [](auto value) { return int(cstd::floor(value * 64 + 0.37f)); };
  return mixed(c.real() + 0.f, cstd::imag(c) + 0.f, cstd::norm(a), a == b, near(cstd::abs(a)), near(cstd::arg(wide)), near(cstd::exp(a / 8.f).imag()),
               near(cstd::sqrt(wide).real()), near(cstd::log(a).real()), near(cstd::polar(2.f, a.real()).imag()), near(cstd::pow(wide, 2.0).real()));
}

int main() { return report(); }
