context:
  version: "0.3.0"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: grouped-gemm
  version: ${{ version }}

source:
  - url: ${{ pypi }}/g/grouped-gemm/grouped_gemm-${{ version }}.tar.gz
    sha256: f0555da33a975610e9160f52449082c5e699525524581a0e5f990b14b02676a3
    target_directory: project
    patches:
      - patches/keep-arguments-alive.patch

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    env:
      GROUPED_GEMM_CUTLASS: "1"  # without it, batch sizes cannot be on the GPU
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so]

requirements:
  host:
    - python
    - setuptools
    - packaging >=21.0.0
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
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      recipe: [rocm-env.toml, tests/]

about:
  summary: Grouped GEMM
  homepage: https://github.com/tgale96/grouped_gemm
  license: Apache-2.0
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
