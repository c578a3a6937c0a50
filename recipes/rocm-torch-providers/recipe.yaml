# The names by which a user asks for a build of rocm-torch-abi.
context:
  line: rocm${{ rocm | version_to_buildstring }}

recipe:
  name: rocm-torch-providers
  version: ${{ pytorch }}

source:
  - path: ../LICENSE

build:
  number: 0
  noarch: generic
  string: ${{ line }}_0

outputs:
  - package:
      name: rocm-torch-pip
    requirements:
      run:
        - rocm-torch-abi ==${{ pytorch }} ${{ line }}_external_*
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-torch-abi-${{ pytorch }}-*.json
  - package:
      name: rocm-torch-conda
    requirements:
      run:
        - rocm-torch-abi ==${{ pytorch }} ${{ line }}_conda_*
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-torch-abi-${{ pytorch }}-*.json
  - package:
      name: rocm-torch-simulator
    requirements:
      run:
        - rocm-torch-abi ==${{ pytorch }} ${{ line }}_simulator_*
        - rocm-env-driver
        - rocm-env-sdk ${{ rocm }}.* default_*
        - rocm-env-torch ==${{ pytorch }} cpu_*
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-torch-abi-${{ pytorch }}-*.json
  # Empty, so that conda packages which require pytorch can be installed beside pip's torch.
  # It lies under the label `pip-torch`: in the channel itself it would hide conda-forge's pytorch.
  - package:
      name: pytorch
      version: ${{ pytorch }}.0
    build:
      string: external_${{ line }}_0
    requirements:
      run:
        - rocm-torch-abi ==${{ pytorch }} ${{ line }}_external_*
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-torch-abi-${{ pytorch }}-*.json

about:
  summary: Chooses where the torch of an environment's ROCm extensions comes from
  homepage: https://pytorch.org
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
