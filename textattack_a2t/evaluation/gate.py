"""Bars that the last model must clear, for CI."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from textattack_a2t.errors import A2TError, brief, writing
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation.verdict import measure_of
from textattack_a2t.storage import atomic

Summary = dict[str, Any]
_SAME_ATTACK = ("recipe", "parts", "query_budget", "word_lists_sha256", "models_sha256")


@dataclass
class Gate:
    fail_under: float | None
    fail_on_drop: float | None
    against: str | Path | None
    junit: str | Path | None

    def prepare(self, models: int, kind: str, folder: Path | None) -> None:
        """Refuse now whatever could not be judged or written at the end."""
        if not 0 <= (self.fail_under or 0) <= 100:
            raise A2TError(f"--fail-under is {self.fail_under}. Give a share such as 0.4, or a percentage such as 40.")
        if not 0 <= (self.fail_on_drop or 0) <= 100:
            raise A2TError(f"--fail-on-drop is {self.fail_on_drop}. Give points from 0 to 100, such as 2.")
        if self.against and self.fail_on_drop is None:
            raise A2TError("--against needs a bar. Give --fail-on-drop the points that may be lost.")
        if self.fail_on_drop is not None and not self.against and models < 2:
            raise A2TError("--fail-on-drop needs something to compare with. Give two --models, or --against.")
        self._earlier = _read(Path(self.against).expanduser(), kind, folder) if self.against else None
        if self.junit:
            file = Path(self.junit).expanduser()
            with writing(file, "--junit"):
                if file.exists() and not re.match(rb"\s*($|<\?xml[^>]*>\s*<testsuite|<testsuite)", file.read_bytes()):
                    raise A2TError(f"{file} is no JUnit file, and would be overwritten. Give --junit another.")
            # Or a run that dies would leave the last one's success.
            self._write([{"name": "report", "passed": False, "message": "The run did not finish."}])

    def require_comparable(self, data: Summary, attacks: Summary, evaded: str | None, settings: Summary) -> None:
        if not (earlier := self._earlier):
            return

        def essentials(data: Summary, attacks: Summary, evaded: str | None, settings: Summary) -> Summary:
            aim = settings.get("aim") or {}
            return {
                "rows": [data["sha256"], sorted(data["row_ids"]), settings["attack_columns"]],
                "attacks": [{name: [*map(one.get, _SAME_ATTACK)] for name, one in attacks.items()}, settings["quick"]],
                "goals": [evaded, aim.get("false_positive_rate"), aim.get("threshold")],
            }

        then = essentials(earlier["data"], earlier["attacks"], earlier.get("evaded"), earlier["settings"])
        for part, now in essentials(data, attacks, evaded, settings).items():
            if now != then[part]:
                made = f" It was made by: {earlier['command']}" if earlier.get("command") else ""
                raise A2TError(f"{self.against} has other {part} than this run. Use the same, or make it again.{made}")

    def checks(self, summary: Summary) -> list[Summary]:
        (first, baseline), (last, model) = (list(summary["models"].items())[end] for end in (0, -1))
        worst, found = model["worst_case_accuracy"]["value"], []
        lead = f"{last}'s worst-case {measure_of(summary)}, {worst:.1%},"
        if self.fail_under is not None:
            bar = self.fail_under / 100 if self.fail_under > 1 else self.fail_under
            passed = round(worst - bar, 9) >= 0
            said = f"{lead} is {'not ' * passed}under {bar:.1%}."
            found.append({"name": "fail-under", "passed": passed, "message": said})
        if self.fail_on_drop is not None:
            if self._earlier:
                first, baseline = str(self.against), list(self._earlier["models"].values())[-1]
            before = baseline["worst_case_accuracy"]["value"]
            drop = round(100 * (before - worst), 9)
            said = f"{lead} is {abs(drop):.1f} points {'below' if drop > 0 else 'above'} that of {first}, {before:.1%}."
            passed = drop <= 0 or drop < self.fail_on_drop
            found.append({"name": "fail-on-drop", "passed": passed, "message": said})
        return found

    def write(self, summary: Summary) -> None:
        said = "\n".join([*summary["verdict"], *summary["warnings"]])
        self._write([*summary["gate"], {"name": "report", "passed": True, "message": said}])

    def _write(self, checks: list[Summary]) -> None:
        if not self.junit:
            return
        counts = {"tests": len(checks), "failures": sum(not check["passed"] for check in checks), "errors": 0}
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(
            root, "testsuite", {"name": "robustness", **{k: str(n) for k, n in counts.items()}}
        )
        for check in checks:
            case = ElementTree.SubElement(suite, "testcase", classname="textattack.robustness", name=check["name"])
            message = re.sub("[\ufffe\uffff]", "\ufffd", visible(check["message"]))  # XML has no way to hold these.
            if not check["passed"]:
                ElementTree.SubElement(case, "failure", message=message)
            ElementTree.SubElement(case, "system-out").text = message
        with writing(self.junit, "--junit"), atomic(Path(self.junit).expanduser()) as file:
            ElementTree.ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def _read(path: Path, kind: str, folder: Path | None) -> Summary:
    path = path / "summary.json" if path.is_dir() else path
    if folder and path.resolve() == (folder / "summary.json").resolve():
        raise A2TError(f"This run would replace {path}, and so lower its own bar. Give --against a copy.")
    try:
        summary = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise A2TError(f"Cannot read {path}: {brief(error)}. Give --against a report's summary.json.") from error
    if not isinstance(summary, dict) or summary.get("format") != kind or not summary.get("models"):
        raise A2TError(f"{path} is not from `textattack robustness`. Give --against such a report's summary.json.")
    return summary
