"""Builds that start together share rattler's package cache."""

import time
from concurrent.futures import ThreadPoolExecutor

from channels import Files, serving

from rocm_env.conda.index import link_channel, read_index, write_index
from rocm_env.conda.rattler_build import Launcher


def build(folder, script, channel, host=()):
    folder.mkdir()
    recipe = f"package: {{name: {folder.name}, version: '1'}}\nbuild: {{script: '{script}'}}\n"
    (folder / "recipe.yaml").write_text(f"{recipe}requirements: {{host: {list(host)}}}\n")
    log = folder / "log"
    packages = Launcher().build(folder, {}, channels=[channel], folder=folder / "output", log=log)
    assert packages, log.read_text()
    return packages


def test_builds_that_start_together_fetch_a_package_once_and_then_overlap(tmp_path, monkeypatch):
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "rattler"))
    channel, fetched = tmp_path / "channel", []
    link_channel(tmp_path / "empty", [])
    link_channel(channel, build(tmp_path / "needed", "touch $PREFIX/file", tmp_path / "empty"))

    class Slow(Files):
        def do_GET(self):
            fetched.append(self.path)
            time.sleep(1)
            super().do_GET()

    def meet(own, other):
        wait = f"until test -e {other}.up; do sleep 0.1; done"
        script = f'cd "{tmp_path}" && touch {own}.up && timeout 120 sh -c "{wait}"'
        return build(tmp_path / own, script, channel, ["needed"])

    with serving(channel, Slow) as url, ThreadPoolExecutor() as pool:
        write_index(channel / "linux-64", read_index(channel / "linux-64"), f"{url}/linux-64/")
        list(pool.map(meet, ("one", "two"), ("two", "one")))
    assert sum(path.endswith(".conda") for path in fetched) == 1
