"""NVTX's calls reach roctx where it is loaded, and need nothing where it is not."""

import cuda_programs

PROGRAM = """
#include <nvtx3/nvToolsExt.h>
int main() {
  nvtxEventAttributes_t event = {};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "inner";
  nvtxRangePushA("outer");
  nvtxDomainRangePushEx(nvtxDomainCreateA("mine"), &event);
  nvtxMarkA("with no roctxMarkA");
  printf("%d", nvtxRangePop());
}
"""
PROFILER = '#include <cstdio>\nextern "C" int roctxRangePushA(const char* text) { return puts(text); }'


def test_ranges_reach_the_profiler_that_there_is(tmp_path, default_sdk, toolbox):
    (tmp_path / "profiler.cpp").write_text(PROFILER)
    flags = [str(tmp_path / "profiler.cpp"), "-lnvToolsExt"]
    program = cuda_programs.build(tmp_path, PROGRAM, default_sdk, toolbox, archs=["gfx942"], flags=flags)
    assert program.run("gfx942").stdout == "outer\ninner\n-2"
