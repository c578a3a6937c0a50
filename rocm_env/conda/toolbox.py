"""A pinned conda environment with the default SDK and torch's ROCm headers, for work outside a recipe."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from rocm_env.conda import variants
from rocm_env.conda.index import link_channel
from rocm_env.conda.installing import install_environment
from rocm_env.conda.rattler_build import Launcher
from rocm_env.conda.resolver import Resolver
from rocm_env.conda.support import support_packages
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.made_once import made_once
from rocm_env.settings.tool import load_settings

STANDARD = ("rocm-env-sdk", "rocm-env-torch", "pytest", "setuptools", "tomli")


def toolbox(
    specs: Sequence[str] = STANDARD,
    python: str = variants.DEFAULT_PYTHON,
    torch: str = variants.DEFAULT_TORCH,
    *,
    outside_sdk: bool = False,
) -> Path:
    """The prefix, in the cache. It is shared, so nothing may be installed into it."""
    settings = load_settings()
    variant = variants.torch_variant(torch) | variants.derived_python(python)
    variant |= {"sdk_source": "external"} if outside_sdk else {}
    solution, supports = Resolver(settings, tested=False).toolchain(list(specs), variant)
    key = value_digest(specs, sorted(solution.packages), [support.inputs for support in supports])

    def fill(prefix: Path) -> None:
        own = [path for support in supports for path in support_packages(support, settings, Launcher())]
        with tempfile.TemporaryDirectory() as scratch:
            link_channel(Path(scratch), own)
            install_environment(prefix, ["python", *specs], [Path(scratch), solution.channel])

    return made_once(cache_root() / "toolboxes" / key, fill)
