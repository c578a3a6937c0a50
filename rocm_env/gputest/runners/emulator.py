"""Runs the shipped binary under AMD's rocjitsu or mirage, once a self-test shows that it computes rightly."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocm_env.core.python_path import prepend
from rocm_env.gputest.device import Device
from rocm_env.gputest.launch_log import log_launches, read_launches
from rocm_env.gputest.programs import build_program
from rocm_env.gputest.runners.interface import AbsentError, Runner, Subject, UnfitError
from rocm_env.gputest.runners.real_runtime import (
    hip_library,
    processors_that_torch_lacks,
    real_environment,
    rocm_roots,
)
from rocm_env.gputest.suite import describe_end, run_watched
from rocm_env.targets.target import members, processor_name

SELF_TEST = Path(__file__).parent / "self_test/self_test.hip"
SELF_TEST_SECONDS = 120
_REMEDY = "Install a newer one (the rocm-sdk-devel wheel has it), or use --runner simulator."


def _configurations(roots: list[Path]) -> dict[str, Path]:
    """By processor. Their file names change between releases, so this goes by their content."""
    found: dict[str, Path] = {}
    for path in (path for root in roots for path in sorted(root.glob("share/rocjitsu/configs/*.json"))):
        with suppress(OSError, ValueError, KeyError, TypeError):
            version = int(json.loads(path.read_bytes())["vm"]["gpu"]["device"]["gfx_target_version"])
            found.setdefault(processor_name(version // 10000, version // 100 % 100, version % 100), path)
    return found


class Emulator(Runner):
    name = "emulator"

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        roots = rocm_roots(subject)
        path = {"PATH": subject.environ.get("PATH", "")}
        prepend(path, "PATH", *(root / "bin" for root in roots))
        found = next(
            filter(None, (shutil.which(name, path=path["PATH"]) for name in ("rocjitsu", "mirage"))), None
        )
        if found is None:
            raise AbsentError("Neither rocjitsu nor mirage is in the SDK or on PATH.", _REMEDY)
        self._program = Path(found)
        known = _configurations([self._program.resolve().parent.parent, *roots])
        wanted = known.keys() & {gfx for arch in subject.archs for gfx in members(arch)}
        lacking = processors_that_torch_lacks(subject, wanted)
        if wanted and lacking == wanted:
            raise UnfitError(f"The torch of {subject.python} has no code for {', '.join(sorted(lacking))}.")
        self._files = {
            arch: known[gfx]
            for arch in subject.archs
            for gfx in members(arch)[::-1]
            if gfx in wanted - lacking
        }
        self.archs = list(self._files)
        if not self.archs:
            raise AbsentError(f"{found} has no configuration for {' or '.join(subject.archs)}.", _REMEDY)
        self._environment, self._remark = real_environment(subject)
        for arch in self.archs:
            self._test_itself(arch)

    @contextmanager
    def device(self, arch: str) -> Iterator[Device]:
        with tempfile.TemporaryDirectory(prefix="rocjitsu-") as private:
            environment = self._environment | {"ROCJITSU_RUNTIME_DIR": private, "ROCM_ENV_IMPORT_CHECK": "0"}
            for name in (
                "HSA_OVERRIDE_GFX_VERSION",
                "ROCR_VISIBLE_DEVICES",
                "HIP_VISIBLE_DEVICES",
                "CUDA_VISIBLE_DEVICES",
            ):
                environment.pop(name, None)  # they are about the machine's own GPUs
            is_mirage = self._program.name == "mirage"
            launcher = [str(self._program), *["run"] * is_mirage, "--config", str(self._files[arch])]
            yield Device(f"{arch} on {self._program.name}{self._remark}", environment, launcher, is_mirage)

    def _test_itself(self, arch: str) -> None:
        """So that the emulator's own faults are not blamed on a package."""
        with tempfile.TemporaryDirectory() as scratch, self.device(arch) as device:
            program, log, environment = (
                Path(scratch, "self_test"),
                Path(scratch, "log"),
                dict(device.environment),
            )
            build_program(self.subject.builder, [SELF_TEST], [arch], program)
            if library := hip_library(self.subject):
                prepend(environment, "LD_LIBRARY_PATH", library.parent)
            log_launches(environment, self.subject.builder, Path(scratch, "launches"))
            with log.open("wb") as output:
                command = device.command([str(program)], environment)
                status = run_watched(
                    command, environment, Path(scratch), Path(scratch, "start"), SELF_TEST_SECONDS, output
                )
            said = log.read_text(errors="replace").strip()
            counted = read_launches(Path(scratch, "launches"), None)
        if status != 0 or "self-test passed" not in said:
            how = (
                said[-500:] if status == 1 else f"it {describe_end(status, SELF_TEST_SECONDS)}. {said[-500:]}"
            )
            raise AbsentError(f"{self._program} failed the self-test for {arch}: {how}", _REMEDY)
        if not counted:
            raise AbsentError(f"{self._program} drops LD_PRELOAD, so no launch can be counted.", _REMEDY)
