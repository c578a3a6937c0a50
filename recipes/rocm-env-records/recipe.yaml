# Carries a package's audit and test records to a server that takes nothing but packages.
package:
  name: ${{ records_name }}
  version: ${{ records_version }}

source:
  - path: ../LICENSE

build:
  number: 0
  noarch: generic
  string: ${{ records_build }}
  script:
    - if: win
      then: xcopy /E /I /Q "%RECIPE_DIR%\records" "%PREFIX%\share\rocm-env\records"
      else:
        - mkdir -p "$PREFIX/share/rocm-env"
        - cp -R "$RECIPE_DIR/records" "$PREFIX/share/rocm-env/"

tests:
  - package_contents:
      files: [share/rocm-env/records/*.build.json]

about:
  summary: How a ROCm package was audited and tested
  homepage: about:blank
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
