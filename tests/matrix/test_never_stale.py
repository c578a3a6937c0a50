"""Random edits, builds, tests, publishing and damage, with a solver's choice checked after each step."""

import asyncio
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from channels import make_package, rocm_env
from commands import replace_in
from rattler import Gateway, GenericVirtualPackage, PackageName, Version, solve
from rattler.exceptions import SolverError

from rocm_env.audit.archives import members
from rocm_env.channel.local import Channel
from rocm_env.core.digests import file_sha256

PATCH = "--- a/doubler/patched.py\n+++ b/doubler/patched.py\n@@ -1 +1 @@\n-X = 0\n+X = {}\n"
VERSIONS = ("1.0", "1.1")


@dataclass(frozen=True)
class Inputs:
    """Each of these reaches the build by another way, and can be read back from the package."""

    version: str = "1.0"  # a variable that the recipe renders
    note: str = "a"  # a variable that the project's script reads
    patched: str = "1"  # a patch outside the recipe
    module: str = "1"  # a subpackage that is named `channel`
    factor: str = "2"  # the kernel, which is wrong with any other

    @classmethod
    def of(cls, package):
        files = {Path(name).name: copy.read_bytes() for name, copy in members(package)}
        return cls(
            version=package.name.split("-")[1],
            note=files["note.txt"].decode(),
            patched=files["patched.py"].decode().split()[-1],
            module=files["part.py"].decode().split()[-1],
            factor=re.search(rb"factor=(\d)", files["kernels.so"])[1].decode(),
        )


CHOICES = {"version": VERSIONS, "note": "ab", "patched": "12", "module": "12", "factor": "2223"}


class World:
    """`served` and `published` say what a solver must get of each version: a build's inputs, or nothing."""

    def __init__(self, workspace, seed):
        self.root, self.channel, self.site = workspace.root, workspace.channel, workspace.root / "site"
        self.random, self.recipe = random.Random(seed), workspace.recipe()
        self.history, self.served, self.published = [Inputs()], {}, {}
        self.untested, self.damaged = set(), set()  # versions in the channel; folders
        self.lost = set()  # versions whose package or record is gone
        recipe, project = self.recipe / "recipe.yaml", self.recipe / "project"
        replace_in(recipe, '"1.0"', '${{ env.get("MY_VERSION") }}')
        replace_in(recipe, "    target_", "    patches: [../a.patch]\n    target_")
        replace_in(
            recipe, "build project\n", "build project\n    env: {NOTE: '${{ env.get(\"MY_NOTE\") }}'}\n"
        )
        replace_in(project / "setup.py", '["doubler"]', '["doubler", "doubler.channel"]')
        (project / "doubler/patched.py").write_text("X = 0\n")
        (project / "doubler/channel").mkdir()
        self.kernel = (project / "kernels.cu").read_text()
        stand_ins = [("python", "3.12.0", "0_cpython"), ("python_abi", "3.12", "0_cp312")]
        stand_ins += [(name, "15", "0") for name in ("libgcc", "libstdcxx")]
        Channel(self.root / "forge").add(make_package(self.root / "new", *each) for each in stand_ins)
        self.write()

    @property
    def inputs(self):
        return self.history[-1]

    def write(self):
        inputs, project = self.inputs, self.recipe / "project"
        (self.recipe.parent / "a.patch").write_text(PATCH.format(inputs.patched))
        (project / "doubler/channel/part.py").write_text(f"X = {inputs.module}\n")
        mark = f'extern "C" const char* mark() {{ return "factor={inputs.factor}"; }}\n'
        (project / "kernels.cu").write_text(self.kernel.replace("*= 2", f"*= {inputs.factor}") + mark)

    def run(self, *arguments):
        variables = {"MY_VERSION": self.inputs.version, "MY_NOTE": self.inputs.note}
        return rocm_env(*arguments, cwd=self.root, check=False, **variables)

    def edit(self):
        key = self.random.choice(list(CHOICES))
        others = [value for value in CHOICES[key] if value != getattr(self.inputs, key)]
        self.history.append(replace(self.inputs, **{key: self.random.choice(others)}))
        self.write()

    def revert(self):
        self.history.append(self.random.choice(self.history[-4:]))
        self.write()

    def spoil_kernel(self):
        self.history.append(replace(self.inputs, factor="3"))
        self.write()

    def _build(self, runner):
        inputs, version = self.inputs, self.inputs.version
        is_there = self.served.get(version) == inputs and version not in self.lost
        done = self.run("build", "doubler", "--gfx", "gfx942", "--runner", runner)
        if done.returncode:
            assert (done.returncode, inputs.factor) == (6, "3"), done.stderr
            if is_there:
                self.served[version] = None
            return
        assert inputs.factor == "2" or runner == "none", done.stderr
        if is_there and (runner == "none" or version not in self.untested):
            assert ": cached" in done.stderr, done.stderr
        if runner != "none":
            self.untested.discard(version)
        elif not is_there:
            self.untested.add(version)
        self.served[version] = inputs
        self.lost.discard(version)
        self.damaged.discard(self.channel)

    def build(self):
        self._build("simulator")

    def build_untested(self):
        self._build("none")

    def test(self):
        if self.channel in self.damaged or self.lost or not any(self.served.values()):
            return
        version = self.random.choice([version for version, inputs in self.served.items() if inputs])
        done = self.run("test", self.chosen(self.channel, version), "--runner", "simulator")
        assert done.returncode == (0 if self.served[version].factor == "2" else 6), done.stderr
        self.untested.discard(version)
        if done.returncode:
            self.served[version] = None

    def publish(self):
        files = {path: file_sha256(path) for path in self.site.rglob("*.conda")}
        done = self.run("publish", "site", "--allow-untested")
        if done.returncode:
            assert self.channel in self.damaged or self.lost or not self.served, done.stderr
            return
        assert all(file_sha256(path) == sha256 for path, sha256 in files.items())
        for version, inputs in self.served.items():
            if version not in self.lost:
                self.published[version] = inputs
        self.damaged.discard(self.site)

    def damage(self):
        root = self.random.choice([self.channel, self.channel, self.site])
        pattern = self.random.choice(["*/repodata.json", "noarch/rocm-gfx*.conda"])
        if root == self.channel and self.random.random() < 0.3:
            pattern = "linux-64/doubler-*-rocm*.conda" + self.random.choice(["", ".build.json"])
        if not (files := sorted(root.glob(pattern))):
            return
        file = self.random.choice(files)
        if root == self.channel and self.random.random() < 0.5:
            file.write_bytes(file.read_bytes()[:50])
        else:
            file.unlink()
        self.damaged.add(root)
        if file.name.startswith("doubler"):
            self.lost.add(file.name.split("-")[1])

    def chosen(self, root, version):
        """The real build that a solver takes, if it takes one."""
        glibc = GenericVirtualPackage(PackageName("__glibc"), Version("2.39"), "0")
        sources, specs = (
            [root.as_uri(), (self.root / "forge").as_uri()],
            [f"doubler =={version}", "rocm-gfx942"],
        )
        try:
            records = asyncio.run(solve(sources, specs, Gateway(), virtual_packages=[glibc]))
        except SolverError:
            return None
        (record,) = [each for each in records if each.name.normalized == "doubler"]
        assert all(
            file_sha256(root / each.subdir / each.file_name) == each.sha256.hex()
            for each in records
            if each.url.startswith(root.as_uri())
        )
        return root / "linux-64" / record.file_name

    def check(self):
        for root, expected in ((self.channel, self.served), (self.site, self.published)):
            for version, inputs in expected.items() if root not in self.damaged else ():
                if root == self.channel and version in self.lost:
                    continue
                package = self.chosen(root, version)
                found = package and Inputs.of(package)
                # Where the channel's build has failed, an earlier one that was published may stay.
                is_earlier = root == self.site and not inputs and found and found != self.failed(version)
                assert found == inputs or is_earlier, root

    def failed(self, version):
        return next(map(Inputs.of, self.channel.glob(f"linux-64/doubler-{version}-rocm*.conda")), None)

    def take(self, steps):
        for number, step in enumerate(steps):
            print(number, step, self.inputs)  # noqa: T201
            getattr(self, step)()
            self.check()

    def random_steps(self, count):
        weights = {
            "edit": 5,
            "revert": 3,
            "build": 3,
            "build_untested": 3,
            "test": 1,
            "publish": 4,
            "damage": 2,
        }
        return self.random.choices(list(weights), list(weights.values()), k=count)


def test_a_few_steps(workspace):
    world = World(workspace, seed=3)
    world.take(["spoil_kernel", "build_untested", "publish", "test", "publish"])
    assert world.chosen(world.channel, "1.0") is world.chosen(world.site, "1.0") is None
    world.take(["edit", "build_untested", "damage", "publish", "build_untested", "publish"])


@pytest.mark.slow
def test_two_hundred_steps_end_with_what_a_cold_build_gives(workspace):
    world = World(workspace, seed=1)
    world.take(world.random_steps(200))
    world.history.append(replace(world.inputs, factor="2"))
    world.write()
    world.take(["build"])
    cold = world.run("build", "doubler", "--gfx", "gfx942", "--runner", "none", "--channel", "cold")
    assert cold.returncode == 0, cold.stderr
    warm, fresh = (world.chosen(world.root / name, world.inputs.version) for name in ("channel", "cold"))
    assert (warm.name, Inputs.of(warm)) == (fresh.name, Inputs.of(fresh))
