"""Writes variants/pins: the conda packages that the recipes are built and tested with.

Existing pins are kept and extended, unless --upgrade is given. A cell that cannot be solved gets no file.
"""

from __future__ import annotations

import sys

from rocm_env.conda.pins import Pin, pins_for, pins_name, write_pins
from rocm_env.conda.resolver import Resolver, is_support
from rocm_env.conda.variants import Variant, python_variant, torch_variant
from rocm_env.core.errors import InputError
from rocm_env.core.library import BUNDLED, recipe_folders, variant_files
from rocm_env.settings.tool import load_settings


def main() -> None:
    settings, upgrade = load_settings(), "--upgrade" in sys.argv
    pins: dict[str, set[Pin]] = {}

    def current(variant: Variant) -> list[Pin]:
        return sorted(pins.setdefault(pins_name(variant), set() if upgrade else set(pins_for(variant))))

    # The default recipes come first, so that the others have to fit in with them.
    names = sorted(recipe_folders(), key=lambda name: name not in settings.recipes)
    for torch in map(torch_variant, variant_files("torch")):
        resolver = Resolver(settings, tested=True, pins=current)
        for python in map(python_variant, variant_files("python")):
            variant, used = torch | python, set()
            for name in (name for name in names if not is_support(name)):
                try:
                    used |= resolver.environment(recipe_folders()[name], variant).solution.packages
                except InputError as error:
                    print(f"{pins_name(variant)}: {name}: {error.message.splitlines()[0]}")
                    if not used:
                        break
                pins[pins_name(variant)] |= used
            if used:
                write_pins(BUNDLED / "variants/pins" / f"{pins_name(variant)}.tsv", used)


if __name__ == "__main__":
    main()
