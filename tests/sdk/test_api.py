import subprocess
import sys

from sdk_layouts import empty_parts, lay_out

import rocm_env


def test_variables_for_a_setup_script(tmp_path):
    sdk = rocm_env.find_sdk(lay_out(tmp_path / "rocm", empty_parts(tmp_path / "parts")))
    variables = rocm_env.sdk_variables(sdk, rocm_env.parse_targets("MI300X, gfx120X-all, gfx1201"))
    assert variables["ROCM_HOME"] == str(tmp_path / "rocm")
    assert variables["PYTORCH_ROCM_ARCH"] == variables["TVM_FFI_ROCM_ARCH_LIST"] == "gfx942 gfx1200 gfx1201"


def test_every_public_name_needs_only_the_standard_library():
    script = f"import sys; sys.path.insert(0, {rocm_env.__path__[0]!r} + '/..'); from rocm_env import *"
    subprocess.run([sys.executable, "-I", "-S", "-c", f"{script}; assert find_sdk and SdkError"], check=True)
