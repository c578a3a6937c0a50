context:
  version: "0.7.0"
  pypi: ${{ env.get("ROCM_ENV_PYPI_SOURCES", default="file:///ROCM_ENV_PYPI_SOURCES-is-unset") }}

package:
  name: warp-rnnt
  version: ${{ version }}

source:
  - url: ${{ pypi }}/w/warp-rnnt/warp_rnnt-${{ version }}.tar.gz
    sha256: d50d34defc1377856bbf79b854bc2699bb87f5e48d82f5eb0151e610782d98a5
    target_directory: project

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
    - rocm-env-driver
    - rocm-env-sdk ${{ rocm }}.*
    - rocm-env-torch ==${{ pytorch }}
  run:
    - python
    - pybind11
    - numpy
    - setuptools <82  # for pkg_resources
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
        - project/warp_rnnt/test.py
      recipe: [rocm-env.toml, tests/]

about:
  summary: PyTorch bindings for CUDA-Warp RNN-Transducer
  homepage: https://github.com/1ytic/warp-rnnt/tree/master/pytorch_binding
  license: MIT
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
