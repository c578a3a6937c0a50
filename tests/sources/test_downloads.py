import base64
import hashlib
import http.server
import json
import threading

import pytest
from packaging.version import Version

from rocm_env.core.errors import InputError
from rocm_env.settings.tool import Settings
from rocm_env.sources import transfers
from rocm_env.sources.downloads import fetch_debian, fetch_pypi, pypi_files
from rocm_env.sources.origins import _find_sdist
from rocm_env.sources.pip_settings import pip_settings
from rocm_env.sources.registries import debian_mirrors

BODY = b"content" * 1000
SHA256 = hashlib.sha256(BODY).hexdigest()


PAGES = {
    "/simple/a-b/": ("text/html", '<a href="../../files/a_b-1.tar.gz#sha256=x">x</a>'),
    "/simple/c/": (
        "application/vnd.pypi.simple.v1+json",
        json.dumps(
            {
                "files": [
                    {"url": "/files/c-1.tar.gz", "hashes": {"sha256": SHA256}},
                    {"url": "/files/c-2.tar.gz", "hashes": {}, "yanked": True},
                ]
            }
        ),
    ),
}


@pytest.fixture(autouse=True)
def pauses(tmp_path, monkeypatch):
    """Also takes the machine's own pip and apt settings out of play."""
    monkeypatch.setenv("ROCM_ENV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ROCM_ENV_SYSTEM_ROOT", str(tmp_path))
    monkeypatch.setenv("ROCM_ENV_APT_FOLDER", str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    for name in ("PIP_FIND_LINKS", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(transfers, "time", type("Clock", (), {"sleep": (seconds := []).append}))
    return seconds


@pytest.fixture
def mirror():
    """Serves BODY for any file, after giving each of `statuses` and breaking off `breaks` transfers."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append((self.path, self.headers["Authorization"]))
            kind, page = PAGES.get(self.path, ("application/octet-stream", ""))
            body = page.encode() or BODY
            status = self.server.statuses.pop(0) if self.server.statuses else 200
            self.send_response(404 if "gone" in self.path else status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            if status == 429:
                self.send_header("Retry-After", "7")
            if self.path.endswith(".gz"):
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.server.breaks -= 1
            self.wfile.write(body if self.server.breaks < 0 else body[:10])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.breaks, server.statuses, server.requests = 0, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_busy_server_is_asked_again_after_longer_and_longer_pauses(mirror, pauses, monkeypatch):
    mirror.statuses = [503, 502, 429]
    assert fetch_debian("pool/a.deb", SHA256, Settings(debian_mirror=mirror.url)).read_bytes() == BODY
    assert pauses == [1, 2, 7]
    monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple")
    mirror.statuses = [500]
    assert [file.name for file in pypi_files("a-b", [])] == ["a_b-1.tar.gz"]
    mirror.statuses = [503] * 9
    with pytest.raises(InputError, match="HTTP 503, 4 times"):
        fetch_debian("pool/b.deb", SHA256, Settings(debian_mirror=mirror.url))


def test_a_missing_file_is_not_asked_for_again_and_its_second_source_serves(mirror, pauses):
    settings = Settings(debian_mirror=f"{mirror.url}/gone")
    assert fetch_debian("pool/a.tar.gz", SHA256, settings, [f"{mirror.url}/v1.tar.gz"]).read_bytes() == BODY
    assert (len(mirror.requests), pauses) == (2, [])


def test_a_yanked_release_is_taken_only_by_name(mirror, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple")
    assert _find_sdist("c", None) == ("c-1.tar.gz", SHA256)
    assert _find_sdist("c", Version("2")) == ("c-2.tar.gz", None)


def test_an_indexs_login_reaches_its_files_and_no_message(mirror, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple".replace("//", "//me:p%40ss@"))
    fetch_pypi("c", "c-1.tar.gz", SHA256)
    assert [login for _, login in mirror.requests] == [f"Basic {base64.b64encode(b'me:p@ss').decode()}"] * 2
    with pytest.raises(InputError, match="404") as raised:
        fetch_pypi("gone", "gone-1.tar.gz", SHA256)
    assert "p%40ss" not in str(raised.value)


def test_pips_variables_outrank_its_files(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = http://one.example/simple/\n"
        "extra-index-url =\n  http://two.example/simple\n  http://three.example/simple\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_INDEX_URL", "http://own.example/simple")
    assert pip_settings().indexes == [f"http://{name}.example/simple" for name in ("own", "two", "three")]
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert pip_settings().indexes == []


def test_mirrors_are_tried_in_turn_and_a_broken_transfer_again(mirror):
    mirror.breaks = 2
    settings = Settings(debian_mirror=f"{mirror.url}/gone {mirror.url}")
    assert fetch_debian("pool/a+b~1.deb", SHA256, settings).read_bytes() == BODY


@pytest.mark.parametrize(("breaks", "sha256", "cause"), [(9, SHA256, "broke off"), (0, "0" * 64, "sha256")])
def test_a_bad_download_leaves_no_file(mirror, tmp_path, breaks, sha256, cause):
    mirror.breaks = breaks
    with pytest.raises(InputError, match=cause):
        fetch_debian("pool/a.deb", sha256, Settings(debian_mirror=mirror.url))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_pips_index_is_used_and_a_damaged_copy_is_replaced(mirror, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple")
    fetch_pypi("A_b", "a_b-1.tar.gz", SHA256).write_bytes(b"damaged")
    assert fetch_pypi("A_b", "a_b-1.tar.gz", SHA256).read_bytes() == BODY


def test_apt_settings_in_both_forms(tmp_path):
    (tmp_path / "sources.list.d").mkdir()
    (tmp_path / "sources.list").write_text(
        "# deb http://off.example/debian sid main\n"
        "deb [arch=amd64 signed-by=/k] http://one.example/debian/ stable main\n"
        "deb http://one.example/ubuntu noble main\n"
    )
    (tmp_path / "sources.list.d/a.sources").write_text(
        "URIs: http://two.example/debian http://two.example/debian-security\r\n\r\n"
        "Enabled: no\nURIs: http://off.example/debian\n"
    )
    assert debian_mirrors(Settings(), tmp_path) == ["http://one.example/debian", "http://two.example/debian"]


@pytest.mark.parametrize("vendors", ["", "deb https://vendor.example/debian/ stable main\n"])
def test_on_ubuntu_debians_main_address_comes_from_python_apt(tmp_path, vendors):
    templates = tmp_path / "usr/share/python-apt/templates"
    templates.mkdir(parents=True)
    (templates / "Debian.info").write_text(
        "Suite: {series}-security\nBaseURI: https://security.example/\n\n"
        "Suite: {series}\nBaseURI: https://main.example/debian/\nMirrorsFile: Debian.mirrors\n\n"
        "Suite: sid\nBaseURI: https://other.example/debian/\n"
    )
    (templates / "Debian.mirrors").write_text("#LOC:AT\nhttp://listed.example/debian/\n")
    (tmp_path / "sources.list").write_text(f"deb http://archive.example/ubuntu/ noble main\n{vendors}")
    expected = [*["https://vendor.example/debian"] * bool(vendors), "https://main.example/debian"]
    assert debian_mirrors(Settings()) == expected
    (tmp_path / "sources.list").write_text("deb http://own.example/debian trixie main\n")
    assert debian_mirrors(Settings()) == ["http://own.example/debian"]
