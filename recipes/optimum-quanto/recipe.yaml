context:
  version: "0.2.7"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: optimum-quanto
  version: ${{ version }}

source:
  - url: ${{ pypi }}/o/optimum-quanto/optimum_quanto-0.2.7.tar.gz
    sha256: 91b5c2dc8a9100297dc7924a93747fb77ab010784b5e1f6d0208976ba054dade
    target_directory: project
    patches:
      - patches/shared-memory-of-gemv.patch
      - patches/races-in-marlin.patch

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
    - setuptools >65.5.1
    - setuptools-scm
    - ninja
    - numpy
    - safetensors
    - huggingface_hub
    - packaging
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - ninja
    - numpy
    - safetensors
    - huggingface_hub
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
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      recipe: [rocm-env.toml]

about:
  summary: A pytorch quantization backend for optimum.
  homepage: https://github.com/huggingface/optimum-quanto
  license: Apache-2.0
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
