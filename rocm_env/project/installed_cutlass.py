"""A ported copy of the CUTLASS that a conda environment has, since its headers are CUDA too."""

from __future__ import annotations

import shutil
from pathlib import Path

import rocm_env
from rocm_env.core.checked_folder import checked_folder
from rocm_env.core.digests import tree_digest, value_digest
from rocm_env.port import port_tree


def ported_cutlass(prefix: Path, cache: Path) -> list[Path]:
    """The include folder, or none."""
    folders = [folder for name in ("cutlass", "cute") if (folder := prefix / "include" / name).is_dir()]
    if not folders:
        return []

    def fill(staged: Path) -> None:
        for folder in folders:
            shutil.copytree(folder, staged / "include" / folder.name, copy_function=shutil.copyfile)
        port_tree(staged / "include", None)

    key = value_digest([tree_digest(each) for each in (*folders, Path(rocm_env.__file__).with_name("port"))])
    return [checked_folder(cache / "ports" / f"cutlass-{key}", fill, cache / "locks" / key) / "include"]
