"""Works out what an environment is to hold. Nothing is built or installed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from rattler import RepoDataRecord

from rocm_env.core.text import read_toml
from rocm_env.environments.basis import Basis, allow_line, choose_versions
from rocm_env.environments.conda_side import CondaSide, is_compiler
from rocm_env.environments.nvidia_only import TORCH_FAMILY, for_amd, pypi_name, usable_options
from rocm_env.environments.pip_side import PipSide
from rocm_env.environments.projects import Project, recipe_project
from rocm_env.environments.releases import releases_of
from rocm_env.environments.repository import Repository
from rocm_env.environments.rocm_torch import index_for, rocm_wheels
from rocm_env.environments.uv import PipPin, Uv
from rocm_env.environments.wishes import Change, CondaWish, PipWish, Wish
from rocm_env.settings.tool import Settings


@dataclass
class Plan:
    basis: Basis
    repository: Repository
    channels: list[str]  # beside conda-forge
    conda: CondaSide
    uv: Uv
    pip: list[PipPin] = field(default_factory=list)
    projects: list[Project] = field(default_factory=list)
    asked: dict[str, list[str]] = field(
        default_factory=dict
    )  # the names that come from `conda` and from `pip`
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _python_wishes(repository: Repository) -> list[Wish]:
    wishes: list[Wish] = [wish for wish in repository.wishes.conda if wish.name == "python"]
    wishes += [wish for wish in repository.wishes.pip if wish.name == "python"]
    pyproject = repository.root / "pyproject.toml"
    if pyproject.is_file() and (text := read_toml(pyproject).get("project", {}).get("requires-python")):
        wishes.append(PipWish("pyproject.toml", f"python{text}", "python", str(text)))
    return wishes


def _as_pip(wish: CondaWish) -> PipWish:
    specifier = re.sub(r"(^|,)(?=\d)", r"\1==", wish.version)
    try:
        SpecifierSet(specifier)
    except InvalidSpecifier:
        specifier = ""
    return PipWish(wish.place, wish.text, pypi_name(wish.name), specifier)


def _is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True


class _Planner:
    def __init__(self, repository: Repository, basis: Basis, settings: Settings) -> None:
        self._wishes, self._basis, self._settings = repository.wishes, basis, settings
        changes: list[Change] = []
        options = usable_options(self._wishes.options, changes)
        channels = list(dict.fromkeys(option.value for option in options if option.name == "channel"))
        uv = Uv([(option.name, option.value) for option in options if option.name != "channel"])
        conda = CondaSide(basis, settings, channels)
        self.plan = Plan(
            basis, repository, channels, conda, uv, changes=changes, notes=list(repository.notes)
        )
        self._pip = PipSide(basis, uv, changes, self.plan.notes)
        self._conda_wishes: list[CondaWish] = []

    def _change(self, wish: Wish, outcome: str, reason: str) -> None:
        self.plan.changes.append(Change(wish.place, wish.text, outcome, reason))

    def _sort_conda(self) -> list[PipWish]:
        """Returns what pip or a build is to supply instead: all that has to do with torch."""
        moved = []
        for asked in (wish for wish in self._wishes.conda if wish.name not in ("python", "python_abi")):
            if not (wish := for_amd(asked, self.plan.changes)):
                continue
            name = pypi_name(wish.name)
            if name in TORCH_FAMILY:
                moved.append(_as_pip(wish))
            elif recipe_project(name) or self.plan.conda.needs_torch(wish.name):
                self._change(
                    wish, f"{_as_pip(wish).spec} from PyPI", "conda's build would bring another torch"
                )
                moved.append(_as_pip(wish))
            else:
                self._conda_wishes.append(wish)
        if built := [wish for wish in self._conda_wishes if wish.build]:
            asked_builds = f"the build strings of {len(built)} packages" if built[1:] else built[0].text
            reason = "such builds belong to one channel and one Python"
            self.plan.changes.append(
                Change(built[0].place, asked_builds, "any build of the same version", reason)
            )
        return moved

    def _solve_conda(self, moved_reason: str) -> None:
        conda = self.plan.conda
        for wish in conda.take(self._conda_wishes, self.plan.changes, may_loosen=moved_reason):
            self._conda_wishes.remove(wish)
            if is_compiler(wish.name):
                self._change(wish, "", "it does not fit, and rocm-env's own compiler builds the extensions")
            elif wish.build:
                self._change(wish, "", "this line of an exported environment fits no package of conda-forge")
            elif not conda.builds_of(wish.name) and releases_of(pypi_name(wish.name), self.plan.uv.places):
                self._change(wish, f"{_as_pip(wish).spec} from PyPI", "conda-forge does not have it")
                self._pip.add([_as_pip(wish)])
            else:
                raise conda.explain(wish)

    def _follow_pip(self, pins: Mapping[str, PipPin]) -> None:
        """conda is asked for the same versions, so that pip need not replace what conda has installed."""
        conda, wanted = self.plan.conda, list[str]()
        for record in list(conda.records):
            name = record.name.normalized
            if pypi_name(name) in conda.python_packages() and (pin := pins.get(pypi_name(name))):
                spec = f"{name} =={pin.version}"
                if (
                    pin.version
                    and conda.version_of(name) != pin.version
                    and conda.tries([], within=[*wanted, spec])
                ):
                    wanted.append(spec)

    def _simulators_companions(self, needed: Sequence[str]) -> dict[str, str]:
        """conda-forge's CPU builds where they fit this torch, else our own. Returns the versions."""
        versions = {"torch": self.plan.conda.version_of("pytorch")}
        for name in needed:
            if self.plan.conda.tries([f"{name} * cpu*"]):
                versions[name] = self.plan.conda.version_of(name)
            elif recipe := recipe_project(name):
                self._pip.projects[name], versions[name] = recipe, recipe.version
        return versions

    def _tell_versions(self, versions: Mapping[str, str]) -> None:
        kind = "the simulator's" if self._basis.simulated else "a ROCm"
        for wish in self._pip.wishes:
            outcome = f"{wish.name} {versions.get(wish.name)}"
            if wish.name in TORCH_FAMILY and wish.name in versions:
                is_met = wish.allows(versions[wish.name]) and not re.search(r"\+|cuda|cu\d", wish.text)
                reason = f"{kind} torch is needed" if wish.name == "torch" else "it has to match torch"
                if not is_met:
                    self._change(wish, outcome, reason)
            elif (project := self._pip.projects.get(wish.name)) and not wish.allows(project.version):
                self._change(
                    wish, f"{project.name} {project.version}", "it is built from the source that is named"
                )

    def run(self, installed: Sequence[RepoDataRecord], locked: Mapping[str, str]) -> None:
        plan, basis = self.plan, self._basis
        pythons = _python_wishes(plan.repository)
        for wish in (wish for wish in pythons if not allow_line([wish], basis.python)):
            self._change(wish, f"python {basis.python}", f"torch {basis.torch} is not pinned for that one")
        self._pip.add([*(wish for wish in self._wishes.pip if wish.name != "python"), *self._sort_conda()])
        torches = [wish for wish in self._pip.wishes if wish.name == "torch"]
        is_met = allow_line(torches, basis.variant["pytorch"])
        moved = (
            ""
            if is_met and allow_line(pythons, basis.python)
            else f"for Python {basis.python} and this torch"
        )

        plan.conda.start(installed)
        for wish in pythons:  # a patch release
            if (
                isinstance(wish, CondaWish)
                and allow_line([wish], basis.python)
                and not plan.conda.tries([wish.spec])
            ):
                self._change(wish, f"python {plan.conda.version_of('python')}", "that release does not fit")
        self._solve_conda(moved)
        if moved or not pythons:
            self._pip.move_old_pins(f"for Python {basis.python}")

        rocm: dict[str, PipPin] = {}
        if not basis.simulated:
            index = index_for(basis, self._settings)
            specifier = ",".join(filter(None, (wish.specifier for wish in torches))) if is_met else ""
            rocm = rocm_wheels(basis, specifier, index, plan.uv)
            plan.uv.options.append(("--extra-index-url", index))
        present = {
            name: version for name, version in plan.conda.python_packages().items() if _is_version(version)
        }
        held = {pypi_name(wish.name) for wish in self._conda_wishes if wish.version} & present.keys()
        constraints = [f"{name}=={present[name]}" for name in held]
        applying = (wish for wish in self._wishes.constraints if wish.applies_to(basis.python))
        constraints += [
            kept.spec for wish in applying if (kept := for_amd(wish, [])) and kept.name not in TORCH_FAMILY
        ]
        resolution = self._pip.resolve(rocm, constraints, {**present, **locked})

        versions = {name: pin.version for name, pin in rocm.items()}
        if basis.simulated:
            versions = self._simulators_companions(
                [name for name in TORCH_FAMILY[1:] if name in resolution.users]
            )
        self._follow_pip(resolution.pins)
        self._tell_versions(versions)
        plan.pip, plan.projects = list(resolution.pins.values()), list(self._pip.projects.values())
        of_torch = [
            f"{name} {version}" for name, version in versions.items() if name not in self._pip.projects
        ]
        by_pip = [
            name for name in dict.fromkeys(wish.name for wish in self._pip.wishes) if name not in versions
        ]
        plan.asked = {
            "conda": [f"{wish.name} {plan.conda.version_of(wish.name)}" for wish in self._conda_wishes],
            "pip": [
                f"{name} {resolution.pins[name].version}".strip()
                for name in by_pip
                if name in resolution.pins
            ],
        }
        plan.asked["conda" if basis.simulated else "pip"][:0] = [
            each for each in of_torch if each.split()[0] in TORCH_FAMILY
        ]


def choose_basis(repository: Repository, target: Basis) -> Basis:
    """`target` has the Python and torch of the user's options, which may be empty."""
    torches: list[Wish] = [wish for wish in repository.wishes.conda if pypi_name(wish.name) == "torch"]
    plain = (for_amd(wish, []) for wish in (*repository.wishes.pip, *repository.wishes.constraints))
    torches += [wish for wish in plain if wish and wish.name == "torch" and not wish.marker]
    python, torch = choose_versions(
        _python_wishes(repository), torches, python=target.python, torch=target.torch
    )
    return replace(target, python=python, torch=torch)


def plan_environment(
    repository: Repository,
    basis: Basis,
    settings: Settings,
    *,
    installed: Sequence[RepoDataRecord] = (),
    locked: Mapping[str, str] | None = None,
) -> Plan:
    """What is `installed` by conda, and the versions that are `locked` for pip, stay where they can."""
    planner = _Planner(repository, basis, settings)
    planner.run(installed, locked or {})
    return planner.plan
