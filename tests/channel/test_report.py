import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser

from channels import rocm_env, run

from rocm_env.audit.archives import members
from rocm_env.audit.bundles import read_bundles
from rocm_env.audit.elf import Elf
from rocm_env.channel.local import apply_test_record
from rocm_env.channel.report.builds import read_builds
from rocm_env.channel.report.kernels import Kernel, read_kernels
from rocm_env.channel.report.page import render_page
from rocm_env.conda.build_record import read_build_record, write_build_record
from rocm_env.gputest.record import add_result, record_path

HOSTILE = "</td><script>alert(1)</script><img src=x> & {{ 1 }}"


class Page(HTMLParser):
    def __init__(self, channel, *options):
        super().__init__()
        self.tags, self.texts = [], []
        rocm_env("report", "--channel", channel, *options)
        self.feed((channel / "index.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def badges(self):
        return sorted(each["class"].split()[1] for _, each in self.tags if "badge" in each.get("class", ""))


def test_it_says_how_each_was_tested_and_keeps_text_as_text(sample_channel, tmp_path, hardware_pass):
    channel = shutil.copytree(sample_channel, tmp_path / "channel")
    alpha, beta = sorted(channel.glob("linux-64/*gfx942*.conda"))
    add_result(alpha, hardware_pass)
    failure = hardware_pass["tests"] | {"status": "failed", "skip_reasons": {HOSTILE: 1}}
    add_result(beta, {"tests": failure, "error": {"message": HOSTILE}})
    record_path(next(channel.glob("linux-64/beta-2.0-rocm*.conda"))).unlink()
    finding = {"severity": "look", "kind": "WAVE", "file": HOSTILE, "line": 0, "message": HOSTILE}
    write_build_record(alpha, read_build_record(alpha) | {"findings": [finding]})

    page = Page(channel, "--url", "https://me:secret@example.org/a b")
    assert page.badges == ["failed", "hardware", "simulator", "simulator", "untested"]
    assert page.texts.count(HOSTILE) == 4
    assert [tag for tag, _ in page.tags if tag in ("script", "img", "link")] == ["script"]
    assert all("src" not in each and each.get("href", "#")[0] == "#" for _, each in page.tags)
    assert (
        "conda install -c 'https://***@example.org/a b' -c conda-forge alpha==1.0 rocm-gfx1201" in page.texts
    )


def test_it_shows_each_kind_of_evidence_and_a_withdrawn_failure(sample_channel, tmp_path, hardware_pass):
    channel = shutil.copytree(sample_channel, tmp_path / "channel")
    alpha, beta = sorted(channel.glob("linux-64/*gfx942*.conda"))
    partly = {
        "runner": "simulator",
        "status": "partly tested",
        "skipped": 1,
        "skip_reasons": {"\x1b[31mred\x1b[0m": 1},
        "evidence": ["replay", "command"],
        "recorded_on": {"device": "NVIDIA H200"},
        "agreement": {"with": "gfx1100", "calls": 9, "not_compared": []},
        "stand_ins": ["hipSPARSE"],
        "compiler": {"code_generator": "sdk", "failed_canaries": []},
        "ptx": {"matrix_instructions": "software"},
    }
    add_result(alpha, {"tests": hardware_pass["tests"] | partly})
    add_result(beta, {"tests": hardware_pass["tests"] | {"status": "failed", "failed": 2}})
    apply_test_record(beta)
    texts = Page(channel).texts
    assert {
        "partly tested: simulator",
        "3 passed · 1 skipped · 1/2 kernels",
        "replay of NVIDIA H200 · test command · agrees with gfx1100",
        "a stand-in on the CPU did the work of hipSPARSE",
        "the build's code generator: sdk",
        "inline PTX's matrix instructions: software",
        "red",
        "2 failed · 3 passed · 1/2 kernels",
    } <= set(texts)
    assert not [text for text in texts if "beta==1.0 rocm-gfx942" in text]


def test_the_page_of_300_large_packages_is_under_5_mb(sample_channel):
    model, text = read_builds(sample_channel)[0], "<word> " * 20
    findings = [{"severity": "look", "file": f"{n}.cu", "message": text} for n in range(50)]
    tests = model.results[0]["tests"] | {"skip_reasons": {f"{text}{n}": 1 for n in range(30)}}
    builds = [
        replace(
            model,
            package=replace(model.package, entry=model.package.entry | {"name": f"package-{number}"}),
            record=model.record | {"findings": findings},
            results=[model.results[0] | {"tests": tests}],
            kernels=[Kernel(f"{text}{n}", "gfx942", number, 0, 0, 0, 0) for n in range(100)],
        )
        for number in range(300)
    ]
    assert len(render_page(builds, "https://example.org/rocm").encode()) < 5_000_000


def test_the_kernels_figures_are_the_compilers(doubler, toolbox, tmp_path):
    library = next(copy.read_bytes() for name, copy in members(doubler.package) if name.endswith(".so"))
    (section,) = Elf(library).named(".hip_fatbin")
    (tmp_path / "code").write_bytes(next(read_bundles(Elf(library).content(section)))[0].code)
    notes = run(toolbox / "bin/llvm-readelf", "--notes", tmp_path / "code").stdout
    keys = ("vgpr_count", "sgpr_count", "group_segment_fixed_size")
    expected = [int(re.search(rf"\.{key}: +(\d+)", notes)[1]) for key in keys]
    (kernel,) = read_kernels(doubler.package)
    assert [kernel.vector_registers, kernel.scalar_registers, kernel.lds_bytes] == expected

    texts = Page(doubler.channel).texts
    row = texts[texts.index("double_each(int*)") :][:9]
    assert row[1:] == ["gfx942", str(expected[0]), str(expected[1]), "0", "0", "0", "8 of 8", "yes"]


def test_a_folder_that_is_no_channel_is_explained(tmp_path):
    done = rocm_env("report", cwd=tmp_path, check=False)
    assert (done.returncode, "is not a channel" in done.stderr) == (2, True)
