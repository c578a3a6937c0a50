import hashlib
import http.server
import threading

import pytest

from rocm_env.core.errors import InputError
from rocm_env.settings.tool import Settings
from rocm_env.sources.downloads import fetch_debian, fetch_pypi
from rocm_env.sources.registries import debian_mirrors

BODY = b"content" * 1000
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves BODY for any file, after breaking off `breaks` transfers."""
    monkeypatch.setenv("ROCM_ENV_CACHE", str(tmp_path / "cache"))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = (
                b'<a href="../../files/a_b-1.tar.gz#sha256=x">x</a>' if self.path == "/simple/a-b/" else BODY
            )
            self.send_response(404 if "gone" in self.path else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.server.breaks -= 1
            self.wfile.write(body if self.server.breaks < 0 else body[:10])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.breaks, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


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
