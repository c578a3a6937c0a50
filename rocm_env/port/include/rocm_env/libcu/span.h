// cuda::std::span, which libcu++ has in C++17 too.
#pragma once

#include <iterator>

#include "utility.h"

namespace rocm_env::libcu_std {

inline constexpr size_t dynamic_extent = size_t(-1);

template <size_t Extent>
struct SpanLength {
  constexpr SpanLength(size_t) {}
  constexpr operator size_t() const { return Extent; }
};

template <class T, size_t Extent = dynamic_extent>
class span {
  template <class Range>
  using IfFitting = enable_if_t<is_convertible_v<remove_pointer_t<decltype(::std::data(::std::declval<Range&>()))> (*)[], T (*)[]>>;

 public:
  using element_type = T;
  using value_type = remove_cv_t<T>;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using pointer = T*;
  using reference = T&;
  using iterator = T*;
  static constexpr size_t extent = Extent;

  constexpr span() : span(nullptr, 0) {}
  constexpr span(T* first, size_t count) : first_(first), count_(count) {}
  template <class End, class = enable_if_t<!is_convertible_v<End, size_t>>>
  constexpr span(T* first, End end) : span(first, end - first) {}
  template <class Range, class = IfFitting<Range>>
  constexpr span(Range&& range) : span(::std::data(range), ::std::size(range)) {}

  constexpr T* data() const { return first_; }
  constexpr size_t size() const { return count_; }
  constexpr size_t size_bytes() const { return size() * sizeof(T); }
  constexpr bool empty() const { return !size(); }
  constexpr T& operator[](size_t index) const { return first_[index]; }
  constexpr T& front() const { return *first_; }
  constexpr T& back() const { return end()[-1]; }
  constexpr T* begin() const { return first_; }
  constexpr T* end() const { return first_ + size(); }
  constexpr auto rbegin() const { return reverse_iterator<T*>(end()); }
  constexpr auto rend() const { return reverse_iterator<T*>(begin()); }

  constexpr span<T> first(size_t count) const { return {first_, count}; }
  constexpr span<T> last(size_t count) const { return {end() - count, count}; }
  constexpr span<T> subspan(size_t start, size_t count = dynamic_extent) const {
    return {first_ + start, count == dynamic_extent ? size() - start : count};
  }
  template <size_t Count>
  constexpr span<T, Count> first() const {
    return first(Count);
  }
  template <size_t Count>
  constexpr span<T, Count> last() const {
    return last(Count);
  }
  template <size_t Start, size_t Count = dynamic_extent>
  constexpr span<T, Count == dynamic_extent && Extent != dynamic_extent ? Extent - Start : Count> subspan() const {
    return subspan(Start, Count);
  }

 private:
  T* first_;
  [[no_unique_address]] conditional_t<Extent == dynamic_extent, size_t, SpanLength<Extent>> count_;
};

template <class T, class End>
span(T*, End) -> span<T>;
template <class T, size_t Count>
span(T (&)[Count]) -> span<T, Count>;
template <class Range>
span(Range&&) -> span<remove_pointer_t<decltype(::std::declval<Range&>().data())>>;

}  // namespace rocm_env::libcu_std
