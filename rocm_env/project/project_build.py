"""Runs a ported project's own build through the front, until it gives a wheel with GPU code."""

from __future__ import annotations

import json
import logging
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import rocm_env
from rocm_env.compiler.failures import Failure, recorded_failures
from rocm_env.compiler.session import Session
from rocm_env.compiler.setup import session_variables
from rocm_env.core.errors import BuildError, RefusedError
from rocm_env.port.findings import Finding
from rocm_env.port.porter import Port
from rocm_env.port.source import GPU_SUFFIXES
from rocm_env.project.build_variables import build_variables, switches_of, views_to_try
from rocm_env.project.torch_layout import TorchLayout
from rocm_env.project.wheels import build_wheel
from rocm_env.sdk import Sdk
from rocm_env.settings.build import BuildSettings

log = logging.getLogger(__name__)

_PORT_GENERATED = (
    "import sys; sys.path[:0] = [sys.argv.pop(1)]; import rocm_env.project.port_generated as m; m.main()"
)
_SHOWN_REFUSALS = 5
_SHOWN_LINES = 8


def refuse(findings: list[Finding]) -> None:
    if refused := [finding for finding in findings if finding.severity == "refused"]:
        lines = [f"{item.file}:{item.line}: {item.message}" for item in refused[:_SHOWN_REFUSALS]]
        more = [f"... and {len(refused) - len(lines)} more"] if len(refused) > len(lines) else []
        raise RefusedError("\n".join(lines + more), refused[0].remedy)


@dataclass
class ProjectBuild:
    port: Port
    settings: BuildSettings
    session: Session
    sdk: Sdk
    layout: TorchLayout | None
    python: Path
    findings: list[Finding]

    @property
    def _root(self) -> Path:
        return self.port.project.root

    @property
    def _compiled_list(self) -> Path:
        return Path(self.session.folder, "compiled.json")

    def _for_shim(self, is_last_try: bool) -> dict[str, object]:
        code = str(Path(rocm_env.__file__).parent.parent)
        shim_settings = f"{self.session.folder}/shim.json"
        return {
            "known": list(self.port.project.sources),
            "ported": list(self.port.changes),
            "refused": self.port.sources_that_cannot_work(),
            "compiled_list": str(self._compiled_list),
            "exclude_modules": self.settings.exclude_modules,
            # A script may run nvcc itself, so on the last try it goes on even if it lists no GPU source.
            "needs_gpu_source": self.settings.device_code and not is_last_try,
            "torch_dir": str(self.layout.package_dir) if self.layout else "",
            "port_options": asdict(self.settings.port_options()),
            "port_generated": [sys.executable, "-I", "-B", "-c", _PORT_GENERATED, code, shim_settings],
        }

    def _raise_for(self, failure: Failure) -> None:
        """A finding that could not be sure of its code becomes the cause, once the compiler agrees."""
        for index, finding in enumerate(self.findings):
            if (
                finding.kind == "PTX"
                and finding.file == failure.file
                and 0 <= failure.line - finding.line < 8
            ):
                self.findings[index] = replace(finding, severity="refused")
                refuse(self.findings)
        raise BuildError(str(failure), "To change the project's code, add a patch to the recipe.")

    def _attempt(
        self, view: str, output: Path, given: Mapping[str, str], *, is_last_try: bool
    ) -> tuple[Path | None, str]:
        self._compiled_list.unlink(missing_ok=True)
        ours = build_variables(self.session, self.sdk, self.layout, view, self._for_shim(is_last_try))
        # A copy of a checkout has no history to take its version from.
        version = {"SETUPTOOLS_SCM_PRETEND_VERSION": os.environ.get("PKG_VERSION", "0")}
        variables = {**version, **ours, **os.environ, **session_variables(self.session), **given}
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [ours["PYTHONPATH"], given.get("PYTHONPATH")]))
        wheel, said = build_wheel(self.python, self._root, output, variables)
        if self._compiled_list.exists():
            self.findings = self.port.findings_when_compiling(json.loads(self._compiled_list.read_bytes()))
            refuse(self.findings)
        # Some builds catch the compiler's failure and carry on without the extension. Others try small
        # programs to learn about the compiler, and keep those failures to themselves.
        for failure in recorded_failures(self.session):
            is_own = failure.source in self.port.project.sources
            was_shown = failure.message[:100] in said
            if (is_own or was_shown) and (not wheel or failure.source.endswith(GPU_SUFFIXES)):
                self._raise_for(failure)
        # A script's own last words about CMake seldom tell why it failed.
        lines = said.splitlines()
        start = next((at for at, line in enumerate(lines) if "CMake Error" in line), -_SHOWN_LINES)
        return wheel, "\n".join(lines[start:][:_SHOWN_LINES])

    def _clean(self, original: set[Path]) -> None:
        for path in sorted(set(self._root.rglob("*")) - original):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        shutil.rmtree(self.session.failures_folder, ignore_errors=True)

    def run(self, output: Path, given: Mapping[str, str]) -> Path:
        original, complaints = set(self._root.rglob("*")), []
        views = views_to_try(self._root, self.settings.sees if self.layout else "both")
        for view in views:
            self._clean(original)
            wheel, last_words = self._attempt(view, output / view, given, is_last_try=view == views[-1])
            if wheel and (not self.settings.device_code or self.session.made_device_code):
                return wheel
            log.info("rocm-env: the build gave no GPU code with sees = %r.", view)
            complaints.append("It built no GPU code." if wheel else last_words)
        refuse(self.findings)
        switches = ", ".join(switches_of(self._root))
        raise BuildError(
            f"The project's own build gave no package for the GPU:\n{complaints[0]}",
            "If it needs a variable to build its GPU part, give that with --build-env KEY=VALUE."
            + (f" Its setup.py reads {switches}." if switches else ""),
        )
