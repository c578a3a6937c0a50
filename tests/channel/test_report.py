import re
import shutil
from html.parser import HTMLParser

from channels import rocm_env, run

from rocm_env.audit.archives import members
from rocm_env.audit.bundles import read_bundles
from rocm_env.audit.elf import Elf
from rocm_env.channel.report.kernels import read_kernels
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
    assert "conda install -c 'https://***@example.org/a b' -c conda-forge alpha rocm-gfx1201" in page.texts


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
    row = texts[texts.index("double_each(int*)") :][:8]
    assert row[1:] == ["gfx942", str(expected[0]), str(expected[1]), "0", "0", "0", "yes"]


def test_a_folder_that_is_no_channel_is_explained(tmp_path):
    done = rocm_env("report", cwd=tmp_path, check=False)
    assert (done.returncode, "is not a channel" in done.stderr) == (2, True)
