"""The text of a recipe.yaml."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

import yaml

from rocm_env.scaffold.requirements import Requirements

_PYPI = '  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}\n'
_ROCM = "rocm${{ rocm | version_to_buildstring }}"
_TOOLS = ("rocm-env-driver", "rocm-env-sdk ${{ rocm }}.*")
_TORCH = "rocm-env-torch ==${{ pytorch }}"
_TEMPLATE = """\
context:
  version: {version}
{pypi}
package:
  name: {name}
  version: ${{{{ version }}}}

source:
  - {source}
    target_directory: project

build:
  number: 0
  string: {string}_${{{{ gfx_label }}}}_py${{{{ python | version_to_buildstring }}}}_h${{{{ hash }}}}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so]

requirements:
  host:
{host}
  run:
{run}

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
{test}
    files:
      recipe: [rocm-env.toml, "*.py", tests/]

about:
  summary: {summary}
  homepage: {homepage}
  license: {licence}
  license_file:
{licence_files}

extra:
  recipe-maintainers: [rocm-env]
"""


@dataclass(frozen=True)
class RecipeFields:
    name: str
    version: str
    source: list[str]  # lines of YAML
    uses_torch: bool
    requirements: Requirements
    summary: str
    homepage: str
    licence: str
    licence_files: list[str]


def scalar(text: str) -> str:
    """A project's text as a YAML string that neither YAML nor Jinja reads any meaning into."""
    text = re.sub(r"\$?\{[{%#]", lambda opening: f"${{{{ '{opening[0]}' }}}}", text)
    is_plain = (
        re.fullmatch(r"\w[\w ./<>=,!*+-]*(?:://[\w./-]+)?(?<! )", text) and yaml.safe_load(text) == text
    )
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _items(items: Iterable[str], indent: int) -> str:
    return "\n".join(f"{' ' * indent}- {item}" for item in dict.fromkeys(items))


def recipe_text(fields: RecipeFields) -> str:
    needs, torch = fields.requirements, [_TORCH] if fields.uses_torch else []
    abi = [f"rocm-torch-abi ==${{{{ pytorch }}}} {_ROCM}_*"] if fields.uses_torch else []
    source = "\n    ".join(fields.source)
    return _TEMPLATE.format(
        version=json.dumps(fields.version),
        pypi=_PYPI if source.startswith("url: ${{ pypi }}") else "",
        name=scalar(fields.name),
        source=source,
        string=_ROCM + ("_torch${{ pytorch | version_to_buildstring }}" if fields.uses_torch else ""),
        host=_items(["python", *needs.host, *_TOOLS, *torch], 4),
        run=_items(["python", *needs.run, "rocm-env-target ${{ gfx_isa }}", *abi], 4),
        test=_items(["pytest", *needs.test, *_TOOLS, *torch], 8),
        summary=scalar(fields.summary),
        homepage=scalar(fields.homepage),
        licence=fields.licence,
        licence_files=_items(map(scalar, fields.licence_files), 4),
    )
