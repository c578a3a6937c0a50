context:
  version: "2.1.2"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}
  debian: ${{ env.get("ROCM_ENV_DEBIAN_SOURCES", default="file:///ROCM_ENV_DEBIAN_SOURCES-is-unset") }}

package:
  name: torch-scatter
  version: ${{ version }}

source:
  - url: ${{ pypi }}/t/torch-scatter/torch_scatter-${{ version }}.tar.gz
    sha256: 69b3aa435f2424ac6a1bfb6ff702da6eb73b33ca0db38fb26989c74159258e47
    target_directory: project
  # The sdist has no tests; the release archive does.
  - url:
      - ${{ debian }}/pool/main/p/pytorch-scatter/pytorch-scatter_${{ version }}.orig.tar.gz
      - https://github.com/rusty1s/pytorch_scatter/archive/refs/tags/${{ version }}.tar.gz
    sha256: 6f375dbc9cfe03f330aa29ea553e9c7432e9b040d039b041f08bf05df1a8bf37
    target_directory: upstream

build:
  number: 0
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    env:
      # The GPU libraries hold the CPU operators too, and the package loads no others beside them.
      FORCE_ONLY_CUDA: "1"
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
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      source: [upstream/test/]
      recipe: [rocm-env.toml]

about:
  summary: Scatter and segment operations for PyTorch, built for AMD GPUs
  homepage: https://github.com/rusty1s/pytorch_scatter
  license: MIT
  license_file: project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
