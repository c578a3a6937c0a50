// The two functions of libstdc++ 13 that its headers refer to unasked. See link_archives.py.

// Without this, the header declares the instantiation to be in the shared library.
#include <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0

#include <bits/ios_base.h>
#include <string>

template void std::string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);

namespace std {
// <iostream> names this to make sure that the library has set std::cout up.
void ios_base_library_init() {}
}  // namespace std

// An older library does that only when asked, and this must come before the project's own initialisers.
static std::ios_base::Init streams __attribute__((init_priority(101)));
