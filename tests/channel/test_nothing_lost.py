"""Publishing and reporting keep what others wrote, and leave no wrong build for a solver to take."""

import json
import shutil
import subprocess

import pytest
from channels import Client, make_package, rocm_env
from commands import EXECUTABLE

from rocm_env.channel.local import Channel, apply_test_record
from rocm_env.conda import build_record
from rocm_env.conda.build_record import build_record_path, read_build_record, write_build_record
from rocm_env.conda.index import entry_of, read_index
from rocm_env.gputest.record import add_result, record_path


@pytest.fixture
def channel(sample_channel, tmp_path):
    return shutil.copytree(sample_channel, tmp_path / "channel")


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def alpha(root):
    (name,) = [
        name for name in read_index(root / "linux-64") if name.startswith("alpha") and "gfx942" in name
    ]
    return root / "linux-64" / name


def publish(channel, site):
    result = json.loads(rocm_env("publish", site, "--channel", channel, "--json").stdout)
    return {package["file"].rpartition("/")[2]: package["status"] for package in result["packages"]}


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_after_a_revert_the_site_serves_the_earlier_build(channel, site, forge, tmp_path, hardware_pass):
    first = alpha(shutil.copytree(channel, tmp_path / "before"))
    build = first.stem.split("-")[2].rpartition("_h")[0] + "_h1234567_0"
    second = make_package(tmp_path / "new", "alpha", "1.0", build, entry_of(first)["depends"])
    write_build_record(second, read_build_record(first))
    add_result(second, hardware_pass)
    for package in (first, second, first):
        Channel(channel).add([package])
        publish(channel, site)
        assert alpha(site).name == package.name
    assert [(site / "linux-64" / each.name).read_bytes() for each in (first, second)] == [
        first.read_bytes(),
        second.read_bytes(),
    ]
    user = Client("micromamba", tmp_path / "user", [site.as_uri(), forge.as_uri()])
    assert f"alpha-{user.install('alpha', 'rocm-gfx942')['alpha']}" == first.stem


def test_a_failure_is_passed_on_and_so_is_a_later_pass(channel, site, hardware_pass):
    package = alpha(channel)
    publish(channel, site)
    for status, outcome in (("failed", "withdrawn"), ("passed", "present")):
        add_result(package, {"tests": hardware_pass["tests"] | {"status": status}})
        apply_test_record(package)
        assert publish(channel, site)[package.name] == outcome
        for root in (channel, site):
            assert (package.name in read_index(root / "linux-64")) == (status == "passed")
            assert (root / "linux-64" / package.name).exists()


def test_a_foreign_index_keeps_its_keys_and_its_withdrawals(channel, site):
    old, new = (make_package(site, "other", version, "0") for version in ("0.9", "1.0"))
    theirs = {"removed": [old.name], "signatures": {new.name: "signed"}}
    patched = {new.name: entry_of(new) | {"depends": ["python <3.13"]}}
    (site / "linux-64/repodata.json").write_text(json.dumps({"packages.conda": patched, **theirs}))
    (site / "linux-64/cut-1.0-0.conda").write_bytes(new.read_bytes()[:100])
    publish(channel, site)
    index = json.loads((site / "linux-64/repodata.json").read_text())
    assert {key: index[key] for key in theirs} == theirs
    assert {
        name: each
        for name, each in index["packages.conda"].items()
        if "rocm" not in name and "no_target" not in name
    } == patched
    assert alpha(site)


def test_a_truncated_copy_at_the_destination_is_restored(channel, site):
    publish(channel, site)
    alpha(site).write_bytes(alpha(site).read_bytes()[:100])
    assert publish(channel, site)[alpha(channel).name] == "restored"
    assert alpha(site).read_bytes() == alpha(channel).read_bytes()


def test_a_foreign_package_in_the_channel_is_passed_over(channel, site, tmp_path):
    Channel(channel).add([make_package(tmp_path / "new", "other", "1.0", "0")])
    assert publish(channel, site)["other-1.0-0.conda"] == "skipped"
    assert alpha(site) and not list(site.rglob("other-*"))


def test_a_read_only_channel_can_be_published(channel, site):
    read_only = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', channel]
    if subprocess.run([*read_only, "true"]).returncode:
        pytest.skip("this user may not mount a folder")
    subprocess.run([*read_only, EXECUTABLE, "publish", site, "--channel", channel], check=True)
    assert alpha(site)


def index_entry(channel, package):
    return lambda change: edit_json(
        channel / "linux-64/repodata.json", lambda index: change(index["packages.conda"][package.name])
    )


def built(channel, package):
    return lambda change: edit_json(build_record_path(package), change)


def latest_tests(channel, package):
    return lambda change: edit_json(
        record_path(package), lambda record: change(record["results"][-1]["tests"])
    )


@pytest.mark.parametrize(
    ("document", "change", "words"),
    [
        (index_entry, lambda entry: entry.pop("sha256"), "is damaged"),
        (built, lambda record: record.pop("findings"), "no sound build record"),
        (built, lambda record: record.update(format=2), "Use a newer rocm-env"),
        (latest_tests, lambda tests: tests.pop("runner"), "is damaged"),
        (latest_tests, lambda tests: tests.update(runner="gpu"), "is damaged"),
        (latest_tests, lambda tests: tests.update(passed="all"), "is damaged"),
    ],
)
def test_a_record_of_the_wrong_shape_is_a_clear_error(channel, site, document, change, words):
    document(channel, alpha(channel))(change)
    done = rocm_env("publish", site, "--channel", channel, check=False)
    assert done.returncode in (2, 5) and words in done.stderr and not site.exists()
    rocm_env("report", "--channel", channel, check=False)  # which shows no traceback either


def test_the_report_replaces_only_its_own_page(channel):
    for _ in range(2):
        rocm_env("report", "--channel", channel)
    (channel / "index.html").write_text("<!doctype html>\n<title>ROCm packages</title>Welcome")
    done = rocm_env("report", "--channel", channel, check=False)
    assert (done.returncode, "--output" in done.stderr) == (2, True)
    rocm_env("report", "--channel", channel, "--output", channel / "report.html")
    assert (channel / "index.html").read_text().endswith("Welcome")


def test_planning_hashes_only_the_package_that_a_cell_asks_for(tmp_path, monkeypatch):
    packages = [make_package(tmp_path / "new", "many", f"1.{number}", "0") for number in range(30)]
    for package in packages:
        write_build_record(package, {"inputs": package.name})
    Channel(tmp_path / "channel").add(packages)
    hashed, real = [], build_record.settled_sha256
    monkeypatch.setattr(build_record, "settled_sha256", lambda path: hashed.append(path.name) or real(path))
    assert Channel(tmp_path / "channel").find("many", packages[7].name).name == packages[7].name
    assert hashed == [packages[7].name]
