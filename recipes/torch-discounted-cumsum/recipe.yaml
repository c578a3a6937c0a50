context:
  version: "1.1.0"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: torch-discounted-cumsum
  version: ${{ version }}

source:
  - url: ${{ pypi }}/t/torch-discounted-cumsum/torch_discounted_cumsum-${{ version }}.tar.gz
    sha256: 34e6a7e10f416a7aa84e5fb4e00d6a84a0cfbb0a68bcf22a3434488360f0ea37
    target_directory: project

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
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
    - python
    - setuptools >=38.2.5
    - wheel
    - ninja
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - rocm-env-target ${{ gfx_isa }}
    - rocm-torch-abi ==${{ pytorch }} rocm${{ rocm | version_to_buildstring }}_*

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - tqdm
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      source:
        - project/tests/
      recipe: [rocm-env.toml, tests/]

about:
  summary: Fast discounted cumulative sums in PyTorch
  homepage: https://www.github.com/toshas/torch-discounted-cumsum
  license: BSD-3-Clause
  license_file:
    - project/LICENSE_code.md

extra:
  recipe-maintainers: [rocm-env]
