"""Says where a seed gives other random numbers than with cuRAND."""

from __future__ import annotations

import re

from rocm_env.port.source import Source

# include/rocm_env/curand has the rest: XORWOW and Philox, with their uniform and normal distributions.
_OTHER_SEQUENCE = re.compile(
    r"curand(State(MRG32k3a|Mtgp32|(Scrambled)?Sobol(32|64))(_t)?|_poisson4?|_discrete4?|CreateGenerator(Host)?)"
)
_REMEDY = "The distribution is the same. Do not compare with numbers that were drawn on an NVIDIA GPU."


def report_other_sequences(source: Source) -> None:
    names = {word for word in source.words if word.startswith("curand") and _OTHER_SEQUENCE.fullmatch(word)}
    for use in source.find(names):
        if use[0] in names and source.is_live(use.start()):
            names.remove(use[0])
            message = f"With {use[0]}, a seed gives other numbers than on an NVIDIA GPU."
            source.report(use.start(), "RAND", "look", message, _REMEDY)
