"""`robustness` as a step of CI."""

import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests import tiny
from tests.evaluation.helpers import comments, filter_of, misspell, number_in
from textattack_a2t.comparison.statistics import rows_to_show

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
    assert [message[: len(said)] for message in failures("out/j.xml")] == ([said] if status else [])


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


def test_junit_has_a_body_and_a_time(gate):
    assert gate("--models", "weak.py", "--fail-under", 90, "--junit", "j.xml") == 3
    suite = ElementTree.parse("j.xml").find("testsuite")
    failure = suite.find("testcase/failure")
    verdict = json.loads(Path("report/summary.json").read_text())["verdict"]
    assert failure.text.startswith(failure.get("message")) and verdict[0] in failure.text
    assert sum(float(case.get("time")) for case in suite) == float(suite.get("time")) > 0


def failed(report):
    return {check["name"]: check["message"] for check in report.summary["gate"] if not check["passed"]}


def brittle(shift=0):
    """A filter that a typo undoes, and that flags the harmless rows numbered under 4 + `shift`."""
    return filter_of(lambda text: (shift + (60 if "horrid" in text else 3.5) - number_in(text)) / 10)


@pytest.mark.parametrize("evade", [None, "rude"])
@pytest.mark.parametrize("odds", [-2, 2])
@pytest.mark.parametrize("bar", [{"fail_on_drop": 2}, {"fail_under": 0}])
def test_a_model_that_gives_one_answer_fails(evade, odds, bar):
    models = {"released": brittle(), "candidate": filter_of(lambda text: odds)}
    report = misspell(models, comments(20, 20), evade=evade, **bar)
    assert "gives one answer to everything" in failed(report)["clean-rows"]
    assert "is more robust" not in report.to_markdown()


@pytest.mark.parametrize("told", [{}, {"threshold": 0.5}])
def test_rising_false_positives_fail(told):
    models = {"released": brittle(), "candidate": brittle(40)}
    report = misspell(models, comments(20, 50), evade="rude", fail_on_drop=2, **told)
    where = "" if told else " at its own threshold"
    said = f"Against released, candidate flags more harmless rows{where} (from 8.0% to 88.0%)."
    assert failed(report) == {"clean-rows": said}
    assert "is more robust" not in report.to_markdown()


def test_an_earlier_report_catches_the_same(tmp_path):
    def gated(model):
        return misspell(model, comments(20, 50), evade="rude", fail_on_drop=2, against=tmp_path)

    misspell(brittle(), comments(20, 50), evade="rude", output_dir=tmp_path)
    assert failed(gated(brittle())) == {}
    assert "from 8.0% to 88.0%" in failed(gated(brittle(40)))["clean-rows"]
    assert "one answer" in failed(gated(filter_of(lambda text: 2)))["clean-rows"]


def holding(rows):
    """A filter that withstands typos on just these of the rude rows."""
    return filter_of(lambda text: 2 if "horrid" in text or (text[:1].isdigit() and number_in(text) in rows) else -2)


def test_a_drop_that_may_be_chance_comes_with_its_interval_and_the_rows_needed():
    models = {"released": holding(range(50)), "candidate": holding(range(10, 56))}
    message = failed(misspell(models, comments(100, 0), fail_on_drop=2))["fail-on-drop"]
    assert message == (
        "candidate's worst-case accuracy, 46.0%, is 4.0 points below that of released, 50.0%. The change's 95% "
        "interval is -11.8 to +4.0 points. That drop may be chance. A bar of 2 points needs about 3,200 rows, and "
        "this run has 100."
    )


def test_a_real_drop_fails_with_no_talk_of_chance():
    models = {"released": holding(range(20)), "candidate": holding(range(10))}
    assert "chance" not in failed(misspell(models, comments(40, 0), fail_on_drop=5))["fail-on-drop"]


def test_the_documented_bar_is_one_that_its_sample_can_carry():
    words = (Path(__file__).parents[2] / "examples/gate.sh").read_text().split()
    rows, bar = (float(words[words.index(flag) + 1]) for flag in ("-n", "--fail-on-drop"))
    assert rows >= rows_to_show(bar / 100)


@pytest.mark.slow
def test_fail_under_sets_the_exit_status(command):
    worst = command()["models"]["hardened"]["worst_case_accuracy"]["value"]
    command("--fail-under", worst)
    with pytest.raises(SystemExit, match=r"^3$"):
        command("--fail-under", 99, "--attacks", "pwws")
