"""The device that a process simulates. It travels to the run time and the translator in the environment."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from dataclasses import asdict, dataclass, field

from rocm_env.targets import isa_version
from rocm_env.targets.target import members, wavefront, without_features

VARIABLE = "ROCM_ENV_SIM_DEVICE"
_SHARED_BYTES = {"gfx950": 160 << 10, "gfx1250": 320 << 10, "gfx1251": 320 << 10}


@dataclass(frozen=True)
class SimulatedDevice:
    arch: str  # as for --offload-arch
    ir_folders: list[str]
    clang: str
    cache: str  # a folder for the IR as text
    tolerated: dict[str, list[str]] = field(default_factory=dict)  # for each check, kernel names

    @property
    def gfx(self) -> str:
        """A generic target is simulated as its first member."""
        return (*members(self.arch), self.arch)[0]

    @property
    def wave_size(self) -> int:
        return wavefront(self.arch)

    def choose_code(self, archs: Collection[str]) -> str | None:
        """As HIP's loader does: the processor's own code, else a generic target's."""
        own = [arch for arch in archs if without_features(arch) == self.gfx]
        generic = [arch for arch in archs if self.gfx in members(arch)]
        return self.arch if self.arch in archs else next(iter(own + generic), None)

    def variables(self) -> dict[str, str]:
        return {
            VARIABLE: json.dumps(asdict(self)),
            "ROCM_ENV_SIM_GFX": self.gfx,
            "ROCM_ENV_SIM_ISA": isa_version(self.gfx),
            "ROCM_ENV_SIM_SHARED_BYTES": str(_SHARED_BYTES.get(self.gfx, 64 << 10)),
        }

    @classmethod
    def current(cls) -> SimulatedDevice:
        return cls(**json.loads(os.environ[VARIABLE]))
