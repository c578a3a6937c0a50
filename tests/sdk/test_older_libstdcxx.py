import subprocess

from rocm_env.audit.elf import Elf
from rocm_env.compiler.link_archives import OLDER_LIBSTDCXX, archive_flags
from rocm_env.compiler.toolchain import host_flags

PROGRAM = """
#include <iostream>
#include <string>
struct Early { Early() { std::cout << "early "; } } early;
int main() {
  std::string text = "abcdef";
  text.reserve(64);
  std::cout << text.replace(1, 2, text.data() + 2, 4);  // from within itself: the cold path
}
"""


def test_program_needs_no_more_than_gcc_11(tmp_path, default_sdk, toolbox):
    command = [
        default_sdk.clang,
        *host_flags(default_sdk, toolbox),
        "-std=c++20",
        "-O2",
        "-xc++",
        "-",
        "-xnone",
    ]
    newest = []
    for flags in ([], archive_flags(OLDER_LIBSTDCXX, default_sdk, toolbox, tmp_path)):
        subprocess.run([*command, *flags, "-o", tmp_path / "program"], input=PROGRAM, text=True, check=True)
        versions = Elf((tmp_path / "program").read_bytes()).linkage().needed_versions["libstdc++.so.6"]
        newest.append(max(int(name[12:] or 0) for name in versions if name.startswith("GLIBCXX")))
    assert newest[0] > 29 >= newest[1]
    assert subprocess.check_output(tmp_path / "program", text=True) == "early acdefdef"
