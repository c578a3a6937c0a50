context:
  version: "0.3.0"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: qtorch
  version: ${{ version }}

source:
  - url: ${{ pypi }}/q/qtorch/qtorch-0.3.0.tar.gz
    sha256: 3fc2e9b27d58d18304ac46511ea03a3eb20f852944f6a5b6ef71b974c2da20bf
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
    - setuptools
    - numpy
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - numpy
    - rocm-env-target ${{ gfx_isa }}
    - rocm-torch-abi ==${{ pytorch }} rocm${{ rocm | version_to_buildstring }}_*

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      source:
        - project/test/
      recipe: [rocm-env.toml, tests/]

about:
  summary: Low-Precision Arithmetic Simulation in Pytorch
  homepage: https://qpytorch.readthedocs.io
  license: MIT
  license_file:
    - LICENSE-NOTE.txt

extra:
  recipe-maintainers: [rocm-env]
