"""`rocm-env env`: from a repository's requirements to an environment in which it runs."""

from __future__ import annotations

import argparse
import shlex
import signal
from dataclasses import replace
from pathlib import Path

from rocm_env.cli import env_output
from rocm_env.cli.build_plan import print_plan
from rocm_env.cli.output import print_json, print_note
from rocm_env.cli.progress import progress, tests_summary
from rocm_env.core.cache import cache_root
from rocm_env.core.cache_usage import in_use
from rocm_env.core.digests import file_sha256, value_digest
from rocm_env.core.errors import InputError
from rocm_env.core.files import locked
from rocm_env.core.own_code import building_code
from rocm_env.core.system import require_linux
from rocm_env.environments import prefix as folder
from rocm_env.environments.basis import Basis
from rocm_env.environments.extensions import Builds, plan_builds
from rocm_env.environments.lock import FILE_NAME, Lock, is_lock, plan_from_lock, read_lock
from rocm_env.environments.make import Maker
from rocm_env.environments.nvidia_only import TORCH_FAMILY
from rocm_env.environments.plan import Plan, choose_basis, plan_environment
from rocm_env.environments.repository import read_repository
from rocm_env.environments.workspace import require_room, write_workspace
from rocm_env.matrix.cells import Request
from rocm_env.settings.tool import Settings, load_settings
from rocm_env.targets import detect_gpus, parse_targets
from rocm_env.targets.choice import targets_for

DEFAULT_TARGET = "gfx942"
EXAMPLES = """examples:
  rocm-env env ./gaussian-splatting --prefix ./env
  rocm-env env environment.yml --prefix ./env --gfx gfx1100 --dry-run
  rocm-env env requirements.txt --prefix ./env --runner simulator
  rocm-env env rocm-env.lock --prefix ./env"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add(
        "source",
        metavar="SOURCE",
        help="a directory, a git URL, an environment.yml, a requirements.txt or a lock",
    )
    add("--prefix", required=True, type=Path, metavar="DIR", help="where to make the environment")
    add("--gfx", metavar="G", help=f"the target (default: this machine's, else {DEFAULT_TARGET})")
    add("--python", default="", metavar="X.Y", help="(default: the nearest to the project's pin)")
    add(
        "--torch",
        default="",
        metavar="V",
        help="a torch + ROCm pair (default: the nearest to the project's pin)",
    )
    add(
        "--runner",
        default="auto",
        choices=["auto", "hardware", "emulator", "simulator", "none"],
        help="`simulator` gets a CPU torch, and the others a ROCm torch (default: by this machine's GPU)",
    )
    add(
        "--channel",
        type=Path,
        metavar="DIR",
        help="where the extensions' packages go (default: in the prefix)",
    )
    add("--test-dependencies", action="store_true", help="also build extensions that only tests need")
    add("--lock", type=Path, metavar="FILE", help=f"write a copy of DIR/{FILE_NAME} there")
    add("--workspace", type=Path, metavar="DIR", help="also write the environment as a pixi workspace")
    add("--dry-run", action="store_true", help="show the plan with every change, and make nothing")
    add("--json", action="store_true", help="print the result as one JSON object")


def _own_processors() -> set[str]:
    return {gpu.effective for gpu in detect_gpus() if gpu.visible}


def _target(arguments: argparse.Namespace, settings: Settings) -> Basis:
    targets = targets_for(
        [arguments.gfx] if arguments.gfx else None, settings.gfx, DEFAULT_TARGET, brings_torch=True
    )
    if arguments.gfx and len(targets) > 1:
        raise InputError(f"--gfx {arguments.gfx} names {len(targets)} targets.", "An environment is for one.")
    own = sorted(_own_processors().intersection(targets[0].members))
    if arguments.runner == "auto" and not own:
        print_note(f"This machine has no {targets[0]} GPU, so the environment is for the simulator.")
    return Basis(
        gfx=targets[0].name,
        processor=(own or targets[0].members)[0],
        simulated=arguments.runner == "simulator" or (arguments.runner == "auto" and not own),
        python=arguments.python,
        torch=arguments.torch,
    )


def _plan(
    arguments: argparse.Namespace, settings: Settings, prefix: Path, before: Lock | None
) -> tuple[Plan | None, str]:
    """No plan if the prefix is up to date; and a digest of all that the environment is made from."""
    source, options = (
        Path(arguments.source).expanduser().absolute(),
        (arguments.test_dependencies, building_code()),
    )
    is_whole = before is not None and folder.is_whole(prefix, before) and not arguments.workspace
    if is_lock(source):
        if arguments.gfx or arguments.python or arguments.torch:
            raise InputError(
                "A lock fixes the target, Python and torch.", "Leave out --gfx, --python and --torch."
            )
        lock = read_lock(source)
        if arguments.runner != "auto" and lock.basis.simulated != (arguments.runner == "simulator"):
            raise InputError(f"{source} is not for --runner {arguments.runner}.", "Leave that option out.")
        inputs = lock.inputs if lock == before else value_digest(file_sha256(source), options)
        is_current = before and is_whole and before.inputs == inputs
        return None if is_current else plan_from_lock(lock, source, settings), inputs
    repository = read_repository(arguments.source)
    basis = choose_basis(repository, _target(arguments, settings))
    inputs = value_digest(repository.digest(), repr(basis), options)
    if before and is_whole and before.inputs == inputs and not arguments.dry_run:
        return None, inputs
    print_note("Planning: solving the requirements.")
    locked_versions = {pin.name: pin.version for pin in before.pip if pin.version} if before else {}
    own = {pin.name for pin in before.conda} if before and before.basis == basis else set()
    installed = [record for record in folder.conda_records(prefix) if record.name.normalized in own]
    return plan_environment(repository, basis, settings, installed=installed, locked=locked_versions), inputs


def _builds(arguments: argparse.Namespace, settings: Settings, plan: Plan, maker: Maker) -> Builds | None:
    if not (what := tuple(project.what for project in plan.projects if project.is_extension)):
        return None
    basis, runner = plan.basis, arguments.runner
    on_gpu = not basis.simulated and runner in ("auto", "hardware") and basis.processor in _own_processors()
    if runner == "hardware" and not on_gpu:
        print_note(
            f"This machine has no {basis.processor} GPU, so the extensions are tested on the simulator."
        )
    if on_gpu and not arguments.dry_run:
        maker.install_torch_first()
    request = Request(
        what=what,
        targets=tuple(parse_targets(basis.gfx)),
        pythons=(basis.python,),
        torches=(basis.torch,),
        channel=(arguments.channel or maker.prefix / "var/rocm-env/channel").expanduser().resolve(),
        settings=settings,
        runner=runner if on_gpu or runner in ("none", "emulator") else "simulator",
        sdk="default" if basis.simulated else settings.sdk,
        torch_from=maker.prefix if on_gpu and not arguments.dry_run else None,
        dry_run=arguments.dry_run,
        provided=TORCH_FAMILY,
    )
    builds = plan_builds(request, test_dependencies=arguments.test_dependencies)
    print_plan(builds.plan, request)
    return builds


def _make(arguments: argparse.Namespace, settings: Settings, prefix: Path) -> int:
    has_lock = (prefix / FILE_NAME).is_file()
    before = read_lock(prefix / FILE_NAME) if has_lock else None
    plan, inputs = _plan(arguments, settings, prefix, before)
    result: dict[str, object] = {"prefix": prefix, "changed": plan is not None and not arguments.dry_run}
    status, lock = 0, before
    if plan is None:
        print_note(f"{prefix} is up to date.")
    else:
        env_output.print_environment_plan(plan)
        maker = Maker(plan, prefix, settings, print_note, tests_summary)
        if not arguments.dry_run:
            folder.claim(prefix)
            if before:
                replace(before, inputs="").write(prefix / FILE_NAME)  # in case this run is cut short
                maker.remove_outdated(before)
        builds = _builds(arguments, settings, plan, maker)
        result |= env_output.plan_as_json(plan, builds)
        if arguments.dry_run:
            lock = None
        else:
            if builds:
                builds.run(progress)
            (lock := maker.finish(builds, inputs)).write(prefix / FILE_NAME)
            if arguments.workspace:
                write_workspace(
                    arguments.workspace.resolve(), lock, prefix, maker.own_packages, plan.repository.root
                )
            status = next((error.exit_code for error in maker.errors.values()), 0)
    if lock:
        if arguments.lock:
            lock.write(arguments.lock)
        activate = f". {shlex.quote(str(prefix / folder.ACTIVATE))}"
        unmet = folder.unmet_requirements(prefix, lock)
        env_output.print_outcome(lock, unmet, activate)
        result |= env_output.lock_as_json(lock) | {
            "lock": prefix / FILE_NAME,
            "activate": activate,
            "unmet": unmet,
        }
    if arguments.json:
        print_json(result)
    return status


def run(arguments: argparse.Namespace) -> int:
    require_linux("`rocm-env env`")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings, prefix = load_settings(), arguments.prefix.expanduser().resolve()
    folder.require_ours(prefix)
    if arguments.workspace:
        require_room(arguments.workspace)
    with in_use(cache_root()), locked(cache_root() / "locks" / f"prefix-{value_digest(prefix)}"):
        return _make(arguments, settings, prefix)
