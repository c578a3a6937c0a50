"""Writes rocm_env/port/data/hip_names.tsv: the API names that an SDK's headers declare.

python scripts/list_hip_names.py SDK_INCLUDE_FOLDER CLANG [CLANG_FLAG...]
"""

import re
import subprocess
import sys

from rocm_env.port.names import DATA, PREFIXES

HEADERS = (
    "hip/hip_runtime_api.h",
    "hipblas/hipblas.h",
    "hipblaslt/hipblaslt.h",
    "hipsparse/hipsparse.h",
    "hipsolver/hipsolver.h",
    "hiprand/hiprand.h",
    "hiprand/hiprand_kernel.h",
)
# AMD's own additions, which no CUDA source can name.
AMD_ONLY = re.compile(
    r"^hip(Ext[A-Z]|Drv|Ctx|Module|_)|^hipblas.*Batched(Ex)?(WithFlags)?_64$|R0[06]00|_H_?$|EXPORT"
)


def main(include: str, *clang: str) -> None:
    command = [*clang, "-xhip", "--offload-host-only", "-nogpulib", "-std=c++20", "-w", f"-I{include}", "-"]
    preamble = "".join(f"#include <{header}>\n" for header in ("hip/hip_runtime.h", *HEADERS))

    def run(flags: list[str], text: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*command, *flags], input=text, capture_output=True, text=True, check=False)

    words = set(re.findall(r"\b(?:hip|HIP)\w+", run(["-E", "-P", "-dD"], preamble).stdout))
    names = sorted(word for word in words if word.startswith(tuple(PREFIXES)) and not AMD_ONLY.search(word))
    uses = "".join(f"#line {i + 1}\n#ifndef {n}\nusing ::{n};\n#endif\n" for i, n in enumerate(names))
    errors = run(["-fsyntax-only", "-ferror-limit=0"], f"{preamble}namespace probe {{\n{uses}}}\n").stderr
    undeclared = {names[int(line) - 2] for line in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.M)}
    (DATA / "hip_names.tsv").write_text("".join(f"{name}\n" for name in names if name not in undeclared))


if __name__ == "__main__":
    main(*sys.argv[1:])
