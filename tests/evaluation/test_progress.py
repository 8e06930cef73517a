"""A report's folder: going on after a stop, reusing rows, and failed writes."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.evaluation.helpers import comments, filter_of, last_model, misspell, untimed
from tests.models.service import serving
from textattack_a2t import A2TError, audit_constraint
from textattack_a2t.evaluation import progress
from textattack_a2t.report.folder import replace_all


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
    kinds = []
    add = progress.Journal.add

    def counting(self, row):
        kinds.append(next(key for key in ("outcome", "aopc", "score") if key in row))
        add(self, row)

    monkeypatch.setattr(progress.Journal, "add", counting)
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


def interrupt_after(count, monkeypatch):
    """Make the next run stop once it has stored so many rows."""
    add = progress.Journal.add
    left = iter(range(count))

    def adding(self, row):
        if next(left, None) is None:
            raise KeyboardInterrupt
        add(self, row)

    monkeypatch.setattr(progress.Journal, "add", adding)


def replaceable_filter():
    """A function, and the words that it flags. The probes and the clean rows show no change to those."""
    words = ["person"]
    return filter_of(lambda text: 2 if any(word in text for word in words) else -2), words


def reused(report):
    return last_model(report)["runs"][0]["reused_rows"]


@pytest.mark.slow
def test_an_interrupted_run_goes_on_and_nothing_stale_is_used(evaluate, tmp_path, monkeypatch):
    options = {"attacks": ["a2t", "pso"], "num_examples": 10, "query_budget": 150, "aopc_rows": 1}
    added, add, state = [], progress.Journal.add, random.getstate()

    def counting(self, row):
        if len(added) == limit:
            raise KeyboardInterrupt
        added.append(add(self, row))

    whole, limit = evaluate(**options), 15
    assert random.getstate() == state
    monkeypatch.setattr(progress.Journal, "add", counting)
    with pytest.raises(KeyboardInterrupt):
        evaluate(**options, output_dir=tmp_path)
    for journal in (tmp_path / "progress").iterdir():
        journal.write_bytes(journal.read_bytes() + b'{"index": 3, "outc')
    limit = None
    assert untimed(evaluate(**options, output_dir=tmp_path)) == untimed(whole)
    assert len(added) == 2 * (2 * 10 + 1)
    evaluate(**{**options, "num_examples": 11}, output_dir=tmp_path)
    assert len(added) == 2 * (2 * 11 + 1)
    other = evaluate(**options, output_dir=tmp_path, synonyms={"good": ["great"]})
    assert other.summary["models"]["natural"]["worst_case_accuracy"]["value"] == 1


def test_a_part_of_a_batched_run_gets_its_part_of_the_time(evaluate, files, tmp_path):
    options = {"models": {"natural": files.victim}, "attacks": ["a2t"], "output_dir": tmp_path}
    whole = evaluate(**options).examples
    [journal] = (tmp_path / "progress").iterdir()
    each = sum(row.get("seconds", 0) for row in tiny.read_jsonl(journal)) / sum(row["queries"] for row in whole)
    part = evaluate(**options, num_examples=5).examples
    assert len(part) == 5 and each > 0
    assert [row["seconds"] for row in part] == pytest.approx([each * row["queries"] for row in part])


@pytest.mark.slow
def test_a_changed_wrapper_or_encoder_is_attacked_again(evaluate, files, wrapper, tmp_path):
    class Defended(HuggingFaceModelWrapper):
        def __call__(self, texts):
            return super().__call__([re.sub(odd, "good", text) for text in texts])

    def worst(**options):
        report = evaluate(
            Defended(wrapper.model, wrapper.tokenizer), attacks=["a2t"], sentence_encoder=encoder, **options
        )
        return report.summary["models"]["model 1"]["worst_case_accuracy"]["value"]

    encoder, odd = shutil.copytree(files.encoder, tmp_path / "encoder"), "nothing"
    plain, odd = worst(output_dir=tmp_path), "fine|decent"
    assert plain < worst(output_dir=tmp_path) == (defended := worst())
    model = transformers.AutoModel.from_pretrained(encoder)
    model.encoder.layer[-1].output.LayerNorm.weight.data.zero_()  # No text is like any other now.
    model.encoder.layer[-1].output.LayerNorm.bias.data.zero_()
    model.save_pretrained(encoder)
    assert worst(output_dir=tmp_path) == worst() != defended


def test_an_unchanged_folder_is_not_attacked_again_and_the_reuse_is_said(small, added, log):
    assert small().summary["notes"] == []
    again = small(num_examples=6)
    assert (len(added), reused(again)) == (6, 4)
    assert again.summary["notes"] == ["4 attacked rows of m are reused from an earlier run in this folder."]
    assert again.summary["notes"][0] in log.text


def test_a_changed_tokenizer_is_another_model(small, files, tmp_path):
    folder = shutil.copytree(files.hardened, tmp_path / "model")
    options = {"models": {"m": folder}, "num_examples": 8, "output_dir": tmp_path / "report"}
    before = last_model(small(**options))["worst_case_accuracy"]["value"]
    # No clean row has any of these words, and every stored row keeps its answer.
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"]
    ids["odd"], ids["fine"] = ids["fine"], ids["odd"]
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    after = small(**options)
    assert last_model(after)["worst_case_accuracy"]["value"] < before
    assert untimed(after) == untimed(small(**{**options, "output_dir": None}))
    [note] = after.summary["notes"]
    assert "attacked again, since the model's weights, config, tokenizer" in note


def test_a_functions_finished_results_are_reused_only_when_asked(tmp_path):
    def run(**options):
        return misspell({"m": model}, comments(6, 0), output_dir=tmp_path, **options)

    model, words = replaceable_filter()
    words[:] = "012345"  # No typo changes a number.
    assert last_model(run())["worst_case_accuracy"]["value"] == 1
    assert reused(run(reuse_results=True)) == 6
    words[:] = ["horrid person"]
    replaced = run()
    assert (last_model(replaced)["worst_case_accuracy"]["value"], reused(replaced)) == (0, 0)
    assert "nothing shows that a service or a function is unchanged" in replaced.summary["notes"][0]


def test_a_replaced_service_does_not_pass_the_gate_on_its_old_rows(tmp_path):
    def passes(url):
        report = misspell(
            url, comments(6, 0), evade="rude", output_dir=tmp_path, fail_under=50, label_names=["fine", "rude"]
        )
        return all(check["passed"] for check in report.summary["gate"])

    model, words = replaceable_filter()
    words[:] = "012345"
    with serving(lambda body: model(body["inputs"])) as service:
        assert passes(service.url)
        words[:] = ["horrid person"]
        assert not passes(service.url)


def test_a_function_goes_on_after_a_stop_but_not_from_the_run_before_that(tmp_path, monkeypatch):
    def run():
        return misspell({"m": replaceable_filter()[0]}, comments(6, 0), output_dir=tmp_path)

    whole = run()
    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):
        interrupt_after(2, patches)
        run()
    resumed = run()
    assert (untimed(resumed), reused(resumed)) == (untimed(whole), 2)
    assert reused(run()) == 0


def test_rows_of_a_revised_edit_are_attacked_again(tmp_path):
    def run():
        attacks = {"alike": "a2t-evasion^edits=['look-alike']"}
        return misspell(filter_of(len), comments(2, 0), attacks=attacks, output_dir=tmp_path, reuse_results=True)

    run()
    rewrite_headers(tmp_path, lambda header: header.pop("edit_revisions"))
    assert "since the edit look-alike was revised" in run().summary["notes"][0]


def test_a_second_run_on_a_folder_is_refused(small, audit, monkeypatch, tmp_path):
    def start_others(*_):
        monkeypatch.undo()
        for other in (small, audit):
            with pytest.raises(A2TError, match="in use by another run"):
                other()
        raise KeyboardInterrupt

    monkeypatch.setattr(progress.Journal, "add", start_others)
    with pytest.raises(KeyboardInterrupt):
        small()
    assert len(small().examples) == 4  # The lock went with the run.


@pytest.mark.parametrize(("call", "fault"), [("fsync", OSError), ("replace", OSError), ("replace", KeyboardInterrupt)])
def test_a_report_is_all_old_or_all_new(small, tmp_path, monkeypatch, call, fault):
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


@pytest.mark.slow
def test_an_audit_goes_on_after_an_empty_summary_too(audit, tmp_path):
    audit()
    (tmp_path / "summary.json").write_bytes(b"")
    assert audit().summary["verdict"] == json.loads((tmp_path / "summary.json").read_text())["verdict"]


def test_an_upgrade_keeps_the_rows(small, added, monkeypatch, tmp_path):
    before = untimed(small(aopc_rows=1))
    monkeypatch.setitem(progress.MAKERS, "textattack-a2t", "99.0")
    assert (untimed(small(aopc_rows=1)), len(added), len([*tmp_path.glob("progress/*")])) == (before, 5, 2)


@pytest.mark.slow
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
    assert again == ["The stored rows of a2t on m", "The stored rows of pwws+gradient on m"]
    for _ in range(2):  # PWWS's old rows go into its new file with the fifth.
        small(**options, num_examples=5)
        assert added.count("outcome") == 8 + 3
    assert stored.items() <= contents(tmp_path / "progress").items()
    small(attacks=["pwws"], query_budget=3)
    assert added.count("outcome") == 8 + 3 + 4


def test_rows_that_depend_on_less_are_not_taken(tmp_path):
    def journal(**about):
        return progress.Progress(tmp_path).open(progress.Owner({"model": "m"}, lasting=True), "title", about)

    journal().add({"index": 0})
    assert journal().rows
    assert not journal(goal="other").rows


def test_a_new_textattack_outdates_only_its_own_searches(small, added, monkeypatch, log):
    small(attacks=["a2t", "pwws"])
    monkeypatch.setitem(progress.MAKERS, "textattack", "99.0")
    small(attacks=["a2t", "pwws"])
    assert len(added) == 3 * 4 and "rows of pwws on m are attacked again" in log.text
