# An official torch wheel as the conda package `pytorch`. `rocm-env repackage` fills in the variant keys.
package:
  name: pytorch
  version: ${{ wheel_version }}

build:
  number: 0
  skip: not linux
  string: ${{ wheel_flavour }}_wheel_py${{ python | version_to_buildstring }}_h${{ hash }}_0
  variant:
    use_keys: [rocm_env_inputs]
  script:
    content:
      - $PYTHON -m pip install --no-deps --no-index --no-compile "$ROCM_ENV_WHEELS"/*.whl
      - rm -f "$SP_DIR"/*.dist-info/direct_url.json
      - find "$SP_DIR"/torch-*.dist-info -name LICENSE | awk '{ print length, $0 }' | sort -n | head -1 | cut -d' ' -f2- | xargs -I{} cp {} LICENSE
    secrets: [ROCM_ENV_WHEELS]
  # The libraries find each other through $ORIGIN, and stay byte for byte the publisher's.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore_binary_files: true
  python:
    skip_pyc_compilation: ["**/torch/testing/_internal/**"]

requirements:
  host:
    - python
    - pip
  run:
    - python
    - __glibc >=2.28
    - libstdcxx >=14
    - filelock
    - fsspec
    - jinja2
    - networkx
    - setuptools
    - sympy >=1.13.3
    - typing_extensions >=4.10
  run_constraints:
    - libtorch <0a0

tests:
  - python:
      imports: [torch]
      pip_check: false

about:
  summary: PyTorch, repackaged from its official wheel
  homepage: https://pytorch.org
  license: BSD-3-Clause
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
