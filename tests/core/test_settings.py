import pytest

from rocm_env.core.errors import InputError
from rocm_env.core.process import without_secrets
from rocm_env.settings.tool import load_settings


def test_a_file_from_windows_and_a_variable_over_it(tmp_path, monkeypatch):
    text = '[tool.rocm-env]\r\ngfx = "gfx942"\r\npython = ["3.10"]\r\ndebian_mirror = "/a"\r\n'
    (tmp_path / "pyproject.toml").write_bytes(text.encode("utf-8-sig"))
    monkeypatch.setenv("ROCM_ENV_DEBIAN_MIRROR", "/b")
    settings = load_settings(tmp_path)
    assert (settings.gfx, settings.python, settings.debian_mirror) == (("gfx942",), ("3.10",), "/b")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("python = 3.10", "quotes"),
        ('chanel = "x"', "Did you mean channel"),
        ("format = 2", "format 1"),
        ("x", "TOML"),
    ],
)
def test_mistakes_are_named(tmp_path, line, cause):
    (tmp_path / "pixi.toml").write_text(f"[tool.rocm-env]\n{line}\n")
    with pytest.raises(InputError, match=cause):
        load_settings(tmp_path)


def test_secrets_in_addresses_are_masked():
    text = "https://me:pw@mirror.example/t/tk-0123456789/x?token=abc&y"
    assert without_secrets(text) == "https://***@mirror.example/t/***/x?token=***&y"


def test_a_project_that_begins_with_t_is_no_token():
    assert without_secrets("pypi/t/torch-scatter/a.tar.gz") == "pypi/t/torch-scatter/a.tar.gz"
