import contextlib
import hashlib
import random
import struct
import zlib

import pytest
import zstandard

from rocm_env.audit import audit_file
from rocm_env.audit.bundles import read_bundles
from rocm_env.audit.elf import Elf
from rocm_env.audit.verdict import MalformedError
from rocm_env.binary.offload_bundle import MAGIC as PLAIN_MAGIC

ID = b"hipv4-amdgcn-amd-amdhsa--gfx942"


@pytest.fixture
def plain(kernels):
    elf = Elf(kernels.read_bytes())
    return elf.content(elf.named(".hip_fatbin")[0])


def compressed(plain, version=3, method=1, size=None):
    """Today's clang writes neither version 1 nor zlib, so these follow the format's description."""
    body = zstandard.compress(plain) if method else zlib.compress(plain)
    size = len(plain) if size is None else size
    sizes = struct.pack("<I", size) if version == 1 else b""
    if version > 1:
        sizes = struct.pack(*(("<II", 24 + len(body)) if version == 2 else ("<QQ", 32 + len(body))), size)
    return b"CCOB" + struct.pack("<HH", version, method) + sizes + hashlib.md5(plain).digest()[:8] + body


def table(*entries, count=None):
    rows = b"".join(struct.pack("<QQQ", offset, size, len(name)) + name for offset, size, name in entries)
    return (PLAIN_MAGIC + struct.pack("<Q", len(entries) if count is None else count) + rows).ljust(
        4096, b"x"
    )


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("method", [0, 1])
def test_every_header_version_and_method(plain, version, method):
    packed = compressed(plain, version, method)
    (expected,) = read_bundles(plain)
    assert [entry.arch for entry in expected] == ["gfx942"]
    assert list(read_bundles(packed + packed + bytes(99) + plain + packed)) == [expected] * 4


@pytest.mark.parametrize(
    ("damaged", "reason"),
    [
        (table(count=1 << 60), "limit is 1024"),
        (table((4000, 97, ID)), "past the end"),
        (table((1 << 63, 1 << 63, ID)), "past the end"),
        (table(*[(2048, 2048, ID)] * 3), "overlap"),
        (table((2048, 2048, b"\xff\xfe")), "no AMD GPU"),
        (PLAIN_MAGIC + b"\x01", "cut short"),
        (b"CCOB\x03", "cut short"),
        (compressed(table(), version=4), "unknown version"),
        (compressed(table(), size=1 << 40), "limit is 2 GiB"),
        (compressed(bytes(1 << 26), size=100), "size that its header gives"),
        (compressed(table())[:-3], "size that its header gives"),
        (compressed(table())[:24] + bytes(8) + compressed(table())[32:], "checksum"),
        (compressed(compressed(table())), "no offload bundle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_bundle(damaged, reason):
    with pytest.raises(MalformedError, match=reason):
        list(read_bundles(damaged))


def mutated(data, generator, places):
    data = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        position = generator.choice(places)
        patch = generator.choice([generator.randbytes(1), b"\xff" * 8, bytes(4), b"\xff\xff\xff\x7f"])
        data[position : position + len(patch)] = patch
    return bytes(data)


def test_damage_to_a_compressed_bundle_never_passes_unseen(plain):
    generator, expected = random.Random(1), list(read_bundles(plain))
    for _ in range(1000):
        packed = compressed(plain, generator.randint(1, 3), generator.randint(0, 1))
        with contextlib.suppress(MalformedError):
            assert list(read_bundles(mutated(packed, generator, range(len(packed))))) == expected


def test_damaged_library_gives_a_verdict(make, kernels, rounds=150):
    library = make.link(kernels)
    whole, generator, seen = library.read_bytes(), random.Random(2), set()
    places = [position for position in range(18, len(whole) - 8) if whole[position]]
    for _ in range(rounds):
        library.write_bytes(mutated(whole, generator, places))
        seen |= {problem.kind for problem in audit_file(library).problems}
    assert "unreadable" in seen
