"""The calls into Windows that the standard library lacks. Empty on other systems."""

from __future__ import annotations

import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import struct
    import winreg
    from ctypes import wintypes
    from pathlib import Path

    kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)

    _FAIL_IMMEDIATELY, _EXCLUSIVE = 1, 2
    _THIS_PROCESS = wintypes.HANDLE(-1)
    _READ_WRITE = 4
    _MAX_MODULES, _LONGEST_PATH = 4096, 32_768
    _LOCK_VIOLATION = 33
    _OVERLAPPED_BYTES = 32
    _MEMORY_STATUS = struct.Struct("<I12xQ40x")  # its own size, and the free physical memory

    def lock_file(descriptor: int, *, shared: bool, wait: bool) -> bool:
        """Whether the lock is held. It lasts until the file is closed."""
        flags = (0 if shared else _EXCLUSIVE) | (0 if wait else _FAIL_IMMEDIATELY)
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        if kernel32.LockFileEx(handle, flags, 0, 1, 0, ctypes.create_string_buffer(_OVERLAPPED_BYTES)):
            return True
        if ctypes.get_last_error() == _LOCK_VIOLATION:
            return False
        raise ctypes.WinError(ctypes.get_last_error())

    def free_memory() -> int:
        status = ctypes.create_string_buffer(_MEMORY_STATUS.pack(_MEMORY_STATUS.size, 0))
        if not kernel32.GlobalMemoryStatusEx(status):
            raise ctypes.WinError(ctypes.get_last_error())
        return int(_MEMORY_STATUS.unpack_from(status)[1])

    def long_paths_enabled() -> bool:
        try:
            with winreg.OpenKey(
                winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem"
            ) as key:
                return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
        except OSError:
            return False

    def loaded_modules() -> list[int]:
        """The base address of each DLL in this process."""
        bases, used = (ctypes.c_size_t * _MAX_MODULES)(), wintypes.DWORD()
        if not kernel32.K32EnumProcessModules(_THIS_PROCESS, bases, ctypes.sizeof(bases), ctypes.byref(used)):
            raise ctypes.WinError(ctypes.get_last_error())
        return list(bases[: used.value // ctypes.sizeof(ctypes.c_size_t)])

    def module_path(base: int) -> Path:
        name = ctypes.create_unicode_buffer(_LONGEST_PATH)
        kernel32.GetModuleFileNameW(wintypes.HMODULE(base), name, len(name))
        return Path(name.value)

    def overwrite_pointer(address: int, value: int) -> None:
        """In memory that may be read-only, and then stays so."""
        place, size, before = ctypes.c_void_p(address), ctypes.c_size_t(8), wintypes.DWORD()
        if not kernel32.VirtualProtect(place, size, _READ_WRITE, ctypes.byref(before)):
            raise ctypes.WinError(ctypes.get_last_error())
        ctypes.c_void_p.from_address(address).value = value
        kernel32.VirtualProtect(place, size, before, ctypes.byref(wintypes.DWORD()))
