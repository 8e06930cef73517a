"""What release 0.1.0 stored opens and resumes. Only the command line and the public API are used here."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from textattack.shared import AttackCheckpoint, AttackedText

import textattack_a2t as a2t
from tests.frozen.comparing import assert_holds, contents, only
from tests.frozen.stored import RESULT, read_json, read_jsonl, rerun, run

RUNS = ["mid-generation", "mid-epoch", "online", "lora"]


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_a_training_run_goes_on_to_the_same_weights(name):
    before = read_jsonl(f"{name}/metrics.jsonl")
    rerun(name, "--resume")
    new, old = Path(name), Path("finished", name)
    metrics, expected = read_jsonl(new / "metrics.jsonl"), read_jsonl(old / "metrics.jsonl")
    times = ("generation_seconds", "training_seconds")
    assert only(times, metrics[: len(before)]) == only(times, before) != []  # Those epochs were not run again.
    # Of epochs that tied, the release took the earliest for the best.
    assert_holds(metrics, expected, skip=(*times, "best"))
    for file in old.glob("a*.jsonl"):
        assert_holds(read_jsonl(new / file.name), read_jsonl(file), skip=("textattack_a2t",))
    start = load_file("models/two/model.safetensors")
    found, final = (load_file(folder / "last_model/model.safetensors") for folder in (new, old))
    error, moved = (torch.cat([(one[key] - final[key]).flatten() for key in final]).norm() for one in (found, start))
    assert error < 0.005 * moved
    assert read_json(new / "state/run.json")["finished"] and (new / "best_model/config.json").exists()


@pytest.mark.slow
def test_a_stored_round_is_not_attacked_again():
    file = Path("mid-generation/state/round-2-1.json")
    file.write_text(json.dumps({**read_json(file), "seconds": 9000.0}))
    rerun("mid-generation", "--resume")
    assert read_jsonl("mid-generation/metrics.jsonl")[1]["generation_seconds"] > 9000


def test_a_training_run_still_refuses_other_settings_and_data():
    with pytest.raises(SystemExit, match="--learning-rate"):
        rerun("mid-epoch", "--resume", "--learning-rate", 1e-3)
    data = Path("data/train.jsonl")
    data.write_text(data.read_text().replace("good", "fine"))
    with pytest.raises(SystemExit, match="training data"):
        rerun("mid-epoch", "--resume")


def test_a_finished_run_stays_finished_and_its_model_opens():
    before = contents("finished/online")
    rerun("online", "--resume", "--output-dir", "finished/online")
    assert contents("finished/online").items() >= before.items()
    model, data = ["--model-from-huggingface", "finished/online"], ["--dataset-from-file", "data/single.jsonl"]
    assets = ["--assets", "portable", "--synonyms", "synonyms.json", "--sentence-encoder", "models/encoder"]
    run("attack", "--recipe", "a2t", *model, *data, *assets, "-n", -1, "--log-to-jsonl", "new.jsonl")
    right = [line["outcome"] != "skipped" for line in read_jsonl("new.jsonl")[1:]]
    best = [line for line in read_jsonl("finished/online/metrics.jsonl") if line["best"]][-1]
    assert sum(right) / len(right) == pytest.approx(best["eval_accuracy"])


def test_an_attack_goes_on_from_its_checkpoint():
    run("attack-resume", "-f", "attack/latest")
    new, old = Path("attack"), Path("finished/attack")
    assert_holds(read_jsonl(new / "log.jsonl"), read_jsonl(old / "log.jsonl"), skip=("textattack_a2t",))
    assert_holds(*(pd.read_csv(folder / "log.csv").to_dict("records") for folder in (new, old)))
    assert_holds(read_json(new / "summary.json"), read_json(old / "summary.json"))
    result = re.compile(r"-+ Result \d+ -+\n.*\n\n.*")
    expected = result.findall((old / "log.txt").read_text())
    assert len(expected) == 12
    assert set(result.findall((new / "log.txt").read_text())) == set(expected)


def test_a_checkpoints_results_open_in_python():
    results = AttackCheckpoint.load(next(Path("attack").glob("*.chkpt"))).attack_log_manager.results
    rows = pd.read_csv("finished/attack/log.csv")[:5]
    assert [result.diff_color("file")[1] for result in results] == list(rows["perturbed_text"])
    assert [result.num_queries for result in results] == list(rows["num_queries"])


def test_a_new_attack_log_has_all_that_an_old_one_has():
    shutil.rmtree("attack")
    rerun("attack")
    assert_holds(read_jsonl("attack/log.jsonl"), read_jsonl("finished/attack/log.jsonl"), skip=("textattack_a2t",))


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["report", "finished/report"])
def test_a_report_goes_on_from_its_progress(folder):
    summary = read_json("finished/report/summary.json")
    header, *examples = read_jsonl("finished/report/examples.jsonl")
    journals = [read_jsonl(file) for file in Path(folder, "progress").iterdir()]
    # Rows of a search that has since been revised may be attacked again. PWWS's is TextAttack's.
    stored = [row for first, *rows in journals if first.get("attack", {}).get("recipe") == "pwws" for row in rows]
    rerun("report", "--output-dir", folder)
    new_header, *found = read_jsonl(f"{folder}/examples.jsonl")
    assert_holds(new_header, header, skip=("textattack_a2t",))
    assert_holds(found, examples, skip=("seconds",))
    kept = only([*RESULT, "seconds"], found)
    assert len(stored) >= 8 and all(row in kept for row in only([*RESULT, "seconds"], stored))
    new = read_json(f"{folder}/summary.json")
    assert_holds(new, summary, values=False)
    assert_holds(new, {key: summary[key] for key in ("format", "version", "data")})
    for name, model in summary["models"].items():
        assert_holds(new["models"][name], {key: model[key] for key in ("clean_accuracy", "aopc")}, ("low", "high"))
        for attack, measures in model["attacks"].items():
            same = {key: measures[key] for key in ("success", "queries")}
            assert_holds(new["models"][name]["attacks"][attack], same, skip=("low", "high"))


@pytest.mark.slow
def test_an_audit_is_made_again_in_its_folder():
    summary, scores = read_json("finished/audit/summary.json"), read_jsonl("finished/audit/scores.jsonl")
    rerun("audit", "--output-dir", "finished/audit")
    assert_holds(read_jsonl("finished/audit/scores.jsonl"), scores, skip=("textattack_a2t",))
    # Near-equal scores may change places on another processor, and with them whatever goes by rank.
    worded = ("command", "packages", "device", "verdict", "warnings", "scorers")
    assert_holds(read_json("finished/audit/summary.json"), summary, skip=worded)


def test_augmented_texts_come_from_the_cache():
    def augmented():
        rows = a2t.augment(a2t.load_dataset("data/single.jsonl"), "ssmba", gamma=0.5, masked_lm="models/masked")
        return [list(rows[index]) for index in range(len(rows))]

    assert augmented() == read_json("finished/augmented.json")
    [file] = Path("cache/a2t/augmented").glob("*.json")
    file.write_text(json.dumps({**read_json(file), "texts": ["from the cache"] * 8}))
    assert augmented()[-1][0] == {"text": "from the cache"}


def test_a_synonym_table_opens():
    [file] = Path("cache/a2t").rglob("vectors-*.json.gz")
    for source in (file, "vectors.txt"):
        assert [text.text for text in a2t.SynonymSwap(source)(AttackedText("so good"))] == ["so fine", "so decent"]
