package:
  name: rocm-env-driver
  version: "0.1.0"

source:
  - path: ../../rocm_env
    target_directory: rocm_env
  - path: ../../LICENSE

build:
  number: 0
  noarch: python
  variant:
    use_keys: [rocm_env_inputs]
  script: cp -R rocm_env "$SP_DIR/"
  python:
    entry_points:
      - rocm-env-step = rocm_env.driver.main:main

requirements:
  host:
    - python >=3.10
  run:
    - python >=3.10
    - python-installer
    - tomli

about:
  summary: The build step and the test step that rocm-env's recipes call
  license: MIT
  license_file: LICENSE

extra:
  rocm-env-role: support
