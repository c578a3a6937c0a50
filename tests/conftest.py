import os
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent


@pytest.fixture
def reserve_port():
    """Gives ports on loopback for a server to listen on.

    Each stays bound until the test ends, as the kernel may give a released port to another process.
    """
    with ExitStack() as stack:

        def reserve():
            held = stack.enter_context(socket.socket())
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            held.bind(("127.0.0.1", 0))
            return held.getsockname()[1]

        yield reserve


@pytest.fixture(scope="session")
def toolbox():
    """The prefix of a conda environment with the default SDK, CPU torch, its ROCm headers and pytest."""
    from rocm_env.conda.toolbox import toolbox

    return toolbox()


@pytest.fixture(scope="session")
def toolbox_environ(toolbox):
    """Variables under which the toolbox's programs come first, and its Python imports this checkout."""
    return {
        **os.environ,
        "PATH": f"{toolbox / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "CONDA_PREFIX": str(toolbox),
        "PYTHONPATH": str(REPOSITORY),
    }


@pytest.fixture(scope="session")
def default_sdk(toolbox):
    from rocm_env.sdk import find_sdk

    return find_sdk(environ={"CONDA_PREFIX": str(toolbox)})
