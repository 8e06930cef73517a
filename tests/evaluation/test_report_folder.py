"""A report's folder: two runs at once, failed writes, and rows from other releases."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

from tests import tiny
from tests.evaluation.test_robustness import evaluate, untimed  # noqa: F401
from textattack_a2t import A2TError, audit_constraint
from textattack_a2t.evaluation import store

# ruff: noqa: F811


@pytest.fixture
def small(evaluate, files, tmp_path):
    defaults = {"models": {"m": files.victim}, "attacks": ["a2t"], "num_examples": 4, "output_dir": tmp_path}
    return lambda **options: evaluate(**{**defaults, **options})


@pytest.fixture
def audit(files, tmp_path):
    return lambda: audit_constraint(
        [f"encoder:{files.encoder}"], dataset=files.data, num_examples=8, output_dir=tmp_path
    )


@pytest.fixture
def added(monkeypatch):
    """The kind of each row that is measured anew."""
    kinds, add = [], store.Journal.add

    def counting(self, row):
        kinds.append(next(key for key in ("outcome", "aopc", "score") if key in row))
        add(self, row)

    monkeypatch.setattr(store.Journal, "add", counting)
    return kinds


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def rewrite_headers(folder, change):
    """As another release would have left them: under other names."""
    for path in list(folder.glob("progress/*")):
        header, *rows = tiny.read_jsonl(path)
        change(header)
        tiny.write_jsonl(path.with_stem(path.stem[::-1]), [header, *rows])
        path.unlink()


def test_a_second_run_on_a_folder_is_refused(small, audit, monkeypatch, tmp_path):
    def start_others(*_):
        monkeypatch.undo()
        for other in (small, audit):
            with pytest.raises(A2TError, match="in use by another run"):
                other()
        raise KeyboardInterrupt

    monkeypatch.setattr(store.Journal, "add", start_others)
    with pytest.raises(KeyboardInterrupt):
        small()
    assert len(small().examples) == 4  # The lock went with the run.


@pytest.mark.parametrize(("call", "fault"), [("fsync", OSError), ("replace", OSError), ("replace", KeyboardInterrupt)])
def test_a_report_is_all_old_or_all_new(small, tmp_path, monkeypatch, call, fault):
    from textattack_a2t.report.folder import replace_all

    small()
    owner = os if call == "fsync" else Path
    old, real = contents(tmp_path), getattr(owner, call)
    new = dict.fromkeys(["report.md", "summary.json", "more.txt", "examples.jsonl"], "new")

    def failing(*args):
        nonlocal left
        if (left := left - 1) == -1:
            raise fault("No space left on device")
        return real(*args)

    monkeypatch.setattr(owner, call, failing)
    for step in range(99):
        left = step
        try:
            replace_all(tmp_path, new)
            break
        except (A2TError, KeyboardInterrupt):
            assert contents(tmp_path) == old
    assert step >= len(new) and contents(tmp_path) == {**old, **dict.fromkeys(new, b"new")}


def test_a_full_disk_leaves_the_old_report(small, tmp_path, monkeypatch):
    small(num_examples=6)
    old, room = contents(tmp_path), iter(range(2))

    def fsync(_):
        if next(room, None) is None:
            raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(A2TError, match="No space left"):
        small()
    assert contents(tmp_path) == old


@pytest.mark.parametrize("left", [b"", b'{\n "form', bytes(300)], ids=["empty", "cut", "zeros"])
def test_a_damaged_summary_does_not_stop_the_run(small, audit, added, tmp_path, left):
    summary = small().summary
    (tmp_path / "summary.json").write_bytes(left)
    with pytest.raises(A2TError, match="another kind of file"):
        audit()
    assert small().summary["verdict"] == json.loads((tmp_path / "summary.json").read_text())["verdict"]
    assert len(added) == len(summary["data"]["row_ids"])


def test_an_audit_goes_on_after_an_empty_summary_too(audit, tmp_path):
    audit()
    (tmp_path / "summary.json").write_bytes(b"")
    assert audit().summary["verdict"] == json.loads((tmp_path / "summary.json").read_text())["verdict"]


def test_an_upgrade_keeps_the_rows(small, added, monkeypatch, tmp_path):
    before = untimed(small(aopc_rows=1))
    monkeypatch.setitem(store._MAKERS, "textattack-a2t", "99.0")
    assert (untimed(small(aopc_rows=1)), len(added), len([*tmp_path.glob("progress/*")])) == (before, 5, 2)


def test_rows_of_a_revised_search_are_attacked_again_and_no_others(small, added, files, tmp_path, log):
    def as_first_released(header):
        header.pop("revision", None)
        header["made_by"]["textattack-a2t"] = "0.0.1"

    options = {"attacks": ["a2t", "pwws", "pwws+gradient"], "aopc_rows": 1, "judge": f"nli:{files.nli}"}
    before = untimed(small(**options))
    assert {*added} == {"outcome", "aopc", "score"}
    rewrite_headers(tmp_path, as_first_released)
    (tmp_path / "progress" / "notes.jsonl").write_text("[1]\n")
    stored = contents(tmp_path / "progress")
    added.clear()
    assert (untimed(small(**options)), added) == (before, ["outcome"] * 8)
    again = [line.split(" are ")[0] for line in log.messages if "attacked again" in line and "log-odds" in line]
    assert again == ["4 stored rows of a2t on m", "4 stored rows of pwws+gradient on m"]
    for _ in range(2):  # PWWS's old rows go into its new file with the fifth.
        small(**options, num_examples=5)
        assert added.count("outcome") == 8 + 3
    assert stored.items() <= contents(tmp_path / "progress").items()
    small(attacks=["pwws"], query_budget=3)
    assert added.count("outcome") == 8 + 3 + 4


def test_rows_that_depend_on_less_are_not_taken(tmp_path):
    store.Journal(tmp_path, model="m").add({"index": 0})
    assert store.Journal(tmp_path, model="m").rows and not store.Journal(tmp_path, model="m", goal="other").rows


def test_a_new_textattack_outdates_only_its_own_searches(small, added, monkeypatch, log):
    small(attacks=["a2t", "pwws"])
    monkeypatch.setitem(store._MAKERS, "textattack", "99.0")
    small(attacks=["a2t", "pwws"])
    assert len(added) == 3 * 4 and "rows of pwws on m are attacked again" in log.text


def test_no_output_can_steer_a_terminal_or_turn_text_round(evaluate, wrapper, tmp_path, capfd, log):
    odd = "\x1b[2J\u202e"
    wrapper.model.config.id2label = {0: f"bad{odd}", 1: f"good{odd}"}
    texts = [f"{odd} the film was {word} ." for word in ("good", "bad", "dull", "lovely")]
    data = pd.DataFrame([(text, wrapper([text]).argmax().item()) for text in texts], columns=["text", "label"])
    report = evaluate({f"m{odd}": wrapper}, data, output_dir=tmp_path)
    page = report.to_html()
    shown = json.loads(page.split('application/json">')[1].split("</script>")[0])
    written = [(tmp_path / name).read_text() for name in ("report.md", "report.html", "sample_to_judge.csv")]
    for output in (
        *written,
        repr(report),
        "".join(log.messages),
        capfd.readouterr().err,
        str(shown).replace("\\\\", "\\"),
    ):
        assert "\x1b[2J" not in output and "\u202e" not in output and "u202e" in output
    for (values, caption, place, edits), example in zip(shown["items"], report.examples, strict=True):
        [[_, text]] = shown["originals"][place]
        assert (text + values[0] + caption).isprintable()
        assert [text[start:end] for _, start, end, _ in edits] == [swap["old"] for swap in example["swaps"]]
    assert report.examples[0]["original"]["text"].startswith(odd)
