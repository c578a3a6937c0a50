context:
  version: "2.0.6"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: xlstm
  version: ${{ version }}

source:
  - url: ${{ pypi }}/x/xlstm/xlstm-2.0.6.tar.gz
    sha256: 1544dfec22a96dfb92464912e2caa9ac4b92b9ecd2be8cb2e4dfb22373b2b1eb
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
    - scikit-build-core >=0.11
    - pybind11 >=3.0
    - cmake
    - make
    - ninja
    - pyyaml
    - safetensors
    - packaging
    - numpy
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - pyyaml
    - safetensors
    - packaging
    - ninja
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
  summary: A novel LSTM variant with promising performance compared to Transformers or State Space Models.
  homepage: https://github.com/NX-AI/xlstm
  license: Apache-2.0
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
