context:
  version: "0.1.16"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: apache-tvm-ffi
  version: ${{ version }}

source:
  - url: ${{ pypi }}/a/apache-tvm-ffi/apache_tvm_ffi-${{ version }}.tar.gz
    sha256: 2e8926324a69779d1447f1b04d5b0268caefe7353bfa67a9aa56989d45e5aab3
    target_directory: project

build:
  number: 0
  # It builds with CMake, which rocm-env drives on Linux only.
  skip: not linux
  string: rocm${{ rocm | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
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
    - scikit-build-core !=1.1.0,>=0.10.0
    - cython >=3.2.8
    - setuptools-scm
    - cmake
    - ninja
    - make  # for libbacktrace
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
  run:
    - python
    - typing_extensions >=4.13

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - packaging
        - numpy
        - rocm-env-torch ==${{ pytorch }}
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
    files:
      source:
        - project/tests/python/
      recipe: [rocm-env.toml]

about:
  summary: An open ABI and FFI for machine learning systems
  homepage: https://github.com/apache/tvm-ffi
  license: Apache-2.0
  license_file:
    - project/LICENSE
    - project/NOTICE

extra:
  recipe-maintainers: [rocm-env]
