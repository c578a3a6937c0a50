# Extensions depend on this rather than on pytorch, which would install a CPU torch over the user's.
# Each build stands for one provider of torch:
#   external   a ROCm torch from pip; no conda package may overwrite it
#   conda      a ROCm pytorch from a channel
#   simulator  a CPU torch. It lies under the label `simulator`, where no solver comes across it
context:
  provider: ${{ torch_provider | default("simulator") }}
  line: rocm${{ rocm | version_to_buildstring }}
  torch: "pytorch ${{ pytorch }}.* "
  build_number: ${{ 1 if provider == "external" else 0 }}

package:
  name: rocm-torch-abi
  version: ${{ pytorch }}

source:
  - path: ../LICENSE

build:
  # The highest wins where nothing else decides.
  number: ${{ build_number }}
  noarch: generic
  string: ${{ line }}_${{ provider }}_${{ build_number }}

requirements:
  run:
    - ${{ (torch ~ line ~ "_*") if provider == "conda" }}
  run_constraints:
    - ${{ (torch ~ "external_" ~ line ~ "_*") if provider == "external" }}
    - ${{ "libtorch <0a0" if provider == "external" }}
    - ${{ (torch ~ "cpu*") if provider == "simulator" }}

tests:
  - script: '! ls "$PREFIX"/conda-meta | grep -E "^pytorch-.*-(cpu|cuda)"'

about:
  summary: The torch and ROCm versions that an environment's extensions were built for
  homepage: https://pytorch.org
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
