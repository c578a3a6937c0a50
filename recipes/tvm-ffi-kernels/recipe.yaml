context:
  version: "0.1.0"

package:
  name: tvm-ffi-kernels
  version: ${{ version }}

source:
  - path: project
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
    - scikit-build-core
    - apache-tvm-ffi
    - cmake
    - ninja
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
  run:
    - python
    - apache-tvm-ffi
    - numpy
    - rocm-env-target ${{ gfx_isa }}

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
    files:
      recipe: [rocm-env.toml, tests/]

about:
  summary: A small CUDA kernel library on tvm-ffi, which needs no torch
  homepage: https://github.com/apache/tvm-ffi
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
