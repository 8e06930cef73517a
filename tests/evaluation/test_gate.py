"""`robustness` as a step of CI."""

import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests import tiny

MODEL = """
def model(texts):
    return [[0.1, 0.9] if "horrid" in text or text[0] in {!r} else [0.8, 0.2] for text in texts]
"""


@pytest.fixture
def gate(cli):
    """Under attack, the strong model keeps 3 rows of 4, and the weak one 2."""
    Path("strong.py").write_text(MODEL.format("123"))
    Path("weak.py").write_text(MODEL.format("12"))
    tiny.write_jsonl("d.jsonl", [{"text": f"{n} horrid", "label": 1} for n in range(1, 5)])

    def status(*flags):
        try:
            cli("robustness", "--dataset-from-file", "d.jsonl", "--attacks", "a2t-evasion", "--aopc-rows", 0, *flags)
        except SystemExit as stop:
            return stop.code
        return 0

    return status


def failures(file):
    return [failure.get("message") for failure in ElementTree.parse(file).iter("failure")]


@pytest.mark.parametrize(
    ("models", "points", "status"),
    [("strong weak", 25, 3), ("strong weak", 25.1, 0), ("weak strong", 0, 0), ("weak weak", 0, 0)],
)
def test_a_drop_against_the_first_model(gate, models, points, status):
    named = [f"<{n}&\x1b={name}.py" for n, name in enumerate(models.split())]
    assert gate("--models", *named, "--fail-on-drop", points, "--junit", "out/j.xml") == status
    said = "<1&\\x1b's worst-case accuracy, 50.0%, is 25.0 points below that of <0&\\x1b, 75.0%."
    assert failures("out/j.xml") == [said] * bool(status)


def test_a_drop_against_an_earlier_report(gate):
    assert gate("--models", "strong.py", "--evade", 1) == 0
    later = ["--models", "weak.py", "--evade", 1, "--fail-on-drop", 10, "--against"]
    assert "its own bar" in gate(*later, "report/summary.json")
    shutil.move("report", "old")
    for flags, part in ((["-n", 2], "rows"), (["--query-budget", 9], "attacks"), (["--threshold", 0.6], "goals")):
        assert f"other {part}" in gate(*later, "old/summary.json", *flags)
    assert not Path("report").exists()
    assert gate(*later, "old/summary.json", "--junit", "j.xml") == 3 and "recall, 50.0%" in failures("j.xml")[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-on-drop", 1], "something to compare"),
        (["--fail-on-drop", -1], "from 0 to 100"),
        (["--against", "d.jsonl"], "needs a bar"),
        (["--fail-on-drop", 1, "--against", "d.jsonl"], "Cannot read"),
        (["--junit", "d.jsonl"], "would be overwritten"),
    ],
)
def test_bad_gates(gate, flags, message):
    assert message in gate("--models", "weak.py", *flags)


def test_the_example_for_ci(gate, cli):
    script = (Path(__file__).parents[2] / "examples/gate.sh").read_text()
    command = script[script.index("textattack robustness") :]
    assert command in (Path(__file__).parents[2] / "docs/gate.md").read_text()
    for number, value in enumerate(("strong.py", "weak.py", "d.jsonl"), 1):
        command = command.replace(f"${number}", value)
    with pytest.raises(SystemExit, match="3"):
        cli(*shlex.split(command.replace("\\\n", ""))[1:])
    assert len(failures("robustness.xml")) == 1


def test_a_run_that_stops_leaves_no_passing_file(gate):
    assert gate("--models", "weak.py", "--junit", "j.xml", "--fail-under", 50) == 0 == len(failures("j.xml"))
    assert gate("--models", "gone.py", "--junit", "j.xml") and failures("j.xml") == ["The run did not finish."]
