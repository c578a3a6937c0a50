"""Shorthands that several tables use."""

from sweep.model import Case

DIRECTIONS = ("rn", "rz", "ru", "rd")
INTEGERS = (
    *("char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"),
    *("long", "unsigned long", "long long", "unsigned long long"),
)


def call(name, *arguments, **options):
    """A plain call. The compiler folds few of the approximate functions, so they get no literals."""
    options.setdefault("constants", not options.get("ulps") and not options.get("absolute"))
    return Case(name, f"{name}({', '.join('abcd'[: len(arguments)])})", arguments, **options)


def layout(type_):
    traits = f"std::is_trivially_copyable<{type_}>::value"
    return Case(type_, f"int(sizeof({type_}) << 16 | alignof({type_}) << 8 | {traits})")


def together(name, code, *arguments, **options):
    """For what all threads of a warp or a block call: literal arguments are tried by one thread alone."""
    return Case(name, code, arguments, constants=False, **options)


# Many values as one number.
MIXED = """
template <class T> __host__ __device__ unsigned long long mixed(const T& value, unsigned long long total = 0) {
  unsigned char bytes[sizeof(T)];
  memcpy(bytes, &value, sizeof(T));
  for (unsigned char byte : bytes) total = total * 257 + byte;
  return total;
}
"""
