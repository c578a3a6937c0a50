import json
import shutil
import subprocess
import time
import urllib.request

import pytest
from channels import Client, make_package, programs, rocm_env

from rocm_env.channel.contents import listed_packages
from rocm_env.channel.local import Channel
from rocm_env.channel.publish.publisher import parse_destination, publish
from rocm_env.conda.build_record import write_build_record
from rocm_env.conda.index import read_index
from rocm_env.conda.programs import executable
from rocm_env.core.digests import file_sha256
from rocm_env.gputest.record import add_result, read_results, record_path


@pytest.fixture
def channel(sample_channel, tmp_path):
    return shutil.copytree(sample_channel, tmp_path / "channel")


def alpha(root):
    return next(root.glob("linux-64/alpha-*gfx942*.conda"))


def statuses(channel, *arguments, **variables):
    result = json.loads(rocm_env("publish", *arguments, "--channel", channel, "--json", **variables).stdout)
    return {package["file"]: package["status"] for package in result["packages"]}


def indexed(root):
    entries = {
        path.with_name(n): e
        for path in root.rglob("repodata.json")
        for n, e in read_index(path.parent).items()
    }
    assert all(file_sha256(path) == entry["sha256"] for path, entry in entries.items())
    return {str(path.relative_to(root)) for path in entries}


def test_a_folder_gets_everything_once_and_later_results_too(channel, tmp_path, hardware_pass):
    site = tmp_path / "site"
    assert set(statuses(channel, site, "--dry-run").values()) == {"planned"}
    assert not site.exists()
    assert statuses(channel, site) == dict.fromkeys(indexed(channel), "uploaded")
    assert indexed(site) == indexed(channel)
    add_result(alpha(site), hardware_pass)
    add_result(alpha(channel), {**hardware_pass, "machine": "another"})
    assert set(statuses(channel, site).values()) == {"present"}
    assert [result["tests"]["runner"] for result in read_results(alpha(site))] == [
        "simulator",
        *["hardware"] * 2,
    ]


def test_a_published_file_is_never_replaced(channel, tmp_path, hardware_pass):
    site, old = tmp_path / "site", alpha(channel)
    statuses(channel, site)
    before = {path: path.read_bytes() for path in site.glob("linux-64/*")}
    rebuilt = make_package(tmp_path / "new", *old.stem.split("-"), ["rocm-env-target"], {"new": b"1"})
    write_build_record(rebuilt, {"audit": {"passed": True}})
    add_result(rebuilt, hardware_pass)
    Channel(channel).add([rebuilt])
    assert statuses(channel, site)[f"linux-64/{old.name}"] == "kept"
    assert {path: path.read_bytes() for path in site.glob("linux-64/*")} == before


def test_an_interrupted_run_leaves_a_true_index_and_can_be_finished(channel, tmp_path):
    site = tmp_path / "site"
    for count in range(1, len(indexed(channel)), 3):
        steps = publish(channel, parse_destination(str(site), None, executable()))
        for _ in range(count):
            next(steps)
        with pytest.raises(KeyboardInterrupt):
            steps.throw(KeyboardInterrupt)
        assert indexed(site) < indexed(channel)
    statuses(channel, site)
    assert indexed(site) == indexed(channel)


@pytest.mark.parametrize(
    ("spoil", "options", "status", "words"),
    [
        (lambda path: path.write_bytes(path.read_bytes() + b"x"), [], 5, "has changed"),
        (lambda path: write_build_record(path, {"audit": {"passed": False}}), [], 5, "not passed the audit"),
        (lambda path: record_path(path).unlink(), [], 6, "is untested"),
        (lambda path: None, ["--require", "hardware"], 6, "must be tested on hardware"),
    ],
)
def test_nothing_is_sent_unless_all_records_are_good(channel, tmp_path, spoil, options, status, words):
    spoil(alpha(channel))
    done = rocm_env("publish", tmp_path / "site", "--channel", channel, *options, check=False)
    assert (done.returncode, words in done.stderr) == (status, True)
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("to", "words"), [("ftp:x", "Name a folder"), ("quetz:x", "--url"), ("channel", "itself")]
)
def test_a_bad_destination_is_explained(channel, to, words):
    done = rocm_env("publish", to, cwd=channel.parent, check=False)
    assert (done.returncode, words in done.stderr) == (2, True)


@pytest.fixture
def s3(tmp_path, reserve_port):
    """A real S3 server, with the bucket `conda`, which anyone may read."""
    parts = ["master", "volume", "filer", "s3"]
    ports = [reserve_port() for _ in range(2 * len(parts))]
    keys = {"accessKey": "key", "secretKey": "secret"}
    users = [
        {"name": "me", "credentials": [keys], "actions": ["Admin"]},
        {"name": "anonymous", "actions": ["Read"]},
    ]
    (tmp_path / "users.json").write_text(json.dumps({"identities": users}))
    command = [programs("peers") / "weed", "server", "-s3", f"-dir={tmp_path}", "-s3.config=users.json"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"]
    command += ["-master.volumeSizeLimitMB=16", "-master.raftHashicorp", "-volume.preStopSeconds=0"]
    for part, port, grpc in zip(parts, ports[::2], ports[1::2], strict=True):
        command += [f"-{part}.port={port}", f"-{part}.port.grpc={grpc}"]
    endpoint = f"http://127.0.0.1:{ports[-2]}"
    with (
        (tmp_path / "weed.log").open("w") as log,
        subprocess.Popen(command, cwd=tmp_path, stderr=log) as server,
    ):
        try:
            _make_bucket(endpoint, server, tmp_path / "weed.log")
            yield endpoint
        finally:
            server.kill()


def _make_bucket(endpoint, server, log):
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    client = boto3.Session("key", "secret", region_name="us-east-1").client("s3", endpoint_url=endpoint)
    deadline = time.monotonic() + 180
    while True:
        try:
            return client.create_bucket(Bucket="conda")
        except (BotoCoreError, ClientError):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.3)


def test_s3(channel, s3, forge, tmp_path, monkeypatch):
    variables = {
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    steps = publish(channel, parse_destination("s3://conda/rocm", s3, executable()))
    first = next(steps).file
    steps.close()
    after = statuses(channel, "s3://conda/rocm", "--url", s3)
    assert after == dict.fromkeys(indexed(channel), "uploaded") | {first: "present"}
    assert set(statuses(channel, "s3://conda/rocm", "--url", s3).values()) == {"present"}

    place = next(each.place for each in listed_packages(channel) if each.path == alpha(channel))
    with urllib.request.urlopen(f"{s3}/conda/rocm/{place}.tests.json") as response:
        assert json.load(response)["results"] == read_results(alpha(channel))
    channels = [f"{s3}/conda/rocm/label/pip-torch", f"{s3}/conda/rocm", forge.as_uri()]
    installed = Client("micromamba", tmp_path / "user", channels).install(
        "alpha", "rocm-gfx942", "needs-torch"
    )
    assert "_gfx942_" in installed["alpha"]

    done = rocm_env("publish", "s3://absent/x", "--url", s3, "--channel", channel, check=False)
    assert (done.returncode, "NoSuchBucket" in done.stderr) == (2, True)
