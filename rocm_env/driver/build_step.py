"""The build step: port rattler-build's copy of the source, and run its own build through the front."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from rocm_env.compiler.failures import recorded_failures
from rocm_env.compiler.session import Session
from rocm_env.compiler.setup import Headers, open_session, session_variables
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import BuildError, InputError, RefusedError
from rocm_env.core.files import write_json
from rocm_env.core.job import HANDOVER_FOLDER, Job
from rocm_env.core.process import capture
from rocm_env.driver.wheels import build_wheel, install_wheel, top_level_modules
from rocm_env.frameworks.torch_build import torch_variables
from rocm_env.frameworks.torch_layout import find_torch, torch_layout
from rocm_env.port import port_tree
from rocm_env.sdk import find_sdk
from rocm_env.targets import parse_targets, require_known

MANIFEST_FORMAT = 1


def _python_headers(python: Path) -> Path:
    return Path(capture([python, "-c", "import sysconfig; print(sysconfig.get_path('include'))"]).strip())


def _check_compiles(session: Session, built: bool) -> None:
    """Some setup.py files catch the compiler's failure and carry on without the extension."""
    failures = recorded_failures(session)
    gpu = [failure for failure in failures if failure.source.endswith((".cu", ".hip"))]
    if built:
        failures = gpu
    own = [failure for failure in failures if not os.path.isabs(failure.source)]
    if own:
        raise BuildError(str(own[0]))
    if not built:
        raise BuildError(
            "The project's own build failed, and no compile did.", "The log ends with its message."
        )


def run_build_step(job: Job, prefix: Path, project: Path) -> None:
    if "gfx" not in os.environ:
        raise InputError("The variant has no gfx.", "List gfx under build.variant.use_keys in the recipe.")
    targets = parse_targets(os.environ["gfx"])  # noqa: SIM112
    archs = [arch for target in targets for arch in target.archs]
    python = Path(job.torch_python or sys.executable)
    layout = torch_layout(prefix, python) if find_torch(python) else None
    sdk = find_sdk(Path(job.sdk_root) if job.sdk_root else None, environ={"PREFIX": str(prefix)})
    sdk.require_complete(for_torch=layout is not None)
    require_known(targets, sdk.clang)

    findings = port_tree(project, layout.package_dir if layout else None)
    if job.report:
        write_json(Path(job.report), {"findings": [finding.as_json() for finding in findings]})
    if refused := [finding for finding in findings if finding.severity == "refused"]:
        raise RefusedError(f"{refused[0].file}:{refused[0].line}: {refused[0].message}", refused[0].remedy)

    work = Path.cwd() / ".rocm-env"
    shutil.rmtree(work, ignore_errors=True)
    session = open_session(
        work / "front",
        source_root=project,
        sdk=sdk,
        prefix=prefix,
        cache=Path(job.cache) if job.cache else cache_root(),
        archs=archs,
        headers=Headers(
            layout.include_dirs if layout else (),
            _python_headers(python),
            layout.device_python if layout else None,
        ),
        library_dirs=layout.library_dirs if layout else (),
        plain=job.plain,
    )
    variables = {**os.environ, **session_variables(session), "PYTHONDONTWRITEBYTECODE": "1"}
    variables |= torch_variables(session, sdk, layout) if layout else {}
    wheel = build_wheel(python, project, work / "wheel", variables | job.environment)
    _check_compiles(session, built=wheel is not None)
    assert wheel
    files = install_wheel(wheel, prefix)

    handover = prefix / "info" / HANDOVER_FOLDER
    shutil.rmtree(handover, ignore_errors=True)
    session.ir_folder.mkdir(exist_ok=True)
    shutil.copytree(session.ir_folder, handover / "ir")
    manifest = {
        "format": MANIFEST_FORMAT,
        "name": os.environ.get("PKG_NAME", project.name),
        "gfx": archs,
        "findings": [finding.as_json() for finding in findings],
        "files": files,
        "imports": top_level_modules(files),
    }
    write_json(handover / "manifest.json", manifest)
