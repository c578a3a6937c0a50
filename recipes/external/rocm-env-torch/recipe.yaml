# The flavour for a ROCm torch outside conda, which brings its own headers and libraries.
package:
  name: rocm-env-torch
  version: ${{ pytorch }}

build:
  number: 0
  noarch: generic
  string: ${{ torch_source }}_0
  variant:
    down_prioritize_variant: 1

requirements:
  run:
    # The simulator cannot stand in for the GPU of a torch that is linked to ROCm.
    - if: torch_source == "external_simulated"
      then: pytorch ${{ pytorch }}.* cpu*

about:
  summary: Stands for a ROCm torch that is installed outside conda
  license: MIT

extra:
  rocm-env-role: support
