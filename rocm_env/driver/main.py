"""Entry point of `rocm-env-step`, which runs inside rattler-build."""

from __future__ import annotations

import argparse
import importlib
import json
import logging
import os
import sys
from pathlib import Path

from rocm_env.core.errors import RocmEnvError
from rocm_env.core.files import write_json
from rocm_env.core.job import Job


def _report_error(job: Job, error: RocmEnvError) -> None:
    path = Path(job.report)
    report = json.loads(path.read_bytes()) if path.exists() else {}
    kind = next(kind for kind in type(error).__mro__ if kind.__module__ == RocmEnvError.__module__)
    report["error"] = {"type": kind.__name__, "message": error.message, "remedy": error.remedy}
    write_json(path, report)


def main() -> int:
    parser = argparse.ArgumentParser(prog="rocm-env-step")
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("build", help="port, build and install a project").add_argument("project", type=Path)
    steps.add_parser("test", help="run the installed package's GPU tests")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    job, prefix = Job.current(), Path(sys.prefix)
    if jobs := job.environment.get("ROCM_ENV_JOBS"):
        os.environ["ROCM_ENV_JOBS"] = jobs
    try:
        if arguments.step == "build":
            from rocm_env.driver.build_step import run_build_step

            run_build_step(job, prefix, arguments.project.resolve())
        else:
            importlib.import_module("rocm_env.driver.test_step").run_test_step(job, prefix, Path.cwd())
    except RocmEnvError as error:
        sys.stderr.write(f"error: {error}\n")
        if job.report:
            _report_error(job, error)
        return error.exit_code
    return 0
