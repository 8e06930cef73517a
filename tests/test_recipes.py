"""The runner of the paper's experiments, at the smoke scale."""

from pathlib import Path

import pandas as pd
import pytest
import tomllib
from transformers import AutoTokenizer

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


def test_tables_are_written_and_nothing_is_trained_twice(run, monkeypatch, tmp_path):
    jobs = {
        "bert/imdb": {"defences": ["natural", "gamma-0.5"], "max_length": 9, "train_rows": 10, "without": ["a2t-mlm"]},
        "roberta/snli": {"defences": ["natural", "ssmba", "back-translation", "a2t-mlm"]},
    }
    scale = {"jobs": jobs, "recipes": {"table7": {"data": ["snli", "imdb"], "evaluation": {"num_examples": 4}}}}
    made = runner.stand_ins.made
    monkeypatch.setattr(runner.stand_ins, "made", lambda folder: {**made(folder), **scale})

    run("smoke", "--recipes", "table7", "figure2", "--only", "bert/imdb/gamma-0.5")
    [trained] = (tmp_path / "smoke").glob("*/*/*/seed-1")
    assert not list(tmp_path.glob("smoke/*.csv"))
    assert AutoTokenizer.from_pretrained(trained / "best_model").model_max_length == 9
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


def test_a_part_that_does_not_exist_is_refused(run, capsys):
    with pytest.raises(SystemExit):
        run("small", "--only", "bert/mr", "roberta/mr")
    assert "no roberta/mr at this scale" in capsys.readouterr().err


def test_missing_data_is_reported_before_training(run, tmp_path):
    with pytest.raises(SystemExit, match="imdb"):
        run("small", "--recipes", "table2", "--data", tmp_path)
    assert not list(Path(tmp_path).iterdir())
