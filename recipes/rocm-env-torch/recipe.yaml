package:
  name: rocm-env-torch
  version: ${{ pytorch }}

source:
  - path: ../../rocm_env/sdk/bootstrap/stubs.py
    target_directory: rocm_env/sdk/bootstrap
    use_gitignore: false
  - path: ../../rocm_env/sdk/bootstrap/torch.py
    target_directory: rocm_env/sdk/bootstrap
    use_gitignore: false

build:
  number: 0
  skip: not linux
  string: cpu_h${{ hash }}_0
  variant:
    use_keys: [rocm_env_inputs]
  script:
    # torch's hipify can allocate without end on input that it misreads.
    - ulimit -v 4000000
    - timeout 600 "$BUILD_PREFIX/bin/python" -B -m rocm_env.sdk.bootstrap.torch "$PREFIX"
    - cp "$BUILD_PREFIX"/lib/python${{ headers_python }}/LICENSE.txt LICENSE.python
    - find "$BUILD_PREFIX"/lib/python${{ headers_python }}/site-packages/torch-*-info -maxdepth 2 -name LICENSE -exec cp {} LICENSE.torch \;
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  build:
    - python ${{ headers_python }}.*
    - pytorch ${{ pytorch }}.* cpu*
    - lld ==22.1.0
    - llvm-tools ==22.1.0
  run:
    - pytorch ${{ pytorch }}.* cpu*

tests:
  - package_contents:
      files: [lib/rocm-env-torch/include/c10/hip/HIPStream.h, lib/rocm-env-torch/lib/libc10_hip.so]

about:
  summary: The headers and link stubs of a ROCm torch, made from CPU torch. For building only
  homepage: https://pytorch.org
  license: BSD-3-Clause AND MIT AND Python-2.0
  license_file: LICENSE.*

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
