"""Hand-made conda packages, and the real programs and servers that channels are tested with."""

import functools
import http.server
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

import zstandard

REPOSITORY = Path(__file__).resolve().parent.parent
PIXI = os.environ.get("PIXI_EXE") or shutil.which("pixi")


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return zstandard.compress(buffer.getvalue())


def make_package(folder, name, version, build, depends=(), files=None, info=None, subdir="linux-64"):
    files, stem = files or {}, f"{name}-{version}-{build}"
    index = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir}
    paths = [{"_path": path, "path_type": "hardlink", "size_in_bytes": len(files[path])} for path in files]
    documents = {
        "index.json": {**index, "depends": list(depends)},
        "about.json": {},
        "paths.json": {"paths": paths, "paths_version": 1},
        **(info or {}),
    }
    package = folder / subdir / f"{stem}.conda"
    package.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        encoded = {f"info/{key}": json.dumps(value).encode() for key, value in documents.items()}
        archive.writestr(f"info-{stem}.tar.zst", _tar(encoded))
        archive.writestr(f"pkg-{stem}.tar.zst", _tar(files))
    return package


@functools.cache
def programs(environment):
    """The bin folder of another of this workspace's pixi environments."""
    manifest = REPOSITORY / "pixi.toml"
    subprocess.run([PIXI, "install", "-q", "--manifest-path", manifest, "-e", environment], check=True)
    return REPOSITORY / ".pixi/envs" / environment / "bin"


def run(*command, check=True, cwd=None, **variables):
    environment = {key: value for key, value in (os.environ | variables).items() if value is not None}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env={key: str(value) for key, value in environment.items()},
        stdin=subprocess.DEVNULL, capture_output=True, text=True,
    )  # fmt: skip
    assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def rocm_env(*arguments, **options):
    done = run(Path(sys.executable).with_name("rocm-env"), *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder, handler=Files):
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(handler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Client:
    """conda, micromamba or pixi, with one environment in `folder` and none of the machine's settings."""

    def __init__(self, kind, folder, channels, *, own_cache=True):
        self.kind, self.folder, self.channels = kind, folder, list(channels)
        self.prefix = folder / (".pixi/envs/default" if kind == "pixi" else "env")
        self.variables = {
            **dict.fromkeys(name for name in os.environ if name.startswith(("PIXI_", "CONDA_", "MAMBA_"))),
            "CONDA_NUMBER_CHANNEL_NOTICES": "0", "CONDA_NOTIFY_OUTDATED_CONDA": "false",
            "CONDA_REGISTER_ENVS": "false", "MAMBA_REGISTER_ENVS": "false", "ROCM_ENV_SYSTEM_ROOT": folder,
        }  # fmt: skip
        if own_cache:
            places = ("HOME", "CONDA_PKGS_DIRS", "MAMBA_ROOT_PREFIX", "PIXI_CACHE_DIR")
            self.variables |= {name: folder / name.lower() for name in places}
        (folder / "home").mkdir(parents=True, exist_ok=True)

    @property
    def _program(self):
        return programs("smithy" if self.kind == "conda" else "peers") / self.kind

    def _run(self, verb, *arguments):
        if self.kind == "pixi":
            return run(PIXI, verb, *arguments, cwd=self.folder, check=False, **self.variables)
        channels = ["--override-channels", *(f"--channel={channel}" for channel in self.channels)]
        return run(
            self._program, verb, "-y", "-p", self.prefix, *channels, *arguments, check=False, **self.variables
        )

    def attempt(self, *specs):
        if self.kind != "pixi":
            return self._run("install" if (self.prefix / "conda-meta").exists() else "create", *specs)
        manifest = self.folder / "pixi.toml"
        if not manifest.exists():
            workspace = f'[workspace]\nplatforms = ["linux-64"]\nchannels = {json.dumps(self.channels)}\n'
            manifest.write_text(workspace + '[system-requirements]\nlibc = "2.28"\n')
        return self._run("add", *specs)

    def install(self, *specs):
        done = self.attempt(*specs)
        assert done.returncode == 0, done.stdout + done.stderr
        return self.installed()

    def remove(self, name):
        command = (
            [PIXI, "remove"]
            if self.kind == "pixi"
            else [self._program, "remove", "--force", "-y", "-p", self.prefix]
        )
        run(*command, name, cwd=self.folder, **self.variables)

    def update_all(self):
        done = self._run("update", *([] if self.kind == "pixi" else ["--all"]))
        assert done.returncode == 0, done.stdout + done.stderr
        if self.kind == "pixi":
            self._run("install")
        return self.installed()

    def installed(self):
        """`VERSION-BUILD` by name."""
        names = (path.stem.rsplit("-", 2) for path in self.prefix.glob("conda-meta/*.json"))
        return {name: f"{version}-{build}" for name, version, build in names}
