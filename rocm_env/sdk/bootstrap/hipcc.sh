#!/bin/sh
# torch and tvm-ffi call <SDK>/bin/hipcc. This one is clang, told that C++ and CUDA sources are HIP.
root=$(dirname "$(dirname "$(readlink -f "$0")")")
link=yes
for argument; do
  shift
  case $argument in
    -c | -E | -S | -fsyntax-only | --version) link=; set -- "$@" "$argument" ;;
    -*) set -- "$@" "$argument" ;;
    *.cu | *.cpp | *.cc | *.cxx) set -- "$@" -x hip "$argument" -x none ;;
    *) set -- "$@" "$argument" ;;
  esac
done
[ -z "$link" ] || set -- "$@" -fuse-ld=lld "-L$root/lib" -lamdhip64
exec "$root/lib/llvm/bin/clang++" -Wno-unused-command-line-argument "--rocm-path=$root" "-isystem$root/include" -O3 "$@"
