"""Installs pixi with py-rattler, for pixiw on a machine that has no conda. Arguments: SPEC PREFIX."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(spec: str, prefix: str) -> None:
    channel = os.environ.get("ROCM_ENV_CONDA_FORGE") or "conda-forge"
    records = await solve([channel], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # py-rattler's threads can crash an interpreter that is shutting down
