recipe:
  name: rocm-env-target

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
  # Unlike a build string, a package that was asked for by name survives `conda update --all`.
  - package:
      name: rocm-${{ member }}
      version: "1"
    build:
      string: "0"
    requirements:
      run:
        - rocm-env-target ==${{ member_isa }}

about:
  summary: Keeps an environment on one AMD GPU target
  license: MIT

extra:
  rocm-env-role: support
