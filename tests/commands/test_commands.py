"""The command line, run in this process."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import transformers

from tests import tiny
from textattack_a2t.engine.session import Session
from textattack_a2t.plugin.registration import NAMES


@pytest.fixture
def attack(cli, files):
    def run(*flags, data=files.data, recipe=("--recipe", "a2t")):
        source = ["--dataset-from-file", data] if data else []
        common = ["--model-from-huggingface", files.victim, "-n", -1, "--log-to-jsonl", "log.jsonl"]
        cli("attack", *recipe, *common, *source, *files.flags, *flags)
        return tiny.read_jsonl("log.jsonl")

    return run


@pytest.fixture
def hub_folder(tmp_path):
    """`datasets` loads a folder as it does a repository."""
    (tmp_path / "hub").mkdir()
    for split, count in (("train", 12), ("validation", 6)):
        rows = [{"body": text, "stars": ["Negative", "Positive"][label]} for text, label in tiny.reviews(count)]
        tiny.write_jsonl(tmp_path / "hub" / f"{split}.jsonl", rows)
    return tmp_path / "hub"


def test_attack_and_its_logs(attack, files, capsys):
    header, *lines = attack(
        "--shuffle", "--log-to-csv", "a.csv", "--log-summary-to-json", "a.json", "--log-to-txt", "a.txt"
    )
    assert "GradientRankedSearch" in capsys.readouterr().out
    assert ("index" not in header, header["version"], header["assets"]["synonyms"]) == (True, 1, files.synonyms)
    rows = tiny.read_jsonl(files.data)
    assert sorted(line["index"] for line in lines) == list(range(40)) != [line["index"] for line in lines]
    for line in lines:
        text = rows[line["index"]]["text"]
        assert (line["original"], line["label"]) == ({"text": text}, rows[line["index"]]["label"])
        for swap in reversed(line["swaps"]):
            assert text[swap["start"] : swap["end"]] == swap["old"]
            text = text[: swap["start"]] + swap["new"] + text[swap["end"] :]
        assert line["perturbed"] == {"text": text}
    summary = json.loads(Path("a.json").read_text())
    successes = sum(line["outcome"] == "succeeded" for line in lines)
    assert summary["Attack Results"]["Number of successful attacks:"] == successes > 0
    assert pd.read_csv("a.csv")["num_queries"].tolist() == [line["queries"] for line in lines]
    assert all(files.encoder in Path(log).read_text() for log in ("a.csv", "a.json", "a.txt"))


def test_users_text_stays_text(attack, wrapper, build, capsys):
    text = "=SUM(1) <script>x</script> | \x1b[2J the film was good \u2028"
    label = wrapper([text]).argmax().item()
    [_, line] = attack("--log-to-csv", "a.csv", data=tiny.write_jsonl("a.jsonl", [{"text": text, "label": label}]))
    assert line["original"] == {"text": text}
    assert pd.read_csv("a.csv")["original_text"][0].startswith("'=SUM")
    assert "\x1b[2J" not in capsys.readouterr().out
    assert "<script>" not in build(wrapper).attack(text, label).__str__("html")


def test_components_by_flag_equal_the_recipe(attack):
    parts = ["--search-method", "gradient-ranked", "--transformation", "synonym-swap", "--constraints", "repeat"]
    parts += NAMES["CONSTRAINT_CLASS_NAMES"]
    assert attack(recipe=parts)[1:] == attack()[1:]


def test_list_shows_every_name(cli, capsys):
    for feature in ("attack-recipes", "search-methods", "transformations", "constraints"):
        cli("list", feature)
    shown = capsys.readouterr().out
    assert [name for names in [*NAMES.values(), ["a2t-stock"]] for name in names if name not in shown] == []


def test_a2t_mlm_and_a_flag_that_it_has_no_use_for(attack, files, log):
    header, *lines = attack("--masked-lm", files.masked_lm, "-q", 4, recipe=["--recipe", "a2t-mlm"])
    assert header["assets"]["masked_lm"] == files.masked_lm
    assert max(line["queries"] for line in lines) == 4
    assert "--synonyms has no effect" in log.text


@pytest.mark.parametrize("recipe", [["--recipe", "a2t"], ["--transformation", "word-swap-neighboring-char-swap"]])
@pytest.mark.parametrize(("flags", "edited"), [([], "s2"), (["--attack-columns", "s1"], "s1")])
def test_every_attack_edits_one_column_of_a_pair_and_says_so(attack, log, recipe, flags, edited):
    rows = [{"s1": text, "s2": text, "gold": label} for text, label in tiny.reviews(10)]
    pd.DataFrame(rows).to_csv("pairs.tsv", sep="\t", index=False)
    _, *lines = attack(*flags, data="pairs.tsv", recipe=recipe)
    assert {swap["column"] for line in lines for swap in line["swaps"]} == {edited}
    assert f"only ['{edited}'] will be edited" in log.text


def test_hub_data_and_python_files(attack, hub_folder):
    _, *lines = attack("--dataset-from-huggingface", hub_folder, "--dataset-split", "validation", data=None)
    assert [(line["original"]["body"], line["label"]) for line in lines] == tiny.reviews(6)
    Path("rows.py").write_text(f"import textattack\ndataset = textattack.datasets.Dataset({tiny.reviews(6)})")
    assert [line["outcome"] for line in attack(data="rows.py")[1:]] == [line["outcome"] for line in lines]


def test_ctrl_c_loses_no_finished_row_and_the_run_goes_on(attack, cli, monkeypatch):
    whole, finished, run = attack(), [], Session.run

    def interrupted(self):
        found = yield from run(self)
        if len(finished) == 38:
            raise KeyboardInterrupt
        finished.append(found)
        return found

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(Session, "run", interrupted)
        attack("--checkpoint-interval", 1)
    assert len(tiny.read_jsonl("log.jsonl")) == 1 + 38
    cli("attack-resume", "-f", "checkpoints/latest")
    assert tiny.read_jsonl("log.jsonl") == whole


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--label-column", "y"], "has no column 'y'"),
        (["--attack-columns", "title"], "Cannot attack the column 'title'"),
        (["--label-names", "a", "b", "c"], "do not match"),
        (["--filter-by-labels", 5], "No row has"),
        (["--query-budget", 0], "--query-budget is 0"),
        (["--model-from-huggingface", "no/such-model"], "Cannot load the model"),
        (["--dataset-from-file", "nowhere.csv"], "There is no file"),
        (["--dataset-from-file", "nowhere.py^rows"], "There is no file nowhere.py"),
        (["-o", 40], "Give 0 to 39"),
        (["--dataset-from-file", "log.jsonl"], "would overwrite an input"),
    ],
)
def test_bad_input_ends_in_one_line(attack, flags, message):
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}.*$"):
        attack(*flags)
    assert not Path("log.jsonl").exists()


def test_a_model_without_a_trained_head_is_pointed_out(attack, files, log):
    attack()
    assert "not a classifier" not in log.text
    attack("--model-from-huggingface", files.base)
    assert "not a classifier" in log.text


def test_eval_and_peek_read_our_files(cli, files, log):
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", files.data, "-n", -1)
    cli("peek-dataset", "--dataset-from-file", files.data)
    assert "Correct 40/40" in log.text
    assert "Found 2 distinct outputs" in log.text


@pytest.mark.parametrize("recipe", ["a2t", "a2t-mlm"])
def test_train_with_an_attack(cli, files, recipe):
    data = ["--dataset-from-file", files.data, "--eval-dataset-from-file", files.data]
    assets = [*files.flags, "--masked-lm", files.masked_lm]
    cli("train", "--attack", recipe, "--model", files.victim, *data, *assets, "--gamma", 0.1, "--output-dir", "out")
    assert [line["examples_found"] for line in tiny.read_jsonl("out/metrics.jsonl")] == [0, 4, 4, 4]
    assert tiny.load_wrapper("out/best_model").model.config.id2label == {0: "NEGATIVE", 1: "POSITIVE"}


def test_natural_training_takes_its_classes_from_the_data_and_follows_the_seed(cli, files):
    rows = [{"text": f"the film was {word}", "label": word} for word in ["good", "bad", "odd"] * 16]
    data = tiny.write_jsonl("a.jsonl", rows)
    for out in ("first", "second"):
        flags = ["--lr", 5e-3, "--epochs", 20, "--output-dir", out]
        cli("train", "--model", files.base, "--dataset-from-file", data, *flags)
    assert len({Path(out, "best_model/model.safetensors").read_bytes() for out in ("first", "second")}) == 1
    classify = transformers.pipeline("text-classification", "first/best_model")
    assert [found["label"] for found in classify([row["text"] for row in rows[:3]])] == ["good", "bad", "odd"]


def test_train_on_hub_data_and_a_python_file(cli, files, hub_folder):
    cli("train", "--model", files.victim, "--dataset", hub_folder, "--epochs", 1, "--output-dir", "a")
    code = f"import textattack\ntrain_dataset = eval_dataset = textattack.datasets.Dataset({tiny.reviews(6)})"
    Path("rows.py").write_text(code)
    cli("train", "--model", files.victim, "--dataset-from-file", "rows.py", "--epochs", 1, "--output-dir", "b")
    assert [tiny.read_jsonl(f"{out}/metrics.jsonl")[0]["eval_accuracy"] for out in "ab"] == [1, 1]


def test_train_a_regression(cli, files):
    data = tiny.write_jsonl("a.jsonl", [{"text": text, "label": 2.5 * label - 1} for text, label in tiny.reviews(64)])
    flags = ["--task-type", "regression", "--lr", 5e-3, "--epochs", 15, "--eval-dataset-from-file", data]
    cli("train", "--model", files.base, "--dataset-from-file", data, "--output-dir", "out", *flags)
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["eval_pearson_correlation"] > 0.9


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--attack", "a3t"], "no recipe 'a3t'"),
        (["--eval-dataset-from-file", "three.jsonl"], "three.jsonl, line 41: the label 2"),
        (["--model-max-length", 9999], "cannot read"),
        (["--epochs", 0], "num_epochs"),
    ],
)
def test_train_refuses_bad_input_before_it_writes(cli, files, flags, message):
    with open(shutil.copy(files.data, "three.jsonl"), "a") as file:
        file.write('{"text": "a", "label": 2}\n')
    with pytest.raises(SystemExit, match=message):
        cli("train", "--model", files.base, "--dataset-from-file", files.data, "--output-dir", "out", *flags)
    assert not Path("out").exists()
