"""The gate's outcome as JUnit XML, which CI systems show."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from textattack_a2t.errors import A2TError, writing
from textattack_a2t.escapes import visible
from textattack_a2t.report.summary import GateCheck
from textattack_a2t.storage import atomic

REPORT_CASE = "report"  # The test case that holds the verdict, and that the run's time is given to.
_EMPTY_OR_JUNIT = re.compile(rb"\s*($|<\?xml[^>]*>\s*<testsuite|<testsuite)")


def start_junit(path: Path) -> None:
    """Write a failure now, so that a run that dies does not leave the last run's success."""
    with writing(path, "--junit"):
        if path.exists() and not _EMPTY_OR_JUNIT.match(path.read_bytes()):
            raise A2TError(f"{path} is no JUnit file, and would be overwritten. Give --junit another.")
    write_junit(path, [GateCheck(name=REPORT_CASE, passed=False, message="The run did not finish.")], 0.0)


def write_junit(path: Path, checks: Sequence[GateCheck], seconds: float, details: str = "") -> None:
    """Write a test case for each check. A failure's body is its message, followed by `details`."""
    root = ElementTree.Element("testsuites")
    failures = sum(not check.passed for check in checks)
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="robustness",
        tests=str(len(checks)),
        failures=str(failures),
        errors="0",
        time=f"{seconds:.3f}",
    )
    for check in checks:
        time = seconds if check.name == REPORT_CASE else 0.0
        case = ElementTree.SubElement(
            suite, "testcase", classname="textattack.robustness", name=check.name, time=f"{time:.3f}"
        )
        if not check.passed:
            failure = ElementTree.SubElement(case, "failure", message=_xml_safe(check.message))
            failure.text = _xml_safe(f"{check.message}\n\n{details}".strip())
        ElementTree.SubElement(case, "system-out").text = _xml_safe(check.message)
    with writing(path, "--junit"), atomic(path) as file:
        ElementTree.ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def _xml_safe(text: str) -> str:
    """Escape control characters, and replace the two others that XML has no way to hold."""
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(text))
