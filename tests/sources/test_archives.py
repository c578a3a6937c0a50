import gzip
import io
import stat
import tarfile
import zipfile

import pytest

from rocm_env.core.errors import InputError
from rocm_env.sources import archives
from rocm_env.sources.archives import unpack


class Link(str):
    pass


def write_tar(path, entries):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in entries.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content
            else:
                member.size = len(content)
            tar.addfile(member, io.BytesIO(content.encode()))


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in entries.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if isinstance(content, Link) else 0o644) << 16
            zipped.writestr(member, content)


@pytest.fixture(params=[write_tar, write_zip])
def unpacked(request, tmp_path):
    def run(entries):
        request.param(tmp_path / "archive", entries)
        (folder := tmp_path / "deep/out").mkdir(parents=True)
        unpack(tmp_path / "archive", folder)
        return folder

    return run


def test_the_single_top_folder_is_dropped_and_inner_links_stay(unpacked):
    folder = unpacked({"p-1/src/é x.cu": "code", "p-1/link.cu": Link("src/é x.cu")})
    assert sorted(path.name for path in folder.iterdir()) == ["link.cu", "src"]
    assert (folder / "link.cu").read_text() == "code"


@pytest.mark.parametrize(
    "entries",
    [
        {"../../escaped": "x"},
        {"p/../../../escaped": "x"},
        {"p/link": Link("../../..")},
        {"p/file": "x", "p/link": Link("..")},
        {"p/link": Link("../../.."), "p/link/escaped": "x"},
    ],
)
def test_an_archive_that_leaves_its_folder_is_refused(unpacked, tmp_path, entries):
    with pytest.raises(InputError):
        unpacked(entries)
    assert {path.name for path in (*tmp_path.iterdir(), *(tmp_path / "deep").iterdir())} == {
        "archive",
        "deep",
        "out",
    }


def test_an_absolute_name_is_refused(unpacked, tmp_path):
    with pytest.raises(InputError, match="outside its folder"):
        unpacked({str(tmp_path / "escaped"): "x"})
    assert not (tmp_path / "escaped").exists()


def test_too_many_files_are_refused(unpacked, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    with pytest.raises(InputError, match="more than"):
        unpacked(dict.fromkeys("abc", ""))


def test_a_huge_file_is_refused_from_its_header_alone(tmp_path):
    member = tarfile.TarInfo("big")
    member.size = archives.MAX_BYTES + 1
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(member.tobuf() + bytes(1024)))
    with pytest.raises(InputError, match="more than 2 GiB"):
        unpack(tmp_path / "a.tar.gz", tmp_path)


@pytest.mark.parametrize("kept", [0, 10, 150])
def test_a_broken_archive_gives_a_message(tmp_path, kept):
    write_tar(tmp_path / "a.tar.gz", {"a": "".join(map(str, range(5000)))})
    (tmp_path / "a.tar.gz").write_bytes((tmp_path / "a.tar.gz").read_bytes()[:kept])
    with pytest.raises(InputError, match="Cannot unpack"):
        unpack(tmp_path / "a.tar.gz", tmp_path)


def test_a_tar_whose_compression_checksum_fails_is_refused(tmp_path):
    write_tar(tmp_path / "good", {"p-1/k.cu": "x * 2", "p-1/filler": " " * 100_000})
    stored = gzip.compress(gzip.decompress((tmp_path / "good").read_bytes()), compresslevel=0)
    (tmp_path / "bad").write_bytes(stored.replace(b"x * 2", b"x * 3"))
    (tmp_path / "out").mkdir()
    with pytest.raises(InputError, match="CRC"):
        unpack(tmp_path / "bad", tmp_path / "out")


def test_what_follows_the_end_of_a_tar_counts_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    write_tar(tmp_path / "good", {"p-1/k.cu": "code"})
    padded = gzip.decompress((tmp_path / "good").read_bytes()) + bytes(2 << 20)
    (tmp_path / "padded").write_bytes(gzip.compress(padded))
    (tmp_path / "out").mkdir()
    with pytest.raises(InputError, match="more than"):
        unpack(tmp_path / "padded", tmp_path / "out")
