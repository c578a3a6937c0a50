"""Gathers what the records say of each extension in a channel."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocm_env.channel.contents import Listed, listed_packages
from rocm_env.channel.report.kernels import Kernel, read_kernels
from rocm_env.conda.build_record import read_build_record
from rocm_env.conda.metadata import read_info
from rocm_env.gputest.gate import standing_results
from rocm_env.gputest.record import LEVELS, Result, read_results
from rocm_env.targets import parse_targets


@dataclass(frozen=True)
class Build:
    package: Listed
    record: dict[str, Any]  # empty when there is none for this very file
    results: list[Result]  # the latest of each runner
    kernels: list[Kernel]
    summary: str

    def _key(self, key: str, pattern: str) -> str:
        in_name = re.search(pattern, self.package.entry["build"])
        return str(
            self.record.get("variant", {}).get(key) or (".".join(in_name.groups()) if in_name else "?")
        )

    @property
    def target(self) -> str:
        return self._key("gfx", r"(gfx\w+?)_py")

    @property
    def python(self) -> str:
        return self._key("python", r"_py(3)(\d+)_")

    @property
    def line(self) -> str:
        rocm = f"ROCm {self._key('rocm', 'rocm([0-9])([0-9]+)_')}"
        return f"torch {self._key('pytorch', 'torch([0-9])([0-9]+)_')}, {rocm}" if self.uses_torch else rocm

    @property
    def uses_torch(self) -> bool:
        return any(spec.startswith("rocm-torch-abi") for spec in self.package.entry["depends"])

    @property
    def torch_specs(self) -> list[str]:
        """What makes a solver take this torch's build, as `name=version=build`."""
        needed = (spec for spec in self.package.entry["depends"] if spec.startswith("rocm-torch-abi "))
        return [re.sub(" =*", "=", spec) for spec in needed]

    @property
    def selectors(self) -> list[str]:
        targets = parse_targets(self.target) if self.record else []
        return [f"rocm-{member}" for target in targets for member in target.members]

    @property
    def verdict(self) -> dict[str, Any] | None:
        """A failure on any runner, else the result of the most trusted one."""
        return max(
            (result["tests"] for result in self.results),
            key=lambda tests: (
                tests["status"] == "failed",
                tests["status"] == "passed",
                tests["status"] != "import only",
                LEVELS.index(tests["runner"]),
            ),
            default=None,
        )

    @property
    def launched(self) -> set[tuple[str, str]]:
        """Arch and symbol."""
        runs = (run for result in self.results for run in result.get("runs", []))
        return {(run["gfx"], symbol) for run in runs for symbol in run["launched"]}


def _summary(package: Path) -> str:
    return str(json.loads(read_info(package, "about.json").get("about.json", b"{}")).get("summary") or "")


def read_builds(root: Path) -> list[Build]:
    return [
        Build(
            each,
            read_build_record(each.path) or {},
            standing_results(read_results(each.path)),
            read_kernels(each.path),
            _summary(each.path),
        )
        for each in listed_packages(root, with_failed=True)
        if each.is_extension
    ]
