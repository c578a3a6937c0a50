"""Works out what a recipe needs for one Python and torch: support packages, other recipes, conda packages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocm_env.conda.pins import Pin, pins_for
from rocm_env.conda.recipes import Recipe, spec_name
from rocm_env.conda.solving import Solution, Solver
from rocm_env.conda.variants import Variant
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import InputError
from rocm_env.core.library import bundled, recipe_folders
from rocm_env.core.own_code import building_code
from rocm_env.settings.tool import Settings
from rocm_env.sources.registries import conda_forge

TARGET_MUTEX = "rocm-env-target"
# Recipes of ours that no extension requires. They serve those who install from the channel.
COMPANIONS = (
    "rocm-env",
    "rocm-env-conda-plugin",
    "rocm-env-records",
    "rocm-env-stub",
    "rocm-torch-providers",
    "rocm-torch-wheel",
)
# The variant keys that each support recipe is built for. Selectors are made for each target instead.
SUPPORT_KEYS = {
    "rocm-env-driver": (),
    "rocm-env-sdk": (),
    "rocm-env-torch": ("pytorch", "headers_python"),
    "rocm-torch-abi": ("pytorch", "rocm"),
}
# Where a cell's variant has this key, the package comes from recipes/external, for these keys.
EXTERNAL_KEYS = {"rocm-env-sdk": ("sdk_source", "rocm"), "rocm-env-torch": ("torch_source", "pytorch")}
# Recipes are rendered once for all targets, so their sources and requirements cannot depend on the target.
_ANY_TARGET = {"gfx": "gfx942", "gfx_label": "gfx942", "gfx_isa": "==9.4.2"}


@dataclass(frozen=True, eq=False)
class Support:
    """One of rocm-env's own packages, such as the SDK, as a cell needs it."""

    recipe: Recipe
    variant: Variant
    channel: Path  # the solved packages that it is built from
    inputs: str

    @property
    def effect(self) -> str:
        """What an extension's package depends on. The driver holds all of rocm-env, and a build runs part."""
        if self.recipe.name != "rocm-env-driver":
            return self.inputs
        return building_code((self.recipe.folder / self.recipe.rendered["source"][0]["path"]).resolve())


@dataclass(frozen=True, eq=False)
class Environment:
    """All that the cells of one recipe, Python and torch have in common."""

    recipe: Recipe
    variant: Variant
    solution: Solution
    supports: tuple[Support, ...]
    prerequisites: tuple[Environment, ...]
    inputs: str


def is_support(name: str) -> bool:
    return name in SUPPORT_KEYS or name == TARGET_MUTEX or name in COMPANIONS


class Resolver:
    def __init__(
        self,
        settings: Settings,
        *,
        tested: bool,
        pins: Callable[[Variant], Sequence[Pin]] = pins_for,
        recipes: Mapping[str, Path] | None = None,
    ) -> None:
        self._solver = Solver(conda_forge(settings))
        self._sections = ("build", "host", "run", "test") if tested else ("build", "host")
        self._pins = pins
        self._folders = recipe_folders() if recipes is None else recipes
        self._recipes: dict[str, Recipe] = {}
        self._supports: dict[str, Support] = {}

    def recipe(self, folder: Path, variant: Variant) -> Recipe:
        key = value_digest(folder, variant)
        if key not in self._recipes:
            self._recipes[key] = Recipe.load(folder, _ANY_TARGET | variant)
        return self._recipes[key]

    def _solve(self, specs: Iterable[str], variant: Variant) -> Solution:
        foreign = [spec for spec in specs if spec_name(spec) not in self._folders]
        python = [f"python {variant['python']}.*", f"python_abi {variant['python']}.* *_cp{_digits(variant)}"]
        return self._solver.solve([*python, *foreign], self._pins(variant))

    def _flavour(self, name: str, cell_variant: Variant) -> tuple[Path, Variant]:
        if name in EXTERNAL_KEYS and EXTERNAL_KEYS[name][0] in cell_variant:
            return bundled("recipes") / "external" / name, {
                key: cell_variant[key] for key in EXTERNAL_KEYS[name]
            }
        return self._folders[name], {key: cell_variant[key] for key in SUPPORT_KEYS[name]}

    def support_recipe(self, name: str, cell_variant: Variant) -> Recipe:
        return self.recipe(*self._flavour(name, cell_variant))

    def support(self, name: str, cell_variant: Variant) -> Support:
        folder, variant = self._flavour(name, cell_variant)
        key = value_digest(folder, cell_variant["pytorch"], cell_variant["rocm"], variant)
        if key not in self._supports:
            recipe = self.recipe(folder, variant)
            # One Python builds it for the cells of all Pythons.
            builder = cell_variant | {"python": cell_variant["headers_python"]}
            solution = self._solve(recipe.specs("build", "host"), builder)
            inputs = value_digest(recipe.digest, variant, sorted(solution.packages))
            self._supports[key] = Support(recipe, variant, solution.channel, inputs)
        return self._supports[key]

    def _local_names(self, specs: Iterable[str]) -> list[str]:
        return sorted({spec_name(spec) for spec in specs} & self._folders.keys())

    def _supports_of(self, specs: Iterable[str], variant: Variant) -> tuple[Support, ...]:
        return tuple(self.support(name, variant) for name in self._local_names(specs) if name in SUPPORT_KEYS)

    def environment(self, folder: Path, variant: Variant, needed_by: tuple[Path, ...] = ()) -> Environment:
        if folder in needed_by:
            raise InputError(f"The recipe {folder.name} needs itself, through {needed_by[-1].name}.")
        recipe = self.recipe(folder, variant)
        everything, specs = recipe.specs("build", "host", "run", "test"), recipe.specs(*self._sections)
        prerequisites = tuple(
            self.environment(self._folders[name], variant, (*needed_by, folder))
            for name in self._local_names(specs)
            if not is_support(name) and name != recipe.name
        )
        solution = self._solve(self._with_dependencies(specs, prerequisites, variant), variant)
        supports = self._supports_of(everything, variant)
        # What only the tests need is no input of the package, so the runner does not change its name.
        for_build = self._with_dependencies(recipe.specs("build", "host"), (), variant)
        inputs = value_digest(
            recipe.digest,
            sorted(self._solve(for_build, variant).packages),
            [support.effect for support in supports],
            [other.inputs for other in prerequisites if other.recipe.name in map(spec_name, for_build)],
        )
        return Environment(recipe, variant, solution, supports, prerequisites, inputs)

    def toolchain(self, specs: list[str], variant: Variant) -> tuple[Solution, tuple[Support, ...]]:
        """What an environment with these requirements, and no recipe, is installed from."""
        solution = self._solve(self._with_dependencies(specs, (), variant), variant)
        return solution, self._supports_of(specs, variant)

    def _with_dependencies(
        self, specs: list[str], prerequisites: Iterable[Environment], variant: Variant
    ) -> list[str]:
        """Local packages are not there to be solved yet, so their own requirements stand in for them."""
        found = list(specs)
        for name in self._local_names(specs):
            if name in SUPPORT_KEYS:
                found += self.support_recipe(name, variant).specs("run")
        for other in prerequisites:
            found += self._with_dependencies(other.recipe.specs("run"), other.prerequisites, variant)
        return found


def _digits(variant: Mapping[str, str]) -> str:
    return variant["python"].replace(".", "")
