"""`pytest --gfx A,B`: builds the project for each target, and runs the tests there in a process of their own.

Every pytest in the environment loads this, so the rest is imported only when --gfx is given.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from rocm_env.develop.built_project import CHILD_VARIABLE, prefer_built_modules

if TYPE_CHECKING:
    from rocm_env.gputest.journal import Outcome

_SELECTING_OPTIONS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "file_or_dir")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rocm-env", "GPU targets").addoption
    add("--gfx", metavar="A,B", help="run the tests on each of these targets; native is this machine's GPU")
    add(
        "--gfx-runner",
        default="auto",
        choices=["auto", "hardware", "emulator", "simulator"],
        help="what runs kernels (default: the first that can)",
    )
    add(
        "--gfx-no-build",
        action="store_true",
        help="do not build the project: its tests compile their kernels",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> None:
    if built := os.environ.get(CHILD_VARIABLE):
        prefer_built_modules(built)
    elif early_config.known_args_namespace.gfx is not None:
        # A conftest.py may import the extension, which is not built yet. It and its options are for later.
        early_config.known_args_namespace.noconftest = True
        unknown = parser.parse_known_and_unknown_args(args)[1]
        args[:] = ["--noconftest", *(word for word in args if word not in unknown)]


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("gfx") is not None and not os.environ.get(CHILD_VARIABLE):
        config.pluginmanager.register(_Targets())


def _report(outcome: Outcome, target: str) -> pytest.TestReport:
    name, file = f"{outcome.test}[{target}]", outcome.test.partition("::")[0]
    explanations: dict[str, str | tuple[str, int, str]] = {
        "failed": outcome.details or outcome.message,
        "skipped": (file, 0, outcome.message),
    }
    return pytest.TestReport(
        nodeid=name,
        location=(file, None, name),
        keywords={},
        outcome=outcome.result,  # type: ignore[arg-type]
        longrepr=explanations.get(outcome.result),
        when="call",
        duration=outcome.seconds,
    )


class _Targets:
    """Takes the place of collecting and running, and reports the other processes' outcomes as its own."""

    def __init__(self) -> None:
        self._summaries: list[str] = []

    def pytest_collection(self) -> bool:
        return True

    def _reports(self, config: pytest.Config) -> Iterator[pytest.TestReport]:
        from rocm_env.core.errors import RocmEnvError
        from rocm_env.develop.target_tests import Request, run_on_targets

        request = Request(
            gfx=config.getoption("gfx"),
            runner=config.getoption("gfx_runner"),
            arguments=config.invocation_params.args,
            folder=config.invocation_params.dir,
            project=None if config.getoption("gfx_no_build") else config.rootpath,
            is_whole=not any(config.getoption(name, None) for name in _SELECTING_OPTIONS),
        )
        try:
            for result in run_on_targets(request):
                self._summaries += [*map(str, result.findings), result.summary]
                yield from (_report(outcome, result.name) for outcome in result.outcomes)
        except RocmEnvError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        hook = session.config.hook
        reports = list(self._reports(session.config))
        session.testscollected = len(reports)
        for report in reports:
            hook.pytest_runtest_logstart(nodeid=report.nodeid, location=report.location)
            hook.pytest_runtest_logreport(report=report)
            closing = pytest.TestReport(report.nodeid, report.location, {}, "passed", None, "teardown")
            hook.pytest_runtest_logreport(report=closing)
            hook.pytest_runtest_logfinish(nodeid=report.nodeid, location=report.location)
        return True

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("GPU targets")
        for summary in dict.fromkeys(self._summaries):
            terminalreporter.line(summary)
