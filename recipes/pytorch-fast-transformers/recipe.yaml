context:
  version: "0.4.0"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: pytorch-fast-transformers
  version: ${{ version }}

source:
  - url: ${{ pypi }}/p/pytorch-fast-transformers/pytorch-fast-transformers-${{ version }}.tar.gz
    sha256: d1826bc31b9dfbcd018998b897667e89fc6566bd3f8c424cda9f0943544f7e90
    target_directory: project
    # Each mends a bug of the CUDA source itself, and says which.
    patches:
      - patches/a-random-state-for-each-cluster.patch
      - patches/clear-gradients-before-the-fallback.patch
      - patches/mirror-the-window-for-key-gradients.patch
      - patches/gradients-of-the-last-features.patch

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
        - numpy
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      source:
        - project/tests/
      recipe: [rocm-env.toml, conftest.py, tests/]

about:
  summary: Provide a library with fast transformer implementations.
  homepage: https://github.com/idiap/fast-transformers
  license: MIT
  license_file:
    - LICENSE-NOTE.txt

extra:
  recipe-maintainers: [rocm-env]
