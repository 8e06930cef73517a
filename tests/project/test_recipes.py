"""The runner of the paper's experiments, at the smoke scale."""

from pathlib import Path

import datasets
import pandas as pd
import pytest
import tomllib
from safetensors.numpy import load_file

import textattack_a2t
from recipes import __main__ as runner
from tests import tiny

RECIPES = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in runner.HERE.glob("*.toml")}
SETUP = RECIPES.pop("setup")


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run(*flags):
        monkeypatch.setattr("sys.argv", ["recipes", *map(str, flags), "--output-dir", str(tmp_path)])
        runner.main()

    return run


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_recipe_names_what_exists(recipe):
    assert {*recipe["data"]} <= SETUP["data"].keys() and {*recipe["defences"]} <= SETUP["defences"].keys()
    for model, rows in recipe.get("paper", {}).items():
        assert model in recipe["models"] and rows.keys() <= {*recipe["attacks"], *recipe["measures"]}
        for figures in rows.values():
            assert figures.keys() <= {*recipe["defences"]} and {*map(len, figures.values())} == {len(recipe["data"])}


@pytest.mark.slow
def test_tables_are_written_and_nothing_is_trained_twice(run, monkeypatch, tmp_path):
    jobs = {
        "bert/imdb": {"defences": ["natural", "gamma-0.5"], "train_rows": 10, "without": ["a2t-mlm"]},
        "roberta/snli": {"defences": ["natural", "ssmba", "back-translation", "a2t-mlm"]},
    }
    scale = {"jobs": jobs, "recipes": {"table7": {"data": ["snli", "imdb"], "evaluation": {"num_examples": 4}}}}
    made = runner.stand_ins.made
    monkeypatch.setattr(runner.stand_ins, "made", lambda folder: {**made(folder), **scale})

    run("smoke", "--recipes", "table7", "figure2", "--only", "bert/imdb/gamma-0.5")
    [trained] = (tmp_path / "smoke").glob("*/*/*/seed-1")
    assert not list(tmp_path.glob("smoke/*.csv"))
    assert 0 < tiny.read_jsonl(trained / "metrics.jsonl")[-1]["rows_attacked"] <= 10

    run("smoke", "--recipes", "table7", "figure2")
    table = pd.read_csv(tmp_path / "smoke" / "table7.csv").set_index(["model", "data", "row", "defence"])
    assert len(table) == 10 and table["value"].between(0, 100).all()
    assert (table["value"] % 25 == 0).all()
    assert table["p"].notna().tolist() == [defence != "natural" for *_, defence in table.index]
    assert table.loc[("roberta", "snli", "other_domain", "ssmba"), "paper"] == 77.02
    assert "(77.02) |" in (tmp_path / "smoke" / "table7.md").read_text()
    assert (tmp_path / "smoke" / "figure2.png").exists()
    assert {*pd.read_csv(tmp_path / "smoke" / "figure2.csv")["row"]} == {"a2t", "clean_accuracy", "other_domain"}
    monkeypatch.setattr(textattack_a2t, "Trainer", None, raising=False)
    run("smoke", "--recipes", "table2")
    assert len(pd.read_csv(tmp_path / "smoke" / "table2.csv").dropna(subset="value")) == 3


@pytest.mark.slow
def test_defences_can_share_a_first_epoch(run, monkeypatch, tmp_path):
    scale = {
        "jobs": {"bert/mr": {"defences": ["natural", "ssmba"], "train_rows": 10}},
        "start_from": "clean-epoch",
        "defences": {"ssmba": {"gamma": 1.0}, "natural": {"learning_rate": 1e-12}},
    }
    made, augment, sizes = runner.stand_ins.made, textattack_a2t.augment, []
    monkeypatch.setattr(runner.stand_ins, "made", lambda folder: {**made(folder), **scale})

    def counted(*args, **options):
        sizes.append(len(rows := augment(*args, **options)))
        return rows

    monkeypatch.setattr(textattack_a2t, "augment", counted, raising=False)
    run("smoke", "--recipes", "table7")
    first, natural = (
        load_file(tmp_path / "smoke/bert/mr" / defence / "seed-1/best_model/model.safetensors")["classifier.weight"]
        for defence in ("clean-epoch", "natural")
    )
    assert natural == pytest.approx(first, abs=1e-8)
    assert 12 < sizes[0] <= 20  # The default share would give 12.


def test_too_few_short_rows_are_reported(run, tmp_path):
    (tmp_path / "imdb").mkdir()
    rows = [{"text": "good " * words, "label": words % 2} for words in (69, 70, 71)]
    tiny.write_jsonl(tmp_path / "imdb" / "train.jsonl", rows)
    with pytest.raises(SystemExit, match="550 train rows of at most 70 words from imdb, which has 2"):
        run("small", "--recipes", "table2", "--data", tmp_path)


def test_a_part_that_does_not_exist_is_refused(run, capsys):
    with pytest.raises(SystemExit):
        run("small", "--only", "bert/mr", "roberta/snli")
    assert "no roberta/snli at this scale" in capsys.readouterr().err


def test_missing_data_is_reported_before_training(run, tmp_path):
    with pytest.raises(SystemExit, match="imdb"):
        run("small", "--recipes", "table2", "--data", tmp_path)
    assert not list(Path(tmp_path).iterdir())


def test_without_a_folder_the_data_comes_from_the_hub(run, monkeypatch):
    def download(name):
        if name != "stanfordnlp/imdb":
            raise ConnectionError(name)
        rows = datasets.Dataset.from_dict({"text": ["good", "bad"] * 12_500, "label": [1, 0] * 12_500})
        return datasets.DatasetDict(train=rows, test=rows.select(range(4)))

    monkeypatch.setattr(datasets, "load_dataset", download)
    with pytest.raises(SystemExit, match=r"Cannot download the data set fancyzhx/yelp_polarity\. Give --data"):
        run("paper", "--recipes", "table2")  # IMDB's three splits are read before its other domain.
