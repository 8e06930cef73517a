"""What release 0.1.0 stored opens and resumes, and its attacks' results hold.

scripts/freeze_release.py made tests/frozen/ with that release. Only the public API and the command line are used here.
"""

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
from tests.tiny import read_jsonl

FROZEN = Path(__file__).parent
RUNS = ["mid-generation", "mid-epoch", "online", "lora"]
GOLDEN = {file.stem: read_jsonl(file) for file in sorted(FROZEN.glob("*.jsonl"))}
RESULT = ("index", "outcome", "label", "original", "perturbed", "swaps", "queries", "perturbed_output")


@pytest.fixture
def rerun(cli, tmp_path, monkeypatch):
    """Unpacks the release's files into the working folder. Runs one of its commands again."""
    shutil.unpack_archive(FROZEN / "stored.tar.xz", tmp_path, filter="data")
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "cache"))
    return lambda name, *flags: cli(*read_json("commands.json")[name].split(), *flags)


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def only(keys, lines):
    return [{key: line[key] for key in keys} for line in lines]


def assert_holds(new, old, skip=(), values=True, place=""):
    """`new` has all that `old` has, and may have more keys. Under the keys in `skip`, only the keys must stay."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{place}/{key} is gone"
            assert_holds(new[key], old[key], skip, values and key not in skip, f"{place}/{key}")
    elif values and isinstance(old, list):
        assert len(new) == len(old), place
        for number, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, skip, values, f"{place}/{number}")
    elif values:
        assert new == (pytest.approx(old, rel=1e-3, abs=1e-5) if isinstance(old, float) else old), place


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("recipe", "case"), [(recipe, line["case"]) for recipe in GOLDEN for line in GOLDEN[recipe] if "command" in line]
)
def test_golden_swaps_outcomes_and_queries(rerun, cli, recipe, case):
    first, *golden = (line for line in GOLDEN[recipe] if line["case"] == case)
    cli(*first["command"].split(), "--log-to-jsonl", "new.jsonl")
    found = {line["index"]: {"case": case, **line} for line in read_jsonl("new.jsonl")[1:]}
    assert len(golden) >= 4
    assert_holds([found[line["index"]] for line in golden], golden)


@pytest.mark.parametrize("name", RUNS)
def test_a_training_run_goes_on_to_the_same_weights(rerun, name):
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


def test_a_stored_round_is_not_attacked_again(rerun):
    (file := Path("mid-generation/state/round-2-1.json")).write_text(json.dumps({**read_json(file), "seconds": 9000.0}))
    rerun("mid-generation", "--resume")
    assert read_jsonl("mid-generation/metrics.jsonl")[1]["generation_seconds"] > 9000


def test_a_training_run_still_refuses_other_settings_and_data(rerun):
    with pytest.raises(SystemExit, match="--learning-rate"):
        rerun("mid-epoch", "--resume", "--learning-rate", 1e-3)
    (data := Path("data/train.jsonl")).write_text(data.read_text().replace("good", "fine"))
    with pytest.raises(SystemExit, match="training data"):
        rerun("mid-epoch", "--resume")


def test_a_finished_run_stays_finished_and_its_model_opens(rerun, cli):
    before = contents("finished/online")
    rerun("online", "--resume", "--output-dir", "finished/online")
    assert contents("finished/online").items() >= before.items()
    model, data = ["--model-from-huggingface", "finished/online"], ["--dataset-from-file", "data/single.jsonl"]
    assets = ["--assets", "portable", "--synonyms", "synonyms.json", "--sentence-encoder", "models/encoder"]
    cli("attack", "--recipe", "a2t", *model, *data, *assets, "-n", -1, "--log-to-jsonl", "new.jsonl")
    right = [line["outcome"] != "skipped" for line in read_jsonl("new.jsonl")[1:]]
    best = [line for line in read_jsonl("finished/online/metrics.jsonl") if line["best"]][-1]
    assert sum(right) / len(right) == pytest.approx(best["eval_accuracy"])


def test_an_attack_goes_on_from_its_checkpoint(rerun, cli):
    cli("attack-resume", "-f", "attack/latest")
    new, old = Path("attack"), Path("finished/attack")
    assert_holds(read_jsonl(new / "log.jsonl"), read_jsonl(old / "log.jsonl"))
    assert_holds(*(pd.read_csv(folder / "log.csv").to_dict("records") for folder in (new, old)))
    assert_holds(read_json(new / "summary.json"), read_json(old / "summary.json"))
    results = (re.findall(r"-+ Result \d+ -+\n.*\n\n.*", (folder / "log.txt").read_text()) for folder in (new, old))
    assert set(next(results)) == set(expected := next(results)) and len(expected) == 12


def test_a_checkpoints_results_open_in_python(rerun):
    results = AttackCheckpoint.load(next(Path("attack").glob("*.chkpt"))).attack_log_manager.results
    rows = pd.read_csv("finished/attack/log.csv")[:5]
    assert [result.diff_color("file")[1] for result in results] == list(rows["perturbed_text"])
    assert [result.num_queries for result in results] == list(rows["num_queries"])


def test_a_new_attack_log_has_all_that_an_old_one_has(rerun):
    shutil.rmtree("attack")
    rerun("attack")
    assert_holds(read_jsonl("attack/log.jsonl"), read_jsonl("finished/attack/log.jsonl"), skip=("textattack_a2t",))


@pytest.mark.parametrize("folder", ["report", "finished/report"])
def test_a_report_goes_on_from_its_progress(rerun, folder):
    summary, (header, *examples) = (
        read_json("finished/report/summary.json"),
        read_jsonl("finished/report/examples.jsonl"),
    )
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


def test_an_audit_is_made_again_in_its_folder(rerun):
    summary, scores = read_json("finished/audit/summary.json"), read_jsonl("finished/audit/scores.jsonl")
    rerun("audit", "--output-dir", "finished/audit")
    assert_holds(read_jsonl("finished/audit/scores.jsonl"), scores, skip=("textattack_a2t",))
    # Near-equal scores may change places on another processor, and with them whatever goes by rank.
    worded = ("command", "packages", "device", "verdict", "warnings", "scorers")
    assert_holds(read_json("finished/audit/summary.json"), summary, skip=worded)


def test_augmented_texts_come_from_the_cache(rerun):
    def augmented():
        rows = a2t.augment(a2t.load_dataset("data/single.jsonl"), "ssmba", gamma=0.5, masked_lm="models/masked")
        return [list(rows[index]) for index in range(len(rows))]

    assert augmented() == read_json("finished/augmented.json")
    [file] = Path("cache/a2t/augmented").glob("*.json")
    file.write_text(json.dumps({**read_json(file), "texts": ["from the cache"] * 8}))
    assert augmented()[-1][0] == {"text": "from the cache"}


def test_a_synonym_table_opens(rerun):
    [file] = Path("cache/a2t").rglob("vectors-*.json.gz")
    for source in (file, "vectors.txt"):
        assert [text.text for text in a2t.SynonymSwap(source)(AttackedText("so good"))] == ["so fine", "so decent"]
