context:
  version: "0.3.1"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: accelerated-scan
  version: ${{ version }}

source:
  - url: ${{ pypi }}/a/accelerated-scan/accelerated_scan-0.3.1.tar.gz
    sha256: cb1f38993e5c81f52ecc3ed4b8060ab8ee7292beacc818f173b22341331c9c9e
    target_directory: project
    patches:
      - patches/long-sequences.patch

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
    - hatchling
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
  summary: A parallel scan for first-order recurrences
  homepage: https://github.com/proger/accelerated-scan
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
