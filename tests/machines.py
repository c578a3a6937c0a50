"""Folders that pass for a machine's /sys, /dev and /opt, through ROCM_ENV_SYSTEM_ROOT."""


def add_gpus(root, *gpus):
    """A CPU node, then one node for each (gfx_target_version, simd_count)."""
    for number, (version, simds) in enumerate([(0, 0), *gpus]):
        node = root / f"sys/class/kfd/kfd/topology/nodes/{number}"
        node.mkdir(parents=True)
        (node / "properties").write_text(
            f"cpu_cores_count {0 if version else 16}\nsimd_count {simds}\ngfx_target_version {version}\n"
            f"drm_render_minor {127 + number if version else 0}\nunique_id {number * 255}\n"
        )


def open_gpus(root, *numbers):
    """Gives the GPUs of these numbers, counted from 0, their device nodes."""
    (root / "dev/dri").mkdir(parents=True, exist_ok=True)
    for name in ("kfd", *(f"dri/renderD{128 + number}" for number in numbers)):
        (root / "dev" / name).touch()


def add_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
