"""The lock: an environment's exact packages, from which another machine makes the same."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from rocm_env.conda.pins import Pin
from rocm_env.core.errors import InputError
from rocm_env.core.files import write_file
from rocm_env.environments.basis import Basis
from rocm_env.environments.conda_side import CondaSide
from rocm_env.environments.plan import Plan
from rocm_env.environments.projects import Project, open_project, recipe_project
from rocm_env.environments.repository import Repository
from rocm_env.environments.uv import PipPin, Uv
from rocm_env.environments.wishes import Wishes
from rocm_env.settings.tool import Settings
from rocm_env.sources.folders import snapshot
from rocm_env.sources.origins import open_origin

FILE_NAME = "rocm-env.lock"
FORMAT = 1
_PASSWORD = re.compile(r"(?<=https://)(?![^/@]*\$\{)[^/@\s\"]+@|(?<=http://)(?![^/@]*\$\{)[^/@\s\"]+@")


@dataclass(frozen=True)
class Installed:
    """A project, and the evidence for it."""

    name: str
    version: str
    link: str  # from the repository's root if it begins with ./
    is_extension: bool
    editable: bool = False
    contents: str = ""  # a digest of a folder's files
    tests: dict[str, Any] | None = None
    evidence: str = ""
    remark: str = ""
    error: str = ""


@dataclass(frozen=True)
class Lock:
    inputs: str
    basis: Basis
    repository: str  # a folder, or an address with a commit
    channels: list[str]
    conda: list[Pin]
    pip_options: list[tuple[str, str]]
    pip: list[PipPin]
    projects: list[Installed]
    variables: dict[str, str]

    def write(self, path: Path) -> None:
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1, ensure_ascii=False)
        write_file(path, _PASSWORD.sub("", text) + "\n")


def is_lock(path: Path) -> bool:
    return path.suffix == ".lock" and path.is_file() and b'"basis"' in path.read_bytes()[:1000]


def read_lock(path: Path) -> Lock:
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("format")) != FORMAT:
            raise InputError(f"{path} has the unknown format {version!r}.", "Use a newer rocm-env.")
        lock = Lock(**fields)
        return replace(
            lock,
            basis=Basis(**fields["basis"]),
            conda=[Pin(*each) for each in lock.conda],
            pip_options=[(name, value) for name, value in lock.pip_options],
            pip=[PipPin(**each | {"hashes": tuple(each["hashes"])}) for each in fields["pip"]],
            projects=[Installed(**each) for each in fields["projects"]],
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        remedy = "Make the environment from the repository again."
        raise InputError(f"{path} is not a whole lock of rocm-env: {error}", remedy) from None


def contents_of(project: Project) -> str:
    is_copied = os.path.isdir(project.link) and (project.is_extension or not project.editable)
    return snapshot(Path(project.link)).parent.name if os.path.isabs(project.link) and is_copied else ""


def _repository(lock: Lock, path: Path) -> Repository:
    """A lock that was copied into a clone goes by that clone."""
    folders = [each.link for each in lock.projects if each.link.startswith("./")]
    wishes = Wishes(variables=lock.variables)
    is_in_prefix = (path.parent / "conda-meta").is_dir()
    for root in [Path(lock.repository)] if is_in_prefix else [path.parent, Path(lock.repository)]:
        if root.is_absolute() and all((root / folder).exists() for folder in folders):
            return Repository(root, "" if os.path.isabs(lock.repository) else lock.repository, wishes)
    if not folders:
        return Repository(path.parent, lock.repository, wishes)
    if os.path.isabs(lock.repository):
        remedy = "Put the lock at the root of a clone of the repository."
        raise InputError(f"{path} needs {folders[0]}, which is not beside it.", remedy)
    return Repository(open_origin(lock.repository).tree, lock.repository, wishes)


def plan_from_lock(lock: Lock, path: Path, settings: Settings) -> Plan:
    repository, conda = _repository(lock, path), CondaSide(lock.basis, settings, lock.channels)
    conda.add([pin.spec() for pin in lock.conda])
    plan = Plan(lock.basis, repository, lock.channels, conda, Uv(lock.pip_options), lock.pip)
    plan.asked = {
        "conda": [f"{len(lock.conda)} locked packages"],
        "pip": [f"{len(lock.pip)} locked packages"],
    }
    for each in lock.projects:
        link = os.path.abspath(repository.root / each.link) if each.link.startswith("./") else each.link
        project = recipe_project(link) or open_project(link, name=each.name, editable=each.editable)
        if (project.version, contents_of(project)) != (each.version, each.contents):
            plan.notes.append(
                f"The source of {each.name} is not the one that was locked. It is built as it is."
            )
        plan.projects.append(project)
    return plan
