recipe:
  name: rocm-env-target
  version: "1"

source:
  - path: ../LICENSE

build:
  number: 0
  noarch: generic

outputs:
  # An environment holds one version of this, so all its packages have code for the same GPU.
  - package:
      name: rocm-env-target
      version: ${{ member_isa }}
    build:
      string: ${{ member }}_0
    requirements:
      # A constraint, since a client that does not know this virtual package must still install it.
      run_constraints:
        - __amdgpu_arch ==${{ member_isa }}
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-env-target-${{ member_isa }}-*.json
  # Unlike a build string, a package that was asked for by name survives `conda update --all`.
  - package:
      name: rocm-${{ member }}
      version: "1"
    build:
      string: "0"
      # Or micromamba removes whatever is in the way of a new request, and then installs a CPU torch.
      script:
        - if: win
          then:
            - mkdir "%PREFIX%\condarc.d"
            - 'echo allow_uninstall: false> "%PREFIX%\condarc.d\%PKG_NAME%.yaml"'
          else:
            - mkdir -p "$PREFIX/condarc.d"
            - 'echo "allow_uninstall: false" > "$PREFIX/condarc.d/$PKG_NAME.yaml"'
    requirements:
      run:
        - rocm-env-target ==${{ member_isa }}
      # Else a solver that finds no build for this GPU takes conda-forge's, with a CPU or CUDA torch.
      run_constraints:
        - pytorch * *rocm*
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-env-target-${{ member_isa }}-*.json
  # The same for a CPU torch, under the label `simulator`.
  - package:
      name: rocm-${{ member }}
      version: "1"
    build:
      number: 1
      string: simulator_1
    requirements:
      run:
        - rocm-env-target ==${{ member_isa }}
    tests:
      - script: ls "$PREFIX"/conda-meta/rocm-env-target-${{ member_isa }}-*.json

about:
  summary: Keeps an environment on one AMD GPU target
  homepage: https://llvm.org/docs/AMDGPUUsage.html#processors
  license: MIT
  license_file: LICENSE

extra:
  recipe-maintainers: [rocm-env]
  rocm-env-role: support
