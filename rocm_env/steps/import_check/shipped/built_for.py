"""What the package was built for. The build step writes this file anew for each package."""

PACKAGE = ""
MODULES: "list[str]" = []
TARGET = ""
PROCESSORS: "list[str]" = []
TORCH = ""
ROCM = ""
TORCH_SOURCE = ""
