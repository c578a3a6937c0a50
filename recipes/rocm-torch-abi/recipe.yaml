# Extensions depend on this rather than on pytorch, which would install a CPU torch over the user's.
package:
  name: rocm-torch-abi
  version: ${{ pytorch }}

build:
  number: 0
  noarch: generic
  # "external": the user brings the ROCm torch, usually from pip.
  string: rocm${{ rocm | version_to_buildstring }}_external_0

requirements:
  run_constraints:
    - pytorch ${{ pytorch }}.*

about:
  summary: The torch and ROCm versions that an environment's extensions were built for
  license: MIT

extra:
  rocm-env-role: support
