# What a solver takes for an extension when no GPU target is chosen, in place of an arbitrary build.
package:
  name: ${{ stub_name }}
  version: ${{ stub_version }}

source:
  - path: ../LICENSE

build:
  # Above any real build's, so that it wins unless one of the constraints rules it out.
  number: 1000
  # Not noarch, which conda ranks below the subdir of the real builds.
  string: no_target_chosen_py${{ stub_python | version_to_buildstring }}_1000
  script:
    env:
      MODULES: ${{ stub_modules }}
      SITE_PACKAGES: lib/python${{ stub_python }}/site-packages
    content:
      - if: win
        then: call "%RECIPE_DIR%\stubs.bat"
        else: |
          for module in $MODULES; do
            file="$PREFIX/$SITE_PACKAGES/$(echo "$module" | tr . /).py"
            mkdir -p "$(dirname "$file")"
            sed "s/@NAME@/$PKG_NAME/" "$RECIPE_DIR/stub.py" > "$file"
          done

requirements:
  run:
    - python ${{ stub_python }}.*
  run_constraints:
    - rocm-env-target <0a0
    - __amdgpu_arch <0a0
    # It fits only where a real build would, so it displaces no working CPU build that those leave alone.
    - if: stub_torch == "yes"
      then: pytorch * *rocm*

tests:
  - script:
      - if: win
        then: python -c "import ${{ stub_modules | replace(" ", ",") }}" 2>&1 | find "no GPU target"
        else: python -c "import $(echo ${{ stub_modules }} | tr " " ,)" 2>&1 | grep "no GPU target"

about:
  summary: Holds no code. Choose a GPU target, such as rocm-gfx942, to get the real package
  homepage: https://llvm.org/docs/AMDGPUUsage.html#processors
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
