import os
import subprocess

from rocm_env.compiler.toolchain import stored_flags
from rocm_env.core.cache import cache_root


def test_hip_path_does_not_lead_the_compiler_away_from_the_store(default_sdk, toolbox, tmp_path):
    (tmp_path / "include").symlink_to(default_sdk.include_dir)
    flags, folders = stored_flags(default_sdk, toolbox, cache_root())
    command = [default_sdk.clang, *flags, "-x", "hip", "--offload-arch=gfx942", "--cuda-host-only", "-M", "-"]
    read = subprocess.check_output(
        command, input="#include <hip/hip_version.h>", env=os.environ | {"HIP_PATH": tmp_path}, text=True
    )
    assert f"{folders[-1]}/hip/hip_version.h" in read and str(tmp_path) not in read
