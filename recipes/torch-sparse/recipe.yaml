context:
  version: "0.6.18"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}
  debian: ${{ env.get("ROCM_ENV_DEBIAN_SOURCES", default="file:///ROCM_ENV_DEBIAN_SOURCES-is-unset") }}

package:
  name: torch-sparse
  version: ${{ version }}

source:
  - url: ${{ pypi }}/t/torch-sparse/torch_sparse-${{ version }}.tar.gz
    sha256: 2f14c510a6e93f404c6ea357210615b3c15a71731f9dbd86f25434e34fb5a741
    target_directory: project
  # The sdist has no tests; the release archive does.
  - url:
      - ${{ debian }}/pool/main/p/pytorch-sparse/pytorch-sparse_${{ version }}.orig.tar.gz
      - https://github.com/rusty1s/pytorch_sparse/archive/refs/tags/${{ version }}.tar.gz
    sha256: a9e194cddc17481001ac4592a058450493ce13780e8ce3eb54d4f79706e69c91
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
    - scipy
    - torch-scatter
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
      recipe: [rocm-env.toml, tests/]

about:
  summary: PyTorch Extension Library of Optimized Autograd Sparse Matrix Operations
  homepage: https://github.com/rusty1s/pytorch_sparse
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
