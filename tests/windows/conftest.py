import pytest
from windows_binaries import Workshop


@pytest.fixture(scope="session")
def make(tmp_path_factory, default_sdk, toolbox):
    return Workshop(tmp_path_factory.mktemp("dlls"), default_sdk.clang, toolbox / "bin/lld-link")
