"""What the front needs to know about the build that calls it. Written once, read for each compile."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from rocm_env.core.files import write_json


@dataclass(frozen=True)
class Session:
    folder: str  # holds bin/, bytecode/, checksums/, ir/, failures/ and a lock
    source_root: str
    prefix: str
    cache: str
    clang: str
    ccache: str  # empty for no cache
    precompile: bool
    archs: list[str]
    jobs: int
    compiler: str  # a digest of clang
    front: str  # and one of the code that runs a pass
    file_names: str  # a digest of the project's file names: a new file can hide a header of the same name
    compile_flags: list[str]
    link_flags: list[str]
    link_inputs: list[str]  # only for real links: with an input, clang takes a query for one
    builtin_folders: list[str]  # searched because of compile_flags
    header_folders: list[str]  # the store's folders that every file gets, in order
    stored: dict[str, str]  # where each real folder of headers is in the store
    python_headers: str
    device_python_headers: str  # empty where device passes use python_headers too
    prelude: str
    unlinkable: list[str]  # folders that must not become an RPATH
    allocator: str = ""  # a library to preload into clang
    windows: bool = False  # what it builds for; there is then no store, and no IR is kept

    def save(self) -> Path:
        path = Path(self.folder, "session.json")
        write_json(path, asdict(self))
        return path

    @classmethod
    def load(cls, path: str) -> Session:
        return cls(**json.loads(Path(path).read_bytes()))

    @property
    def ir_folder(self) -> Path:
        return Path(self.folder, "ir")

    @property
    def failures_folder(self) -> Path:
        return Path(self.folder, "failures")

    @property
    def device_code_mark(self) -> Path:
        return Path(self.folder, "made-device-code")

    @property
    def made_device_code(self) -> bool:
        return self.device_code_mark.exists() or any(self.ir_folder.glob("*.bc"))

    def tool(self, name: str) -> str:
        return str(Path(self.clang).with_name(name))
