// Stands in for msvcrt.lib: a DLL's entry point, which runs the constructors that register kernels.
using Constructor = void (*)();
#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
__declspec(allocate(".CRT$XCA")) extern const Constructor first_constructor = nullptr;
__declspec(allocate(".CRT$XCZ")) extern const Constructor last_constructor = nullptr;

extern "C" {
int _fltused;
int atexit(void (*)()) { return 0; }

int _DllMainCRTStartup(void*, unsigned reason, void*) {
  for (auto* each = &first_constructor; reason == 1 && each < &last_constructor; ++each) {
    if (*each) (*each)();
  }
  return 1;
}
}
