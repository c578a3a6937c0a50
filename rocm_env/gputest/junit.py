"""A test record as JUnit XML, with one suite for each run."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rocm_env.gputest.verdict import remarks

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ELEMENTS = {"failed": "failure", "skipped": "skipped"}


def _add_suite(
    root: Element, name: str, outcomes: Sequence[Mapping[str, Any]], facts: Mapping[str, str]
) -> None:
    results = [outcome["result"] for outcome in outcomes]
    suite = SubElement(
        root,
        "testsuite",
        name=name,
        tests=str(len(results)),
        failures=str(results.count("failed")),
        errors="0",
        skipped=str(results.count("skipped")),
        time=f"{sum(each.get('seconds', 0) for each in outcomes):.3f}",
    )
    properties = SubElement(suite, "properties")
    for key, value in facts.items():
        SubElement(properties, "property", name=key, value=value)
    for outcome in outcomes:
        file, _, test = outcome["test"].partition("::")
        case = SubElement(
            suite, "testcase", classname=file, name=test or file, time=str(outcome.get("seconds", 0))
        )
        if tag := _ELEMENTS.get(outcome["result"]):
            SubElement(case, tag, message=outcome.get("message", "")).text = outcome.get("details")


def junit_xml(package: str, results: Sequence[Mapping[str, Any]]) -> str:
    root = Element("testsuites", name=package)
    for result in results:
        tests = result["tests"]
        facts = {"runner": tests["runner"], "time": result["time"], **result.get("versions", {})}
        for run in result.get("runs", []):
            own = {"device": run["device"], **run["versions"]}
            _add_suite(root, f"{run['gfx']} on {tests['runner']}", run["outcomes"], facts | own)
        # Without this, a suite that launched no kernel, or that never ran, would look green.
        if tests["status"] != "passed" and not tests.get("failed"):
            message = result.get("error", {}).get("message", "; ".join(remarks(tests)) or tests["status"])
            verdict = {"test": "verdict", "result": "failed" if tests["status"] == "failed" else "skipped"}
            _add_suite(root, f"rocm-env on {tests['runner']}", [{**verdict, "message": message}], facts)
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode", xml_declaration=False)) + "\n"
