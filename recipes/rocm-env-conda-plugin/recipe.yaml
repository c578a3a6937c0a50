package:
  name: rocm-env-conda-plugin
  version: "0.1.0"

source:
  - path: ../LICENSE
  - path: ../../rocm_env/steps/import_check/shipped/machine.py
    use_gitignore: false

build:
  number: 0
  noarch: python
  string: h${{ hash }}_0
  variant:
    use_keys: [rocm_env_inputs]
  script: |
    module="$PREFIX/site-packages/rocm_env_conda_plugin"
    mkdir -p "$module" "$module-$PKG_VERSION.dist-info"
    cp machine.py "$module/"
    cp "$RECIPE_DIR/plugin.py" "$module/__init__.py"
    cd "$module-$PKG_VERSION.dist-info"
    printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' "$PKG_NAME" "$PKG_VERSION" > METADATA
    printf '[conda]\n%s = rocm_env_conda_plugin\n' "$PKG_NAME" > entry_points.txt

requirements:
  run:
    - python >=3.10
    - conda >=23.9

tests:
  - script: CONDA_OVERRIDE_AMDGPU_ARCH=9.4.2 conda info | grep __amdgpu_arch=9.4.2

about:
  summary: Gives conda the virtual packages __amdgpu and __amdgpu_arch, so that it picks the GPU target
  homepage: https://github.com/conda/ceps/pull/189
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
