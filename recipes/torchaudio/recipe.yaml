context:
  version: "2.6.0"
  debian: ${{ env.get("ROCM_ENV_DEBIAN_SOURCES", default="file:///ROCM_ENV_DEBIAN_SOURCES-is-unset") }}

package:
  name: torchaudio
  version: ${{ version }}

source:
  - url: ${{ debian }}/pool/main/p/pytorch-audio/pytorch-audio_${{ version }}.orig.tar.gz
    sha256: 3335d8fcf58c26acf3c628d751103b59226e01c91847ce56efb2a4e7ae8351ef
    target_directory: project
    patches:
      - patches/first-tokens-inside-shared-memory.patch

build:
  number: 0
  # It builds with CMake, which rocm-env drives on Linux only.
  skip: not linux
  string: rocm${{ rocm | version_to_buildstring }}_torch${{ pytorch | version_to_buildstring }}_${{ gfx_label }}_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [gfx, rocm_env_inputs]
  script:
    content: rocm-env-step build project
    env:
      BUILD_VERSION: ${{ version }}
      # These would download SoX and FFmpeg during the build.
      BUILD_SOX: "0"
      USE_FFMPEG: "0"
      USE_OPENMP: "0"
    secrets: [ROCM_ENV_JOB]
  dynamic_linking:
    # The torch that the user has brings these.
    missing_dso_allowlist: [libamdhip64.so*, libc10*.so, libtorch*.so]

requirements:
  host:
    - python
    - setuptools
    - cmake
    - make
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
        - numpy
        - parameterized
        - scipy
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.*
        - rocm-env-torch ==${{ pytorch }}
    files:
      source:
        - project/test/torchaudio_unittest/__init__.py
        - project/test/torchaudio_unittest/assets/decoder/
        - project/test/torchaudio_unittest/common_utils/
        - project/test/torchaudio_unittest/functional/
        - project/test/torchaudio_unittest/models/__init__.py
        - project/test/torchaudio_unittest/models/decoder/
      recipe: [rocm-env.toml, conftest.py, tests/]

about:
  summary: An audio package for PyTorch
  homepage: https://github.com/pytorch/audio
  license: BSD-2-Clause
  license_file:
    - project/LICENSE

extra:
  recipe-maintainers: [rocm-env]
