"""Makes the environment that a plan describes. A project that fails is left out, and the rest is kept."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocm_env.channel.labels import MAIN, SIMULATOR, label_of
from rocm_env.conda.index import link_channel
from rocm_env.conda.installing import install_records
from rocm_env.conda.rattler_build import Launcher
from rocm_env.conda.solving import UnsolvableError
from rocm_env.conda.support import selector_packages, small_packages, support_packages
from rocm_env.core.errors import BuildError, RocmEnvError
from rocm_env.environments import prefix as folder
from rocm_env.environments.conda_side import pin_of
from rocm_env.environments.extensions import Builds, with_prerequisites
from rocm_env.environments.lock import Installed, Lock, contents_of
from rocm_env.environments.nvidia_only import pypi_name
from rocm_env.environments.plan import Plan
from rocm_env.environments.projects import Project
from rocm_env.environments.repository import shown_link
from rocm_env.matrix.cells import Cell
from rocm_env.matrix.companions import provider_packages
from rocm_env.matrix.sources import SourceResult
from rocm_env.project.script import setup_script
from rocm_env.settings.tool import Settings
from rocm_env.sources.folders import snapshot
from rocm_env.targets import parse_targets


@dataclass
class Maker:
    plan: Plan
    prefix: Path
    settings: Settings
    say: Callable[[str], None]
    describe_tests: Callable[[Cell], str]
    errors: dict[str, RocmEnvError] = field(default_factory=dict)  # by project
    own_packages: list[Path] = field(
        default_factory=list
    )  # the installed ones that no channel of the plan has

    def _basics(self, scratch: Path) -> tuple[list[Path], list[str]]:
        """The packages, and the names, that tie the environment to one GPU and one torch."""
        basis, launcher = self.plan.basis, Launcher()
        link_channel(empty := scratch / "empty", [])
        pair = {key: basis.variant[key] for key in ("pytorch", "rocm")}
        packages = selector_packages(parse_targets(basis.processor)[0], empty, launcher)
        packages += provider_packages(basis.variant, empty, launcher)
        packages += small_packages("rocm-torch-abi", pair, empty, launcher) if basis.simulated else []
        for support in self.plan.conda.supports():
            packages += support_packages(support, self.settings, launcher)
        labels = (MAIN, SIMULATOR) if basis.simulated else (MAIN,)
        provider = "rocm-torch-simulator" if basis.simulated else "rocm-torch-pip"
        return [path for path in packages if label_of(path.name) in labels], [
            f"rocm-{basis.processor}",
            provider,
        ]

    def _install_conda(self, sources: Sequence[SourceResult]) -> None:
        built = [source for source in sources if not source.error]
        cells = with_prerequisites(cell for source in built for cell in source.cells)
        with tempfile.TemporaryDirectory() as scratch:
            packages, names = self._basics(Path(scratch))
            packages += dict.fromkeys(cell.package for cell in cells if cell.package)
            link_channel(channel := Path(scratch, "own"), packages)
            self.plan.conda.add(names, first=[channel])
            for source in built:
                try:
                    self.plan.conda.add([f"{source.name} =={source.version}"], first=[channel])
                except UnsolvableError as error:
                    self.errors[source.name] = BuildError(f"It does not fit the environment: {error.message}")
            install_records(self.prefix, self.plan.conda.records)
        installed = {record.file_name for record in self.plan.conda.records}
        self.own_packages = [path for path in packages if path.name in installed]

    def _install_pip(self) -> None:
        if self.plan.pip:
            self.plan.uv.install(self.prefix, self.plan.pip)

    def remove_outdated(self, before: Lock) -> None:
        """Only what an earlier run has put there: the user's own installs stay."""
        kept = {pin.name for pin in self.plan.pip} | {
            each.name for each in self.plan.projects if not each.is_extension
        }
        earlier = {pin.name for pin in before.pip} | {project.name for project in before.projects}
        if names := (earlier - kept) & folder.python_packages(self.prefix, before.basis.python, "uv").keys():
            self.plan.uv.uninstall(self.prefix, sorted(names))
            # pip's copy had replaced conda's files. Without its record, conda installs the package again.
            for record in self.prefix.glob("conda-meta/*.json"):
                if pypi_name(record.name.rsplit("-", 2)[0]) in names:
                    record.unlink()

    def install_torch_first(self) -> None:
        """For builds that are tested on this machine's GPU, with the environment's own torch."""
        self.say("Installing the ROCm torch, to build and test with.")
        install_records(self.prefix, self.plan.conda.records)
        self._install_pip()

    def _install_project(self, project: Project) -> None:
        assert project.tree
        editable = project.editable and not self.plan.repository.link
        tree = project.tree if editable or not os.path.isabs(project.link) else snapshot(project.tree)
        try:
            isolated = "import torch" not in (script := setup_script(tree)) and "from torch" not in script
            self.plan.uv.install_project(self.prefix, tree, editable=editable, isolated=isolated)
        except BuildError as error:
            self.errors[project.name] = error

    def _entry(self, project: Project, source: SourceResult | None) -> Installed:
        error = self.errors.get(project.name)
        link = shown_link(project, self.plan.repository.root)
        entry = Installed(project.name, project.version, link, project.is_extension, project.editable)
        entry = replace(entry, contents=contents_of(project), error=str(error or ""))
        if source is None or not source.cells:
            return entry
        cell = source.cells[0]
        return replace(
            entry, tests=cell.tests, evidence=self.describe_tests(cell), remark=" ".join(source.notes)
        )

    def finish(self, builds: Builds | None, inputs: str) -> Lock:
        plan = self.plan
        extensions = [project for project in plan.projects if project.is_extension]
        sources = dict(zip((each.name for each in extensions), builds.sources if builds else [], strict=True))
        self.errors |= {name: source.error for name, source in sources.items() if source.error}
        self.say(f"Installing into {self.prefix}.")
        self._install_conda(list(sources.values()))
        self._install_pip()
        for project in (project for project in plan.projects if not project.is_extension):
            self._install_project(project)
        folder.write_guards(self.prefix, plan.basis.python, plan.repository.wishes.variables)
        own = {path.name for path in self.own_packages}
        return Lock(
            inputs=inputs,
            basis=plan.basis,
            repository=plan.repository.link or str(plan.repository.root),
            channels=plan.channels,
            conda=sorted(pin_of(record) for record in plan.conda.records if record.file_name not in own),
            pip_options=plan.uv.options,
            pip=plan.pip,
            projects=[self._entry(project, sources.get(project.name)) for project in plan.projects],
            variables=plan.repository.wishes.variables,
        )
