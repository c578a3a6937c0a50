# The flavour for a ROCm torch outside conda, which brings its own headers and libraries.
package:
  name: rocm-env-torch
  version: ${{ pytorch }}

source:
  - path: ../../LICENSE

build:
  number: 0
  noarch: generic
  string: ${{ torch_source }}_0
  variant:
    down_prioritize_variant: 1

requirements:
  run:
    # The simulator cannot stand in for the GPU of a torch that is linked to ROCm.
    - ${{ ("pytorch " ~ pytorch ~ ".* cpu*") if torch_source == "external_simulated" }}

tests:
  - script: test ! -e "$PREFIX/lib/rocm-env-torch"

about:
  summary: Stands for a ROCm torch that is installed outside conda
  homepage: https://pytorch.org
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
