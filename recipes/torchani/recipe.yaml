context:
  version: "2.9.0"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: torchani
  version: ${{ version }}

source:
  - url: ${{ pypi }}/t/torchani/torchani-2.9.0.tar.gz
    sha256: fc1ff7df470bf7ffed7e8d7f428db8051dd54622a178577960999a0618f5a297
    target_directory: project

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    env:
      TORCHANI_BUILD_EXT: "1"
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so]

requirements:
  host:
    - python
    - setuptools >=75.6
    - setuptools-scm >=8
    - packaging >=25
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - numpy
    - typing_extensions >=4.0.0
    - h5py
    - tqdm
    - ninja
    - typer
    - rich
    - ase
    - pandas
    - pyarrow
    - zarr <3
    - huggingface_hub
    - rocm-env-target ${{ gfx_isa }}
    - rocm-torch-abi ==${{ pytorch }} rocm${{ rocm | version_to_buildstring }}_*

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - parameterized
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      recipe: [rocm-env.toml, tests/]

about:
  summary: PyTorch implementation of the ANI neural network potential family
  homepage: https://github.com/aiqm/torchani
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
