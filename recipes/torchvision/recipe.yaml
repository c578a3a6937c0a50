context:
  version: "0.21.0"
  debian: ${{ env.get("ROCM_ENV_DEBIAN_SOURCES", default="file:///ROCM_ENV_DEBIAN_SOURCES-is-unset") }}

package:
  name: torchvision
  version: ${{ version }}

source:
  - url:
      - ${{ debian }}/pool/main/p/pytorch-vision/pytorch-vision_${{ version }}.orig.tar.gz
      - https://github.com/pytorch/vision/archive/refs/tags/v${{ version }}.tar.gz
    sha256: 0a4a967bbb7f9810f792cd0289a07fb98c8fb5d1303fae8b63e3a6b05d720058
    target_directory: project

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    env:
      BUILD_VERSION: ${{ version }}
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so]

requirements:
  host:
    - python
    - setuptools <82
    - wheel
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - numpy
    - pillow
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
        - project/test/common_utils.py
        - project/test/conftest.py
        - project/test/optests_failures_dict.json
        - project/test/test_ops.py
        - project/test/assets/masks.tiff
      recipe: [rocm-env.toml, conftest.py]

about:
  summary: Datasets, models and operators for computer vision, with the operators built for AMD GPUs
  homepage: https://github.com/pytorch/vision
  license: BSD-3-Clause
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
