"""`textattack attack`: what it takes, what it refuses and what it says."""

import inspect
import json
from pathlib import Path

import pandas as pd
import pytest

from tests import tiny
from tests.attacks.filters import two_harmful_classes
from tests.commands.runs import edit_model
from textattack_a2t.plugin.registration import NAMES


def test_components_by_flag_equal_the_recipe(logged):
    parts = ["--search-method", "gradient-ranked", "--transformation", "synonym-swap", "--constraints", "repeat"]
    parts += NAMES["CONSTRAINT_CLASS_NAMES"]
    assert logged(recipe=parts)[1:] == logged()[1:]


def test_list_shows_every_name(cli, capsys):
    for feature in ("attack-recipes", "search-methods", "transformations", "constraints"):
        cli("list", feature)
    shown = capsys.readouterr().out
    assert [name for names in [*NAMES.values(), ["a2t-stock"]] for name in names if name not in shown] == []


def test_a2t_mlm_and_a_flag_that_it_has_no_use_for(logged, files, log):
    header, *lines = logged("--masked-lm", files.masked_lm, "-q", 4, recipe=["--recipe", "a2t-mlm"])
    assert header["assets"]["masked_lm"] == files.masked_lm
    assert max(line["queries"] for line in lines) == 4
    assert "--synonyms has no effect" in log.text


@pytest.mark.parametrize("recipe", [["--recipe", "a2t"], ["--transformation", "word-swap-neighboring-char-swap"]])
@pytest.mark.parametrize(("flags", "edited"), [([], "s2"), (["--attack-columns", "s1"], "s1")])
def test_every_attack_edits_one_column_of_a_pair_and_says_so(logged, log, recipe, flags, edited):
    rows = [{"s1": text, "s2": text, "gold": label} for text, label in tiny.reviews(10)]
    pd.DataFrame(rows).to_csv("pairs.tsv", sep="\t", index=False)
    _, *lines = logged(*flags, data="pairs.tsv", recipe=recipe)
    assert {swap["column"] for line in lines for swap in line["swaps"]} == {edited}
    assert f"only ['{edited}'] will be edited" in log.text


def test_hub_data_and_python_files(logged, hub_folder):
    _, *lines = logged("--dataset-from-huggingface", hub_folder, "--dataset-split", "validation", data=None)
    assert [(line["original"]["body"], line["label"]) for line in lines] == tiny.reviews(6)
    Path("rows.py").write_text(f"import textattack\ndataset = textattack.datasets.Dataset({tiny.reviews(6)})")
    assert [line["outcome"] for line in logged(data="rows.py")[1:]] == [line["outcome"] for line in lines]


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
def test_bad_input_ends_in_one_line(logged, flags, message):
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}.*$"):
        logged(*flags)
    assert not Path("log.jsonl").exists()


def test_a_model_without_a_trained_head_is_refused(logged, files):
    with pytest.raises(SystemExit, match="textattack train"):
        logged("--model-from-huggingface", files.base)
    assert not Path("log.jsonl").exists()


@pytest.mark.parametrize("flags", [["--evade", "spam", "scam"], ["--evade", "scam", "--evade", "spam"]])
def test_a_success_gets_under_every_evaded_label(cli, files, flags):
    Path("filter.py").write_text(f"{inspect.getsource(two_harmful_classes)}\nmodel = two_harmful_classes")
    rows = [("the bad film", "scam"), ("the bad story", "scam"), ("the dull film", "spam"), ("the good film", "ham")]
    tiny.write_jsonl("d.jsonl", [{"text": text, "label": label} for text, label in rows])
    Path("table.json").write_text(json.dumps({"bad": ["dull"], "story": ["plot"]}))
    inputs = [
        "--model-from-file",
        "filter.py",
        "--dataset-from-file",
        "d.jsonl",
        *files.flags,
        "--synonyms",
        "table.json",
    ]
    cli("attack", "--recipe", "a2t", *inputs, *flags, "--min-similarity", -1, "--log-to-jsonl", "a.jsonl")
    header, *lines = tiny.read_jsonl("a.jsonl")
    assert sorted(header["evade"]) == ["scam", "spam"]
    assert [line["outcome"] for line in lines] == ["failed", "succeeded", "not_attackable"]


def test_words_that_padding_adds_count_in_the_summary(cli, files):
    Path("filter.py").write_text(
        "def model(texts):\n"
        "    return [[0.2, 0.8] if 'bad' in text and len(text.split()) < 8 else [0.9, 0.1] for text in texts]"
    )
    tiny.write_jsonl("d.jsonl", [{"text": "so bad", "label": 1}])
    inputs = ["--model-from-file", "filter.py", "--dataset-from-file", "d.jsonl", "--evade", 1, "--edits", "pad"]
    cli("attack", "--recipe", "a2t-evasion", *inputs, "--log-to-jsonl", "a.jsonl", "--log-summary-to-json", "a.json")
    added = len(tiny.read_jsonl("a.jsonl")[1]["perturbed"]["text"].split()) - 2
    assert added >= 6
    assert json.loads(Path("a.json").read_text())["Attack Results"]["Average perturbed word %:"] == 100 * added / 2


@pytest.mark.parametrize(
    "flags",
    [["--goal-function", "targeted-classification"], ["--constraints", "repeat"], ["--transformation", "synonym-swap"]],
)
def test_a_part_that_the_recipe_would_ignore_is_refused(attack, flags):
    with pytest.raises(SystemExit, match=f"would ignore {flags[0]}"):
        attack(*flags)


def test_the_summary_says_how_little_was_tried(attack, log):
    def barely_tried(*flags):
        attack("--log-summary-to-json", "a.json", *flags)
        return json.loads(Path("a.json").read_text())["Attack Results"]["Of the failed, under 3 texts tried:"]

    assert barely_tried() < 6 and "Little was tried" not in log.text
    assert barely_tried("--min-similarity", 1) == 12 and "Little was tried: 12 of the 12" in log.text


def test_a_model_with_one_answer_is_pointed_out(attack, log):
    attack()
    assert "one answer" not in log.text
    edit_model(lambda model: model.classifier.bias.data[1].add_(50))
    attack()
    assert "one answer, class 1, to all 12 rows" in log.text


TRANSLATOR = """
import textattack

class Translator(textattack.models.wrappers.ModelWrapper):
    model = None

    def __call__(self, texts):
        return ["bon" if "good" in text else "autre" for text in texts]

model = Translator()
dataset = textattack.datasets.Dataset([("the film was good", "bon")])
"""


def test_a_stock_attack_on_a_model_that_writes_text_still_runs(cli):
    Path("task.py").write_text(TRANSLATOR)
    parts = ["--goal-function", "non-overlapping-output", "--transformation", "word-swap-random-char-deletion"]
    cli("attack", "--model-from-file", "task.py", "--dataset-from-file", "task.py", *parts, "--log-to-jsonl", "a.jsonl")
    _, line = tiny.read_jsonl("a.jsonl")
    assert (line["outcome"], line["label"], line["perturbed_output"]) == ("succeeded", "bon", "autre")
