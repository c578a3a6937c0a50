"""Reads a binary's device code, and checks it against the targets and the host code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocm_env.audit.bundles import read_bundles
from rocm_env.audit.elf import MAGIC, Elf
from rocm_env.audit.registration import registered_kernels
from rocm_env.audit.verdict import MalformedError, Problem, some_of
from rocm_env.binary.offload_bundle import canonical_arch
from rocm_env.binary.pe import Pe
from rocm_env.targets.target import GENERICS, without_features

PORTABLE_ARCH = "amdgcnspirv"  # SPIR-V, which the run time compiles for the GPU at hand

# From ROCm 10.1 the triple begins with amdgpu9.42 or the like, and no longer with amdgcn.
_OWN_TARGET = re.compile(rb"amd(?:gcn|gpu[\w.]*)-amd-amdhsa-[a-z]*-(gfx[\w:+-]+)")
_DESCRIPTOR = ".kd"


@dataclass(frozen=True)
class CodeObject:
    arch: str  # as its bundle labels it
    own_arch: str  # as its own metadata has it; old ones do not say
    kernels: frozenset[str]


@dataclass(frozen=True)
class DeviceCode:
    bundles: list[list[CodeObject]]
    registered: set[str]

    @property
    def objects(self) -> list[CodeObject]:
        return [each for bundle in self.bundles for each in bundle]

    @property
    def archs(self) -> set[str]:
        return {each.arch for each in self.objects}

    @property
    def kernels(self) -> set[str]:
        portable = self.registered if PORTABLE_ARCH in self.archs else set()
        return portable.union(*(each.kernels for each in self.objects))


def read_code_object(elf: Elf, label: str = "") -> CodeObject:
    if elf.machine != "EM_AMDGPU":
        raise MalformedError(f"its code for {label} is not for an AMD GPU")
    notes = b"".join(elf.content(section) for section in elf.sections if section.type == "SHT_NOTE")
    found = _OWN_TARGET.search(notes)
    own_arch = canonical_arch(found[1].decode()) if found else ""
    names = (symbol.name for symbol in elf.symbols() if symbol.defined)
    kernels = frozenset(name.removesuffix(_DESCRIPTOR) for name in names if name.endswith(_DESCRIPTOR))
    return CodeObject(label or own_arch, own_arch, kernels)


def read_device_code(binary: Elf | Pe, searched: Sequence[bytes]) -> tuple[DeviceCode, set[bytes]]:
    """Also says which of the `searched` strings the code holds, since compression hides them."""
    bundles, found = [], set[bytes]()
    for section in binary.contents(".hip_fatbin"):
        for entries in read_bundles(section):
            bundles.append([_bundled_object(entry.arch, entry.code) for entry in entries])
            found |= {text for text in searched for entry in entries if text in entry.code}
    return DeviceCode(bundles, registered_kernels(binary)), found


def _bundled_object(arch: str, code: bytes) -> CodeObject:
    if arch == PORTABLE_ARCH:
        return CodeObject(arch, "", frozenset())
    if not code.startswith(MAGIC):
        raise MalformedError(f"its code for {arch} is not a linked code object")
    return read_code_object(Elf(code), arch)


def serves(found: str, wanted: str) -> bool:
    """Whether code for `found` is code for `wanted`. A feature that either leaves open does not count."""
    (processor, *features), (wanted_processor, *wanted_features) = found.split(":"), wanted.split(":")
    both = {*features, *wanted_features}
    agree = len(both) == len({feature[:-1] for feature in both})
    return agree and wanted_processor in (processor, *GENERICS.get(processor, ()))


def check_targets(file: str, code: DeviceCode, wanted: Sequence[str] | None) -> Iterator[Problem]:
    """With no targets named, every source file must have code for all that the others have."""
    for arch in sorted(code.archs if wanted is None else wanted):
        lacking = sum(not any(serves(each.arch, arch) for each in bundle) for bundle in code.bundles)
        if lacking == len(code.bundles) and lacking:
            has = some_of(code.archs, 20) or "none"
            yield Problem("missing-target", file, f"has no code for {arch} (it has {has})")
        elif lacking:
            message = f"has no code for {arch} in {lacking} of its {len(code.bundles)} bundles"
            yield Problem("missing-target", file, message)
    yield from check_extra_targets(file, code.archs, wanted)
    for label, own in sorted({(each.arch, each.own_arch) for each in code.objects if each.own_arch}):
        if without_features(label) != without_features(own) or not serves(own, label):
            yield Problem("mislabelled-target", file, f"has code for {own} under the label {label}")


def check_extra_targets(file: str, archs: set[str], wanted: Sequence[str] | None) -> Iterator[Problem]:
    for arch in sorted(archs):
        if wanted is not None and not any(serves(arch, each) for each in wanted):
            yield Problem("extra-target", file, f"has code for {arch}, which was not asked for")


def check_kernels(file: str, code: DeviceCode) -> Iterator[Problem]:
    for arch in sorted(code.archs - {PORTABLE_ARCH}):
        present = set().union(*(each.kernels for each in code.objects if serves(each.arch, arch)))
        if absent := code.registered - present:
            message = f"registers kernels that have no code for {arch}: {some_of(absent)}"
            yield Problem("kernel-without-code", file, message)
