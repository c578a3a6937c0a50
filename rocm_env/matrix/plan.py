"""Turns a request into cells. Nothing is built, and no source is fetched for a recipe."""

from __future__ import annotations

import itertools
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rocm_env.conda.pins import Pin, pins_for
from rocm_env.conda.resolver import Environment, Resolver, is_support
from rocm_env.conda.solving import UnsolvableError
from rocm_env.conda.variants import Variant, target_variant
from rocm_env.core.cache import cache_root
from rocm_env.core.checked_folder import checked_folder
from rocm_env.core.digests import tree_digest, value_digest
from rocm_env.core.errors import InputError, suggestion
from rocm_env.core.library import recipe_folders, variant_files
from rocm_env.matrix.cells import Cell, Provision, Request
from rocm_env.matrix.provision import provisions
from rocm_env.scaffold.recipe import write_recipe
from rocm_env.targets import Target


def _written_recipe(what: str, pins: Sequence[Pin]) -> Path:
    home = cache_root() / "recipes"
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        write_recipe(what, Path(scratch), [pin.spec() for pin in pins])
        entry = checked_folder(
            home / tree_digest(Path(scratch)),
            lambda staged: shutil.copytree(scratch, staged / "recipe"),
            cache_root() / "locks/recipes",
        )
    return entry / "recipe"


def recipe_folder(what: str, pins: Sequence[Pin] = ()) -> Path:
    known = {name: folder for name, folder in recipe_folders().items() if not is_support(name)}
    path = Path(what).expanduser()
    if what in known:
        return known[what]
    if (path / "recipe.yaml").is_file() or (path.name == "recipe.yaml" and path.is_file()):
        return (path if path.is_dir() else path.parent).resolve()
    if path.exists() or ":" in what:
        return _written_recipe(what, pins)
    if (spelled := what.lower().replace("_", "-")) in known:
        return known[spelled]
    raise InputError(
        f"There is no recipe, folder or archive named {what}.",
        f"{suggestion(what, known)}The recipes are {', '.join(known)}. "
        "For a PyPI project, write pypi:NAME==VERSION.",
    )


def _with_remedy(error: UnsolvableError, variant: Variant) -> UnsolvableError:
    if not re.search(r"`(pytorch|python)[ `]", error.message):
        remedy = "Loosen or drop that requirement in the recipe; `rocm-env new WHAT` writes one to edit."
        return UnsolvableError(error.message, remedy)
    if variant.get("torch_source") == "external_simulated":
        remedy = "The simulator needs the CPU build of your torch. Test on a GPU, or use --runner none."
        return UnsolvableError(error.message, remedy)
    suffix = f"-py{variant['python']}"
    pairs = [
        name.removeprefix("torch").removesuffix(suffix)
        for name in variant_files("pins")
        if name.endswith(suffix)
    ]
    others = [pair for pair in pairs if pair != f"{variant['pytorch']}-rocm{variant['rocm']}"]
    remedy = (
        f"Python {variant['python']} is pinned for --torch {others[-1]}."
        if others
        else "Choose another --python."
    )
    return UnsolvableError(error.message, remedy)


class _Planner:
    def __init__(self, request: Request, resolver: Resolver) -> None:
        self._request, self._resolver = request, resolver
        self._targets = {target: target_variant(target) for target in request.targets}
        self.cells: dict[str, Cell] = {}

    def _cell(self, environment: Environment, target: Target, provision: Provision) -> Cell:
        variant = environment.variant | self._targets[target]
        inputs = value_digest(environment.inputs, variant, self._request.build_env, self._request.plain)
        if inputs not in self.cells:
            first = tuple(self._cell(other, target, provision) for other in environment.prerequisites)
            name = environment.recipe.name
            self.cells[inputs] = Cell(name, target, variant, environment, inputs, first, provision)
        return self.cells[inputs]

    def add(self, folder: Path, provision: Provision) -> None:
        variant = provision.variant
        try:
            environment = self._resolver.environment(folder, variant)
        except UnsolvableError as error:
            name = self._resolver.recipe(folder, variant).name
            for target, keys in self._targets.items():
                cell = Cell(name, target, variant | keys, None, status="failed", stage="failed")
                cell.error = _with_remedy(error, variant)
                self.cells[cell.label] = cell
        else:
            for target in self._targets:
                self._cell(environment, target, provision)


def _shard(cells: list[Cell], index: int, count: int) -> list[Cell]:
    """Equal runs of the cells in their order, in which neighbours share a recipe, a torch and a Python."""
    chosen = set(cells[len(cells) * (index - 1) // count : len(cells) * index // count])
    for cell in reversed(cells):
        if cell in chosen:
            chosen.update(cell.prerequisites)
    return [cell for cell in cells if cell in chosen]


def plan(request: Request) -> list[Cell]:
    """The cells, each after those that it needs. One that cannot be solved is there, already failed."""
    resolver = Resolver(request.settings, tested=request.runner != "none")
    planner = _Planner(request, resolver)
    provided = provisions(request, resolver)
    folders = [recipe_folder(what, pins_for(provided[0].variant)) for what in request.what]
    for folder, provision in itertools.product(folders, provided):
        planner.add(folder, provision)
    return _shard(list(planner.cells.values()), *request.shard)
