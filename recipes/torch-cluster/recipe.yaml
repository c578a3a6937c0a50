context:
  version: "1.6.3"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}
  debian: ${{ env.get("ROCM_ENV_DEBIAN_SOURCES", default="file:///ROCM_ENV_DEBIAN_SOURCES-is-unset") }}

package:
  name: torch-cluster
  version: ${{ version }}

source:
  - url: ${{ pypi }}/t/torch-cluster/torch_cluster-${{ version }}.tar.gz
    sha256: 78d5a930a5bbd0d8788df8c6d66addd68d6dd292fe3edb401e3dacba26308152
    target_directory: project
  # The sdist has no tests; the release archive does.
  - url:
      - ${{ debian }}/pool/main/p/pytorch-cluster/pytorch-cluster_${{ version }}.orig.tar.gz
      - https://github.com/rusty1s/pytorch_cluster/archive/refs/tags/${{ version }}.tar.gz
    sha256: 0e2b08095e03cf87ce9b23b7a7352236a25d3ed92d92351dc020fd927ea8dbfe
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
  summary: PyTorch Extension Library of Optimized Graph Cluster Algorithms
  homepage: https://github.com/rusty1s/pytorch_cluster
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
