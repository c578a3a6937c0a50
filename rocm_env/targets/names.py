"""Reads target names as people type them."""

from __future__ import annotations

import difflib
import re

from rocm_env.core.errors import InputError
from rocm_env.targets.target import (
    FAMILIES,
    FEATURES,
    GENERIC,
    GENERICS,
    GROUPS,
    PROCESSOR,
    PROCESSORS,
    PRODUCTS,
    Target,
    members,
    wavefront,
)

MAX_LIST_LENGTH = 4096
LIST_REMEDY = "`rocm-env targets --all` lists the names."

_BRAND_WORDS = re.compile(r"\((?:tm|r)\)|\b(?:amd|radeon|instinct|graphics|rx|pro)(?![a-z])|[^a-z0-9]")
_NVIDIA = re.compile(r"(sm|compute)_?\d+[af]?|\d{1,2}\.\d[af]?(\+ptx)?|[abhlv]\d{2,3}s?|t4|[rg]tx.*|nvidia")
_LONGEST_PRODUCT_WORDS = 7


def _product_key(text: str) -> str:
    return _BRAND_WORDS.sub("", text.lower())


_PRODUCTS = {_product_key(name): processor for processor, names in PRODUCTS.items() for name in names}
_FAMILY_SPELLINGS = {name.lower(): name for name in (*FAMILIES, *GROUPS)}


def parse_targets(text: str) -> list[Target]:
    """The targets in a list with commas, semicolons or spaces between them, each once, in order."""
    if len(text) > MAX_LIST_LENGTH:
        raise InputError(f"The list of targets is longer than the limit of {MAX_LIST_LENGTH} characters.")
    targets: list[Target] = []
    for item in re.split(r"[,;\n]", text):
        words = item.replace("\ufeff", " ").replace('"', " ").replace("'", " ").split()
        while words:
            count, name = _leading_name(words)
            targets += _targets_named(name, typed=name if name.lower().startswith("gfx") else " ".join(words))
            del words[:count]
    if not targets:
        raise InputError("The list of targets is empty.", "Name a target such as gfx942. " + LIST_REMEDY)
    return list(dict.fromkeys(targets))


def did_you_mean(typed: str) -> str:
    """A sentence that names the closest known target, or nothing."""
    typed = typed.lower()
    known = {name.lower(): name for name in (*PROCESSORS, *GENERICS, *FAMILIES)}
    known |= {name.lower(): name for names in PRODUCTS.values() for name in names}

    def closeness(name: str) -> tuple[bool, float, bool]:
        swapped_characters = sorted(name) == sorted(typed)
        return swapped_characters, difflib.SequenceMatcher(None, typed, name).ratio(), name in PRODUCTS

    best = max(known, key=closeness)
    return f"Did you mean {known[best]}? " if closeness(best)[1] >= 0.6 else ""


def _leading_name(words: list[str]) -> tuple[int, str]:
    """A product's name has spaces in it, so take the longest run of words that is one."""
    for count in range(min(len(words), _LONGEST_PRODUCT_WORDS), 0, -1):
        if processor := _PRODUCTS.get(_product_key(" ".join(words[:count]))):
            return count, processor
    return 1, words[0]


def _targets_named(name: str, typed: str) -> list[Target]:
    base, *features = name.lower().split(":")
    base = base.replace("_", "-")
    if family := _FAMILY_SPELLINGS.get(base) or _FAMILY_SPELLINGS.get(
        f"{base}-all" if "x" in base[3:] else ""
    ):
        if features:
            raise InputError(f"The family {family} takes no features.", "Put them on a single processor.")
        return [_family(each) for each in GROUPS.get(family, [family])]
    if not (PROCESSOR.fullmatch(base) or GENERIC.fullmatch(base)):
        raise _unknown(name.lower(), typed)
    arch = ":".join([base, *_checked_features(base, features)])
    return [Target(arch, (arch,), members(arch), wavefront(arch))]


def _family(name: str) -> Target:
    processors = tuple(FAMILIES[name])
    return Target(name, processors, processors, wavefront(processors[0]))


def _checked_features(base: str, features: list[str]) -> list[str]:
    """In the alphabetical order that clang gives them in a bundle."""
    for feature in features:
        if feature[:-1] not in FEATURES or feature[-1] not in "+-":
            raise InputError(
                f"'{feature}' in {base}:{':'.join(features)} is not a target feature.",
                "The features are sramecc+, sramecc-, xnack+ and xnack-.",
            )
        if base in PROCESSORS and base not in FEATURES[feature[:-1]]:
            raise InputError(f"{base} has no {feature[:-1]} setting.", f"Use plain {base}.")
    if len({feature[:-1] for feature in features}) < len(set(features)):
        raise InputError(f"{base}:{':'.join(features)} turns a feature both on and off.")
    return sorted(set(features))


def _unknown(name: str, typed: str) -> InputError:
    if _NVIDIA.fullmatch(name):
        return InputError(
            f"{typed} names an NVIDIA GPU or architecture, and no AMD target corresponds to one.",
            "AMD targets start with gfx: gfx942 is the MI300X, gfx1100 the RX 7900 XTX. " + LIST_REMEDY,
        )
    if name == "gfx000":
        return InputError("gfx000 is how ROCm's tools list the CPU.", "Leave it out.")
    if name == "native":
        return InputError("'native' is not a target.", "Name none, and this machine's GPUs are detected.")
    return InputError(f"Unknown GPU target '{typed}'.", did_you_mean(typed) + LIST_REMEDY)
