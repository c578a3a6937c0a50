"""What the hooks are told, as JSON in the file that ROCM_ENV_SHIM names."""

from __future__ import annotations

from typing import TypedDict

LISTED_FILE = "listed.json"
CALL_FILE = "call.json"


class Borrowed(TypedDict):
    """A torch from another environment of the same Python version."""

    python: str  # major.minor
    torch_site: str  # the folder that holds it
    search_last: list[str]  # for what it imports, and this environment lacks


class Attempt(TypedDict):
    """One run of a build that is to compile a project. Files are relative to its root."""

    root: str
    records: str  # the folder for LISTED_FILE
    known: list[str]
    ported: list[str]
    refused: list[str]
    needs_gpu_source: bool
    port_generated: list[str]  # a command; empty where the compiler ports


class Listed(TypedDict):
    """What setuptools is about to compile, in LISTED_FILE."""

    sources: list[str]
    is_complete: bool  # false if another build system does some of the work


class WarmUp(TypedDict):
    captured: str  # gets a folder for each call, with its library and CALL_FILE
    site_packages: str
    installed: list[str]  # the modules that come from there, and not from the copy of the project


class HookSettings(TypedDict):
    home: str  # passes for ROCM_HOME, and holds session.json
    in_place: bool  # the tree is ported already; otherwise the compiler ports what it is given
    plain: bool
    archs: list[str]
    hip_version: str
    rocm_version: str
    include_dirs: list[str]  # torch's
    borrowed: Borrowed | None
    supervisor: list[str]  # the command to which a project's build is handed over
    # The rest depends on the project.
    in_build: bool
    shows_rocm: bool
    cuda_version: str | None  # None if CUDA is not shown
    capability: list[int]
    exclude_modules: list[str]
    attempt: Attempt | None
    warm_up: WarmUp | None
