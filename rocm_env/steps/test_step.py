"""The test step: run the installed package's suite on a runner, and report what ran."""

from __future__ import annotations

import logging
import sys
import tempfile
from pathlib import Path

from rocm_env.compiler.native import NativeBuilder
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import GpuTestError
from rocm_env.core.files import write_json
from rocm_env.core.job import Job
from rocm_env.core.system import site_packages
from rocm_env.gputest.package import ir_of_dependencies, read_package
from rocm_env.gputest.package_run import PackageRun
from rocm_env.gputest.runners import choose_runner
from rocm_env.gputest.runners.interface import Subject
from rocm_env.gputest.verdict import Run, check_run, summary
from rocm_env.sdk import find_sdk
from rocm_env.sdk.pythons import with_gpu_tools
from rocm_env.settings.suite import read_suite_settings

logger = logging.getLogger(__name__)


def run_test_step(job: Job, prefix: Path, folder: Path) -> None:
    if job.runner == "none":
        return
    package, settings = read_package(folder, site_packages(prefix)), read_suite_settings(folder)
    sdk = find_sdk(Path(job.sdk_root) if job.sdk_root else None, environ={"PREFIX": str(prefix)})
    subject = Subject(
        archs=package.archs,
        python=Path(job.torch_python or sys.executable),
        builder=NativeBuilder(sdk, prefix, Path(job.cache) if job.cache else cache_root()),
        environ={
            "ROCM_ENV_SIM_KERNEL_SECONDS": str(settings.kernel_seconds),
            **with_gpu_tools(Path(job.torch_python or sys.executable)),
            **job.environment,
        },
        ir_folders=[package.ir_folder, *ir_of_dependencies(prefix)],
        libraries=package.libraries,
        tolerated=settings.tolerate,
    )
    runner, status = choose_runner(job.runner, subject), "failed"
    runs: list[Run] = []
    report: dict[str, object] = {"versions": {"rocm": sdk.rocm_version, "hip": sdk.hip_version}}
    try:
        for arch in runner.archs:
            with tempfile.TemporaryDirectory() as scratch, runner.device(arch) as device:
                logger.info("Testing the %s code of %s on %s", arch, package.name, device.name)
                attempt = PackageRun(package, settings, runner, folder, Path(scratch), arch, device)
                runs.append(attempt.run)
                if settings.has_suite:
                    attempt.run_suite()
                    check_run(attempt.run, runner.name, settings, has_device_code=package.has_device_code)
                else:
                    attempt.import_only()
        status = "passed" if settings.has_suite else "import only"
    except GpuTestError as error:
        report["error"] = {"message": error.message, "remedy": error.remedy}
        raise
    finally:
        tests = summary(runner.name, status, runs)
        logger.info("GPU tests: %s", ", ".join(f"{key} {value}" for key, value in list(tests.items())[:8]))
        if job.report:
            report |= {
                "tests": tests,
                "runs": [run.as_json() for run in runs],
                "tolerated": settings.tolerate,
                "pytest_arguments": [*settings.arguments, *settings.paths],
            }
            write_json(Path(job.report), report)
