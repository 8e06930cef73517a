"""What release 0.2.0 stored opens and resumes. Only the command line and the public API are used here.

A resumed run goes on under today's rules, so its weights need not be the release's. These tests check that it ends,
and that it keeps the work which was done.
"""

import json
import shutil
import unicodedata
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from tests.frozen import stored
from tests.frozen.comparing import assert_holds, only
from tests.frozen.stored import margins, read_json, read_jsonl, rerun, run
from tests.models.service import sent

MARK = 9000
TIMES = ("generation_seconds", "training_seconds")


def mark_progress(folder, recipe):
    """Give a recipe's stored rows a count that no attack would reach, and return how many rows there are."""
    marked = 0
    for file in Path(folder, "progress").glob("*.jsonl"):
        header, *rows = read_jsonl(file)
        if header.get("attack", {}).get("recipe") == recipe:
            attacked = [row for row in rows if row["outcome"] != "skipped"]
            for row in attacked:
                row["screens"] = MARK
            file.write_text("".join(json.dumps(line) + "\n" for line in [header, *rows]))
            marked += len(attacked)
    return marked


def assert_hardened(folder):
    summary = read_json(f"{folder}/report/summary.json")
    assert summary["models"].keys() >= {"original", "hardened"}
    assert summary["models"]["hardened"]["against_first"]["clean_accuracy"] is not None
    assert Path(folder, "report/report.html").is_file()
    assert margins(f"{folder}/best_model").isfinite().all()


@pytest.mark.slow
def test_the_broad_mode_goes_on_in_its_second_epoch():
    before = read_jsonl("broad/metrics.jsonl")
    rerun("broad", "--resume")
    after = read_jsonl("broad/metrics.jsonl")
    assert [line["epoch"] for line in after] == [1, 2]
    assert only(TIMES, after[:1]) == only(TIMES, before)
    assert read_json("broad/state/run.json")["finished"]
    assert margins("broad/best_model").isfinite().all()


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "stage"), [("harden-fine-tuning", "natural"), ("harden-hardening", ".")])
def test_harden_goes_on_with_the_stage_that_was_training(folder, stage):
    metrics = Path(folder, stage, "metrics.jsonl")
    before = read_jsonl(metrics)
    rerun(folder)
    after = read_jsonl(metrics)
    assert len(after) == 2
    assert only(TIMES, after[:1]) == only(TIMES, before)
    assert_hardened(folder)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["harden-report", "finished/harden-report"])
def test_harden_goes_on_with_its_report_and_keeps_the_model(folder):
    weights = Path(folder, "best_model/model.safetensors").read_bytes()
    rerun("harden-report", "--output-dir", folder)
    assert Path(folder, "best_model/model.safetensors").read_bytes() == weights
    assert_hardened(folder)
    new = read_json(f"{folder}/report/summary.json")
    old = read_json("finished/harden-report/report/summary.json")
    assert_holds(new["data"], old["data"])
    for name in ("original", "hardened"):
        assert_holds(new["models"][name]["clean_accuracy"], old["models"][name]["clean_accuracy"])


@pytest.mark.slow
def test_harden_still_refuses_other_settings():
    with pytest.raises(SystemExit, match="--num-epochs"):
        rerun("harden-hardening", "--num-epochs", 3)


def test_a_hardened_model_still_folds_and_can_be_attacked():
    """Its tokenizer has that release's rules, which knew neither small capitals nor stray marks."""
    run(
        "attack --recipe a2t-evasion --edits look-alike invisible --model-from-huggingface finished/harden-report "
        "--dataset-from-file data/single.jsonl -n 8 --disable-stdout --log-to-jsonl new.jsonl"
    )
    lines = read_jsonl("new.jsonl")[1:]
    assert "failed" in [line["outcome"] for line in lines]
    for line in lines:
        if line["outcome"] == "succeeded":
            names = [unicodedata.name(character) for character in line["perturbed"]["text"]]
            marks = [character for character in line["perturbed"]["text"] if unicodedata.combining(character)]
            assert marks or any("SMALL CAPITAL" in name for name in names), ascii(line["perturbed"])


@pytest.mark.slow
def test_a_hardening_trainer_goes_on_from_its_checkpoint():
    anchor = load_file("trainer/before-hardening.safetensors")
    trainer = stored.hardening_trainer("trainer")
    trainer.train(resume_from_checkpoint=True)
    assert trainer.state.global_step == 15
    assert not Path("trainer/checkpoint-5").exists()  # The clean epoch was not run again.
    last = load_file("trainer/checkpoint-15/model.safetensors")
    blended = {name: anchor[name].lerp(last[name], 0.6) for name in last}
    weights = dict(trainer.model.state_dict())
    # Calibration then scales the last layer's weights by one factor, and sets its bias.
    scale = weights["classifier.weight"].norm() / blended["classifier.weight"].norm()
    blended["classifier.weight"] *= scale
    del weights["classifier.bias"], blended["classifier.bias"]
    torch.testing.assert_close(weights, blended)


@pytest.mark.parametrize("name", ["evade-attack", "fluent-attack", "black-box-attack"])
def test_an_attack_goes_on_from_its_checkpoint(name):
    run(f"attack-resume -f {name}/latest")
    new_header, *new = read_jsonl(f"{name}/log.jsonl")
    old_header, *old = read_jsonl(f"finished/{name}/log.jsonl")
    assert_holds(new_header, old_header, skip=("textattack_a2t",))
    assert_holds(new[:4], old[:4])
    assert only(["index", "original", "label"], new) == only(["index", "original", "label"], old)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["evade-report", "finished/evade-report"])
def test_a_report_under_evade_goes_on_from_its_progress(folder):
    old = read_json("finished/evade-report/summary.json")
    marked = mark_progress(folder, "a2t")  # The rows of a kind of edit that has been revised are attacked again.
    rerun("evade-report", "--output-dir", folder)
    examples = read_jsonl(f"{folder}/examples.jsonl")[1:]
    assert sum(example["screens"] == MARK for example in examples) == marked >= 8
    new = read_json(f"{folder}/summary.json")
    assert_holds(new, old, values=False)
    assert_holds(new, {key: old[key] for key in ("format", "version", "data", "evaded")})
    for name, model in old["models"].items():
        assert_holds(new["models"][name], {key: model[key] for key in ("clean_accuracy", "false_positive_rate")})
        assert_holds(new["models"][name]["attacks"]["a2t"]["success"], model["attacks"]["a2t"]["success"])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "last_model"), [("gate", "models/filter"), ("evade-report", "models/other-filter")])
def test_a_summary_serves_as_the_bar_of_a_gate(name, last_model):
    summary = Path("finished", name, "summary.json")
    flags = ["--models", f"candidate={last_model}", "--against", summary, "--fail-on-drop", 30]
    rerun(name, *flags, "--output-dir", "new")
    checks = read_json("new/summary.json")["gate"]
    assert checks
    assert all(check["passed"] for check in checks)

    stronger = read_json(summary)
    list(stronger["models"].values())[-1]["worst_case_accuracy"].update(value=1.0, low=0.99, high=1.0)
    summary.write_text(json.dumps(stronger))
    with pytest.raises(SystemExit) as stopped:
        rerun(name, *flags, "--output-dir", "new")
    assert stopped.value.code == 3


def test_a_service_is_not_asked_again_for_the_answers_that_were_kept():
    kept = set(read_json("service/answered.json"))
    originals = {row["text"] for row in read_jsonl("data/service.jsonl")}
    edited = {text for text in kept - originals if "was" in text or "the" in text}  # Leaves out the probes.
    with stored.service() as service:
        file = stored.answers_file(service.url)
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("service/answers.jsonl", file)
        rerun("service", "--model-from-url", service.url, "--log-to-jsonl", "new.jsonl")
    rows = read_jsonl("new.jsonl")[1:]
    assert_holds(rows, read_jsonl("service/rows.jsonl"))
    successes = {row["perturbed"]["text"] for row in rows}  # A success may be asked again, to see that it holds.
    assert len(edited - successes) >= 10
    assert (edited - successes) & set(sent(service.bodies)) == set()
    assert not file.exists()
