context:
  debian: ${{ env.get("ROCM_ENV_DEBIAN_SOURCES", default="file:///ROCM_ENV_DEBIAN_SOURCES-is-unset") }}
  # LLVM 22.1 miscompiles some nested branches for AMD GPUs.
  clang: "23.1.3"
  # The linker and the binary tools only read objects, so they may be a release behind.
  llvm: "22.1.0"

package:
  name: rocm-env-sdk
  version: "7.2.4"

source:
  - path: ../../rocm_env/sdk/bootstrap
    target_directory: rocm_env/sdk/bootstrap
    use_gitignore: false
  # Debian's libraries need glibc 2.38, so only their sonames and symbols are taken.
  - url: ${{ debian }}/pool/main/r/rocm-hipamd/libamdhip64-7_7.2.4-1~exp2_amd64.deb
    sha256: 265743c8647c0200b014062d3fdcea617c1b7c87a214f666a86dc1da8dd53192
  - url: ${{ debian }}/pool/main/r/rocm-hipamd/libamdhip64-dev_7.2.4-1~exp2_amd64.deb
    sha256: 28ae316c5be2d33b53fae8f2151e76a758f84aa3493abafeaef935e49cc5ba07
  - url: ${{ debian }}/pool/main/h/hipblas-common/libhipblas-common-dev_7.2.4-1~exp1_amd64.deb
    sha256: a7f9107281594a3d182c86b9fb151fb809899ce1038b36bba57ae33cd01cc69f
  - url: ${{ debian }}/pool/main/h/hipblas/libhipblas-dev_7.2.4-1~exp1_amd64.deb
    sha256: 3c2f5318a725bcd851856ce1e9a4dacc586a0b342aa0e11d6ff8901882f7706e
  - url: ${{ debian }}/pool/main/h/hipblas/libhipblas3_7.2.4-1~exp1_amd64.deb
    sha256: 531e590e6d8ac4ea42b4840276867beb4c3fb8b06862589e27ea9eef86129fbd
  - url: ${{ debian }}/pool/main/h/hipblaslt/libhipblaslt-dev_7.2.4+dfsg-1~exp1_amd64.deb
    sha256: cbf7ce9b6b9c1357a37b8d6b5bfc23247007f1890595788d3f0b9876fe5ef2cb
  - url: ${{ debian }}/pool/main/h/hipcub/libhipcub-dev_7.2.4-1~exp1_all.deb
    sha256: a32723c857d3e7d1ac7efcb20cd9405f3f6bb52ed9e63b2515eb3a17d868c341
  - url: ${{ debian }}/pool/main/h/hiprand/libhiprand-dev_7.2.4-1~exp1_amd64.deb
    sha256: 87a39db5642fbe40508e4837b9ff63b16f3f4882a0b3eac4b8d10f914f4d19a7
  - url: ${{ debian }}/pool/main/h/hipsolver/libhipsolver-dev_7.2.4-1~exp1_amd64.deb
    sha256: f964429eabebf17fe7e1f04039c7c4217e6a5e92e0d02f957b74f2adf2e254bc
  - url: ${{ debian }}/pool/main/h/hipsparse/libhipsparse-dev_7.2.4-1~exp1_amd64.deb
    sha256: 234d41c0f32a6a2d875264396502061ef0639e8842ade4003895bf891a5797cb
  - url: ${{ debian }}/pool/main/h/hipsparse/libhipsparse4_7.2.4-1~exp1_amd64.deb
    sha256: 21198c9110dbe53bf656887aa0e76074362d55d4a01836e6aff033fe3fafa93f
  - url: ${{ debian }}/pool/main/r/rocr-runtime/libhsa-runtime-dev_7.2.4+dfsg-1~exp1_amd64.deb
    sha256: 18b204f235cfb402833ecfc4c8a3d80842c038df3925e4e0148173a70e3d4c32
  - url: ${{ debian }}/pool/main/r/rocblas/librocblas-dev_7.2.4-1~exp1_amd64.deb
    sha256: 615ad67764a3dcfef8db7ac5b24458222bc0b1bb69b2fbf5a50c04bc74fc75b0
  - url: ${{ debian }}/pool/main/r/rocprim/librocprim-dev_7.2.4-1~exp1_all.deb
    sha256: 648c0803bf8c9813a9d8cb35313b05aa0b4395e447ddffcc1d75c4abb76dcdf3
  - url: ${{ debian }}/pool/main/r/rocrand/librocrand-dev_7.2.4-1~exp1_amd64.deb
    sha256: e2aa1779d48a0e1c575f0108f86b173333c7318668506c9ea6eef09f55783066
  - url: ${{ debian }}/pool/main/r/rocthrust/librocthrust-dev_7.2.4-1~exp1_all.deb
    sha256: 400afb0f869891dd527e5b16f59fc6aeb68182a3aa3da603f4f78f0e7c9d8c70
  - url: ${{ debian }}/pool/main/r/rocm-llvm/rocm-device-libs-22_7.2.4+dfsg-1~exp1_amd64.deb
    sha256: 24b439be7c151ff67bc1f4f4f42a7c4047b3e6fd7905b9e6df89c0fa5dea8031
  - url: ${{ debian }}/pool/main/h/hipfft/libhipfft-dev_7.2.4-1~exp1_amd64.deb
    sha256: 6b9eb053c1cf6d66a4e582b7911c7d9085e0caa9219ad98bb2931c798f465059
  - url: ${{ debian }}/pool/main/r/rccl/librccl-dev_7.2.4-1~exp3_amd64.deb
    sha256: c224353521f931fc9e9eb0800e401d5dde27d428a144f86d3766e52b9f40fdd5
  - url: ${{ debian }}/pool/main/r/roctracer/libroctx-dev_7.2.4-1~exp1_amd64.deb
    sha256: 0a3505f2b619393596c921942b93b9232a01b715e9e8e46dc95f1f01651ba9da

build:
  number: 0
  skip: not linux
  string: default_h${{ hash }}_0
  variant:
    use_keys: [rocm_env_inputs]
  script: PATH="$PREFIX/bin:$PATH" "$BUILD_PREFIX/bin/python" -B -m rocm_env.sdk.bootstrap.sdk . "$PREFIX" "$PKG_VERSION" 23
  dynamic_linking:
    binary_relocation: false

requirements:
  build:
    - python >=3.10
  host:
    - clang-23 ==${{ clang }}
    - clang-tools ==${{ llvm }}
    - lld ==${{ llvm }}
    - llvm-tools ==${{ llvm }}
  run:
    - clang-23 ==${{ clang }}
    - clang-tools ==${{ llvm }}
    - lld ==${{ llvm }}
    - llvm-tools ==${{ llvm }}
    - libgcc-devel_linux-64 14.3.*
    - libstdcxx-devel_linux-64 14.3.*
    - sysroot_linux-64 2.28.*
    - ccache >=4.10
    - libjemalloc >=5.3,<6
    - ninja
  run_exports:
    - __glibc >=2.28
    - libgcc >=14
    - libstdcxx >=14
  ignore_run_exports:
    from_package: [clang-23, clang-tools, lld, llvm-tools]

tests:
  - script: $PREFIX/lib/rocm-env-sdk/bin/hipcc --version

about:
  summary: ROCm headers, device bitcode and link stubs around conda-forge's clang
  homepage: https://github.com/ROCm/ROCm
  license: MIT AND NCSA AND Apache-2.0 AND BSD-3-Clause
  license_file: licenses/

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
