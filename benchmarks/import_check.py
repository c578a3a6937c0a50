"""Times the import check in fresh Pythons, on a made-up machine with eight GPUs. Fails above 10 ms."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from rocm_env.core.files import write_file
from rocm_env.steps.import_check import BuiltFor, add_import_check

LIMIT_MS, RUNS = 10.0, 30
# Both what the .pth file adds to Python's start, and the check itself.
TIMED = """
import site, sys, time
start = time.process_time()
site.addsitedir(sys.argv[1])
import fast
print((time.process_time() - start) * 1000)
assert "_rocm_env_check_fast.check" in sys.modules
"""


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        others = "".join(f"property_{number} {number}\n" for number in range(36))
        for node in range(10):
            properties = f"{others}gfx_target_version {90402 if node >= 2 else 0}\n"
            write_file(root / f"sys/class/kfd/kfd/topology/nodes/{node}/properties", properties)
        for name in ("fast/__init__.py", "torch/__init__.py"):
            write_file(root / name, "")
        write_file(root / "torch/version.py", "__version__ = '2.13.0+rocm7.2'\nhip = '7.2.1'\n")
        add_import_check(root, [], BuiltFor("fast", ["fast"], "gfx942", ["gfx942"], "2.13", "7.2"))
        compileall.compile_dir(root, quiet=1)
        command, variables = [sys.executable, "-S", "-c", TIMED, scratch], {"ROCM_ENV_SYSTEM_ROOT": scratch}
        times = [float(subprocess.check_output(command, env=os.environ | variables)) for _ in range(RUNS)]
    print(f"median {statistics.median(times):.1f} ms of CPU, worst {max(times):.1f} ms, in {RUNS} runs")
    return statistics.median(times) > LIMIT_MS


if __name__ == "__main__":
    sys.exit(main())
