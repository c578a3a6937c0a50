"""`rocm-env build` with the cuda back end: each folder's own build, with nvcc, into a wheel."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from rocm_env.cli.output import print_json, print_note
from rocm_env.core.errors import InputError
from rocm_env.develop.backend import build_cuda_wheel, choose_backend
from rocm_env.matrix.cells import Request
from rocm_env.project.tools import framework_python

WHEEL_FOLDER = "wheels-cuda"


def is_for_cuda(arguments: argparse.Namespace, request: Request) -> bool:
    asked = arguments.backend or request.settings.backend
    rocm_options = arguments.gfx or arguments.torch or arguments.sdk or request.runner not in ("auto", "none")
    projects = all(Path(what).is_dir() and not Path(what, "recipe.yaml").exists() for what in request.what)
    if asked == "cuda" and rocm_options:
        raise InputError("--gfx, --torch, --sdk and --runner are for the hip back end.", "Leave them out.")
    for_rocm = bool(rocm_options or request.settings.gfx) or not projects
    return choose_backend(asked, os.environ, asks_for_rocm=for_rocm) == "cuda"


def build_for_cuda(request: Request, *, as_json: bool) -> int:
    found = framework_python(str(request.torch_from or ""))
    python, wheels = found.executable if found else Path(sys.executable), []
    for what in request.what:
        print_note(f"{what}: the cuda back end builds it as it is, with nvcc and {python}.")
        if not request.dry_run:
            variables = {**os.environ, **request.build_env}
            wheels.append(build_cuda_wheel(Path(what), python, request.channel / WHEEL_FOLDER, variables))
            print_note(f"Built, and not tested: {wheels[-1]}")
    if as_json:
        print_json({"backend": "cuda", "cells": [], "wheels": wheels})
    return 0
