import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from rocm_env.core.digests import file_sha256

PROJECTS = Path(__file__).parent.parent / "projects"


@dataclass
class Outcome:
    status: int
    stderr: str
    json: dict

    @property
    def cells(self):
        return self.json["cells"]

    @property
    def statuses(self):
        return [cell["status"] for cell in self.cells]


class Workspace:
    """An empty folder in which a user runs the real command."""

    def __init__(self, root):
        self.root, self.channel = root, root / "channel"

    def recipe(self, name="doubler"):
        return Path(shutil.copytree(PROJECTS / name, self.root / "recipes" / name))

    def start(self, *arguments, env=None):
        command = [Path(sys.executable).with_name("rocm-env"), "build", *arguments, "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.root, env={**os.environ, **(env or {})}, **pipes)

    def finish(self, process):
        stdout, stderr = process.communicate()
        assert "Traceback" not in stderr, stderr
        return Outcome(process.returncode, stderr, json.loads(stdout))

    def build(self, *arguments, env=None):
        return self.finish(self.start(*arguments, env=env))

    def contents(self):
        return {path: file_sha256(path) for path in self.channel.rglob("*") if path.is_file()}

    def indexed(self):
        """The file names in the index, each checked against its file."""
        names = []
        for index in self.channel.glob("*/repodata.json"):
            for name, entry in json.loads(index.read_text())["packages.conda"].items():
                assert file_sha256(index.with_name(name)) == entry["sha256"]
                names.append(name)
        return names


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    root = tmp_path / "my work"
    root.mkdir()
    monkeypatch.chdir(root)
    return Workspace(root)


@pytest.fixture
def closed_port(reserve_port):
    """An address on loopback that refuses connections."""
    return f"127.0.0.1:{reserve_port()}"
