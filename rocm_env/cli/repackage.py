"""`rocm-env repackage`."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from rocm_env.conda import variants
from rocm_env.core.cache import cache_root
from rocm_env.core.cache_usage import in_use
from rocm_env.core.errors import InputError
from rocm_env.core.system import require_linux
from rocm_env.matrix.torch_wheel import download, repackage
from rocm_env.settings.tool import load_settings

EXAMPLES = """examples:
  rocm-env repackage torch-2.13.0+rocm7.2-cp312-cp312-manylinux_2_28_x86_64.whl
  rocm-env repackage torch==2.13.0 --index-url https://download.pytorch.org/whl/rocm7.2"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("wheels", nargs="+", metavar="WHEEL", help="a file or NAME==VERSION: torch, and wheels to go with it")
    add("--index-url", metavar="URL", help="where NAME==VERSION is looked for (default: pip's index)")
    add("--python", default=variants.DEFAULT_PYTHON, metavar="X", help="the Python to download for")
    add("--channel", metavar="DIR", help="where the package goes (default: ./channel)")


def run(arguments: argparse.Namespace) -> int:
    require_linux("`rocm-env repackage`")
    settings = load_settings()
    files = [Path(text).expanduser() for text in arguments.wheels if text.endswith(".whl")]
    if missing := [str(path) for path in files if not path.is_file()]:
        raise InputError(f"There is no file {missing[0]}.")
    with in_use(cache_root()), tempfile.TemporaryDirectory(dir=cache_root()) as scratch:
        if named := [text for text in arguments.wheels if not text.endswith(".whl")]:
            files += download(
                named, variants.python_version(arguments.python), arguments.index_url, Path(scratch)
            )
        print(repackage(files, Path(arguments.channel or settings.channel).expanduser().resolve(), settings))
    return 0
