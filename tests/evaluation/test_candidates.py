"""Which attacks a model counts as trained on."""

import shutil

import pytest

from tests.evaluation.helpers import trained
from textattack_a2t import A2TMLM


def marks(report, name):
    return [attack for attack, under in report.summary["models"][name]["attacks"].items() if under["trained_on"]]


@pytest.mark.slow
def test_attacks_are_seen_by_their_assets(evaluate, files, wrapper, build, tmp_path):
    shared = {"sentence_encoder": files.encoder, "pos_tagger": "portable"}
    records = {
        "same table": (build(wrapper), "a2t"),  # As a mapping, where the evaluation has a file.
        "other stop words": (build(wrapper, synonyms=files.synonyms, stop_words=["film"]), "a2t-turbo"),
        "other table": (build(wrapper, synonyms={"good": ["fine"]}), "a2t"),
        "masked": (A2TMLM.build(wrapper, masked_lm=files.masked_lm, **shared), "a2t-mlm"),
        "stock": (None, "pwws"),
    }
    models = {name: trained(files, tmp_path / name, *record) for name, record in records.items()}
    attacks = ["a2t", "textfooler", "pwws", "bae", "wordnet=a2t^synonyms=wordnet"]
    report = evaluate(models, attacks=attacks, num_examples=1, query_budget=3)
    table = ["a2t", "textfooler", "pwws"]
    assert [marks(report, name) for name in models] == [table, table, [], ["bae"], ["pwws", "wordnet"]]


@pytest.mark.slow
def test_a_training_folder_is_marked_with_its_attack(cli, command, files):
    flags = ["--dataset-from-file", files.data, "--epochs", 2, "--output-dir", "run"]
    cli("train", "--model", files.victim, "--attack", "a2t", *flags, *files.flags)
    shutil.copytree("run/best_model", "moved")
    attacks = ["a2t", "pwws", "unseen=a2t^synonyms=wordnet"]
    summary = command("--attacks", *attacks, "-n", 4, models=[files.victim, "hard=run", "moved"])
    marks = [[under["trained_on"] for under in model["attacks"].values()] for model in summary["models"].values()]
    assert marks == [[False] * 3, *[[True, True, False]] * 2]
