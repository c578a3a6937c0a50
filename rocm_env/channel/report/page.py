"""Lays the page out."""

from __future__ import annotations

import base64
import hashlib
import itertools
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocm_env.channel.report.builds import Build
from rocm_env.channel.report.kernels import readable_name
from rocm_env.channel.report.markup import Markup, element, folded, table
from rocm_env.core.process import without_secrets

_OWN_START = re.compile(rb"<!doctype html>\s*<html.*script-src 'sha256-[^>]*><title>ROCm packages</title>")
_SIMULATOR_NOTE = (
    "A pass on the simulator ran the package's device IR on a CPU, at the target's wave size. "
    "Only “hardware” means an AMD GPU."
)


def _project(build: Build) -> tuple[str, str, str]:
    return build.package.name, build.package.entry["version"], build.line


def _column(build: Build) -> tuple[str, list[str]]:
    return build.target, [part.zfill(3) for part in build.python.split(".")]


def _badge(build: Build) -> Markup:
    tests = build.verdict
    if not build.record:
        kind, title, detail = "failed", "no record", ""
    elif tests is None or tests["status"] == "import only":
        kind, title, detail = "untested", "imported only" if tests else "untested", ""
    else:
        failed = tests["status"] == "failed"
        kind, title = ("failed", f"failed: {tests['runner']}") if failed else (tests["runner"],) * 2
        detail = f"{tests['passed']} passed · {tests['kernels_launched']}/{tests['kernels_total']} kernels"
    parts = element("strong", title), element("small", detail)
    return element("a", *parts, class_=f"badge {kind}", href=f"#{build.package.path.stem}")


def _matrix(builds: Sequence[Build]) -> Markup:
    columns = list(dict.fromkeys((build.target, build.python) for build in sorted(builds, key=_column)))
    rows = []
    for (name, version, line), group in itertools.groupby(builds, _project):
        own = list(group)
        cells = ([_badge(build) for build in own if (build.target, build.python) == each] for each in columns)
        title = element("div", element("strong", f"{name} {version}"), element("small", line))
        rows.append([title, *(element("div", *badges) if badges else "—" for badges in cells)])
    return table(["Project", *(f"{target} · Python {python}" for target, python in columns)], rows, "matrix")


def _install_lines(builds: Sequence[Build], address: str) -> Iterator[Markup]:
    name = builds[0].package.name
    for selector in dict.fromkeys(selector for build in builds for selector in build.selectors):
        line = shlex.join(["conda", "install", "-c", address, "-c", "conda-forge", name, selector])
        yield element(
            "div", element("code", line), element("button", "Copy", type="button"), class_="install"
        )


def _findings(builds: Sequence[Build]) -> Markup:
    keys = ("severity", "kind", "file", "line", "message", "remedy")
    found = {
        tuple(each.get(key) or "" for key in keys): None
        for b in builds
        for each in b.record.get("findings", [])
    }
    rows = [
        (severity, kind, f"{file}:{line}" if line else file, f"{message} {remedy}".strip())
        for severity, kind, file, line, message, remedy in sorted(found, key=lambda row: row[0] == "mended")
    ]
    counts = ", ".join(f"{count} {severity}" for severity, count in Counter(row[0] for row in rows).items())
    return folded(f"Findings: {counts or 'none'}", table(["Severity", "Kind", "Place", "What"], rows))


def _tests(build: Build) -> Iterator[Markup]:
    rows = [
        (
            tests["runner"], ", ".join(tests["devices"]), tests["status"], tests["passed"], tests["failed"],
            tests["skipped"], f"{tests['kernels_launched']} of {tests['kernels_total']}", result["time"],
        )
        for result in build.results
        for tests in [result["tests"]]
    ]  # fmt: skip
    headings = ["Runner", "Device", "Result", "Passed", "Failed", "Skipped", "Kernels launched", "When"]
    yield table(headings, rows) if rows else element("p", "Its tests have not run.")
    for result in build.results:
        if error := result.get("error"):
            yield element("pre", without_secrets(error["message"]))
        if reasons := result["tests"].get("skip_reasons"):
            yield folded(
                f"Skipped on the {result['tests']['runner']}", table(["Reason", "Tests"], reasons.items())
            )


def _kernels(build: Build, shown: dict[object, str]) -> Markup:
    launched = build.launched
    rows = tuple(
        (
            element("code", readable_name(each.symbol)), each.arch, each.vector_registers,
            each.scalar_registers, each.spills, each.lds_bytes, each.scratch_bytes,
            "yes" if (each.arch, each.symbol) in launched else "no",
        )
        for each in build.kernels
    )  # fmt: skip
    if rows and shown.setdefault(rows, build.package.path.stem) != build.package.path.stem:
        return element(
            "p", "Its kernels are those of ", element("a", shown[rows], href=f"#{shown[rows]}"), "."
        )
    headings = ["Kernel", "Arch", "VGPRs", "SGPRs", "Spills", "LDS bytes", "Scratch bytes", "Launched"]
    spilling = sum(each.spills > 0 for each in build.kernels)
    return folded(f"Kernels: {len(rows)}, of which {spilling} spill", table(headings, rows, "kernels"))


def _section(builds: Sequence[Build], address: str) -> Markup:
    name, version, line = _project(builds[0])
    parts = [element("h2", f"{name} {version} ", element("small", line)), *_install_lines(builds, address)]
    parts.append(_findings(builds))
    shown: dict[object, str] = {}
    for build in builds:
        audit = "passed" if build.record.get("audit", {}).get("passed") else "no record"
        parts += [
            element("h3", f"{build.target} · Python {build.python}", id=build.package.path.stem),
            element("p", element("code", build.package.path.name), f" · audit: {audit}"),
            *_tests(build),
            _kernels(build, shown),
        ]
    return element("section", *parts)


def is_own_page(path: Path) -> bool:
    """Whether a file may be replaced: it is empty, or begins as each page of rocm-env's has."""
    if not path.is_file():
        return False
    with path.open("rb") as page:
        start = page.read(1000)
    return not start or bool(_OWN_START.match(start))


def render_page(builds: Sequence[Build], address: str) -> str:
    """`address` is the channel's, as its users name it."""
    address = without_secrets(address)
    builds = sorted(builds, key=lambda build: (_project(build), _column(build)))
    style, script = (Path(__file__).with_name(name).read_text() for name in ("page.css", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = Markup(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    )
    body = [element("h1", "ROCm packages"), element("p", element("code", address))]
    if builds:
        body += [_matrix(builds), element("p", _SIMULATOR_NOTE, class_="note")]
        body += [_section(list(group), address) for _, group in itertools.groupby(builds, _project)]
    else:
        body.append(element("p", "This channel holds no extension yet."))
    page = element(
        "html",
        element("head", head, element("title", "ROCm packages"), element("style", Markup(style))),
        element("body", *body, element("script", Markup(script))),
        lang="en",
    )
    return f"<!doctype html>\n{page}\n"
