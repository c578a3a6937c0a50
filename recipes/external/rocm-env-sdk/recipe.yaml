# The flavour for a ROCm SDK outside conda: only what keeps the host code portable.
package:
  name: rocm-env-sdk
  version: ${{ rocm }}

build:
  number: 0
  string: external_0
  variant:
    down_prioritize_variant: 1

requirements:
  run:
    - libgcc-devel_linux-64 14.3.*
    - libstdcxx-devel_linux-64 14.3.*
    - sysroot_linux-64 2.28.*
    - libgcc >=14
    - libstdcxx >=14
    - ccache >=4.10
    - ninja
  run_exports:
    - __glibc >=2.28
    - libgcc >=14
    - libstdcxx >=14

about:
  summary: Stands for a ROCm SDK that is installed outside conda
  license: MIT

extra:
  rocm-env-role: support
