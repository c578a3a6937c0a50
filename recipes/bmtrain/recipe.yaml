context:
  version: "1.0.1"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: bmtrain
  version: ${{ version }}

source:
  - url: ${{ pypi }}/b/bmtrain/bmtrain-1.0.1.tar.gz
    sha256: 45ac59e2e9fb10ca7aab2647fbe19d99ed22d1a7ecd27fdc35c31ab4fa562bfb
    target_directory: project
    patches:
      - patches/target-of-lambdas.patch

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so, librccl.so*]

requirements:
  host:
    - python
    - setuptools
    - pybind11
    - cmake >3.27.0
    - make
    - ninja
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
  run:
    - python
    - numpy
    - rocm-env-target ${{ gfx_isa }}

tests:
  - script:
      content: rocm-env-step test
      secrets: [ROCM_ENV_JOB]
    requirements:
      run:
        - pytest
        - rocm-env-torch ==${{ pytorch }}
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
    files:
      recipe: [rocm-env.toml, tests/]

about:
  summary: A toolkit for training big models
  homepage: https://github.com/OpenBMB/BMTrain
  license: Apache-2.0
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
