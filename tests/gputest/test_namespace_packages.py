"""A package with no `__init__.py` at its top is tested as installed, like any other."""

import subprocess
import sys

import pytest

from rocm_env.gputest.package import InstalledPackage
from rocm_env.gputest.project_copy import graft_package

ELF = b"\x7fELF\x02\x01"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def install(site, files):
    write(site, files)
    return InstalledPackage("space", ["gfx942"], ["space"], site, list(files), site, True, site, {})


@pytest.mark.parametrize("root", ["project", "project/src"])
@pytest.mark.parametrize("module", ["space/part/__init__.py", "space/part.py"])
@pytest.mark.parametrize("for_pytest", [True, False])
def test_import_finds_the_installed_module(tmp_path, root, module, for_pytest):
    package = install(tmp_path / "site", {module: b"print('installed')"})
    source = tmp_path / "copy" / root
    write(source, {module: b"print('source')", "space/forgotten.py": b"print('source')"})
    graft_package(package, tmp_path / "copy", for_pytest=for_pytest)
    script = (
        f"import sys; sys.path.append({str(package.site_packages)!r}); import space.part, space.forgotten"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=source, capture_output=True, text=True)
    assert done.stdout == "installed\n" and "No module named 'space.forgotten'" in done.stderr


def test_a_folder_that_only_shares_the_name_is_left_alone(tmp_path):
    package = install(tmp_path / "site", {"space/part.py": b""})
    write(tmp_path / "copy", {"project/examples/space/demo.py": b""})
    graft_package(package, tmp_path / "copy", for_pytest=False)
    assert [path.name for path in (tmp_path / "copy/project/examples/space").iterdir()] == ["demo.py"]


def test_a_package_without_tests_has_its_libraries_imported(tmp_path):
    files = {
        "space/_C.cpython-312-x86_64-linux-gnu.so": ELF + b"PyInit__C\0",
        "space/operators.so": ELF,
        "space/part/__init__.py": b"",
        "space/part/deep/kernels.so": ELF,
        "space/examples/__init__.py": b"",
    }
    assert install(tmp_path, files).entry_modules == ["space", "space._C", "space.part"]
