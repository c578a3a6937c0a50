context:
  version: "1.0.8"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: flashrnn
  version: ${{ version }}

source:
  - url: ${{ pypi }}/f/flashrnn/flashrnn-1.0.8.tar.gz
    sha256: 3615b2f9dafa59d85f40cc6afbbbab32814eb09b581f6931d91f1777e747f95d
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
    - setuptools >=77.0.3
    - einops
    - ninja
    - numpy
    - packaging
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - einops
    - ninja
    - packaging
    - rocm-env-target ${{ gfx_isa }}
    - rocm-torch-abi ==${{ pytorch }} rocm${{ rocm | version_to_buildstring }}_*

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - numpy
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      recipe: [rocm-env.toml, tests/]

about:
  summary: "FlashRNN: Optimizing Traditional RNNs on Modern Hardware"
  homepage: https://github.com/NX-AI/flashrnn
  license: Apache-2.0
  license_file:
    - project/LICENSE
    - project/NOTICE

extra:
  recipe-maintainers: [rocm-env]
