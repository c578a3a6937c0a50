context:
  version: "0.3.1"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: fussim
  version: ${{ version }}

source:
  - url: ${{ pypi }}/f/fussim/fussim-0.3.1.tar.gz
    sha256: b7329e8095dab8bfdcd91e4d5d2da804c0344d298852b18547a3e57f9dee926e
    target_directory: project

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    env:
      # It names its module after a CUDA version, and the recording has this name.
      FUSSIM_CUDA_VARIANT: cu128
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so]

requirements:
  host:
    - python
    - setuptools >=61.0
    - wheel
    - ninja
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
      recipe: [rocm-env.toml]

about:
  summary: Optimized CUDA implementation of differentiable SSIM for PyTorch
  homepage: https://github.com/OpsiClear/fussim
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
