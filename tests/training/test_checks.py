"""Which rows a run is judged on, which epoch it keeps, and what it says of a result that misleads."""

from pathlib import Path

import numpy as np
import pytest
import textattack
import torch
from textattack.constraints.overlap import MaxWordsPerturbed
from textattack.constraints.pre_transformation import MaxModificationRate
from textattack.datasets import Dataset

from tests import tiny
from textattack_a2t import A2TError, Trainer, TrainingArgs

ROWS = tiny.reviews(40)


@pytest.fixture
def train(cli, files):
    def run(*flags, model=files.victim):
        cli("train", "--model", model, "--epochs", 1, "--lr", 0, "--output-dir", "out", *flags)
        return tiny.read_jsonl("out/metrics.jsonl")

    return run


@pytest.fixture
def fit(wrapper, tmp_path):
    def run(rows=ROWS, evaluation=None, attack=None, **options):
        args = TrainingArgs(**{"num_epochs": 1, "output_dir": str(tmp_path / "out"), "overwrite": True, **options})
        Trainer(wrapper, "classification", attack, Dataset(rows), evaluation and Dataset(evaluation), args).train()
        return tiny.read_jsonl(tmp_path / "out/metrics.jsonl")

    return run


@pytest.fixture
def seen(monkeypatch):
    """The texts of the training and evaluation sets."""
    texts, train = {}, Trainer.train

    def watched(self):
        train(self)
        for name, rows in (("train", self.train_dataset), ("eval", self.eval_dataset or ())):
            texts[name] = [" | ".join(rows[index][0].values()) for index in range(len(rows))]

    monkeypatch.setattr(Trainer, "train", watched)
    return texts


def pairs(name, first, second):
    cells = {"claim": "the film was good", "evidence": "the cast was bad"}
    rows = [{key: cells.get(key.lower(), "a dull old tale") for key in (first, second)} | {"label": n} for n in (0, 1)]
    return tiny.write_jsonl(name, rows)


def splits(folder, **sizes):
    Path(folder).mkdir()
    for split, size in sizes.items():
        rows = [{"text": f"{text} {split} {n}", "label": label} for n, (text, label) in enumerate(ROWS[:size])]
        tiny.write_jsonl(f"{folder}/{split}.jsonl", rows)
    return Path(folder).resolve()


def test_a_pairs_columns_are_matched_by_name(train, seen, log):
    data = ["--dataset-from-file", pairs("a.jsonl", "claim", "evidence"), "--overwrite", "--eval-dataset-from-file"]
    train(*data, pairs("b.jsonl", "Evidence", "claim"))
    assert seen["eval"] == seen["train"]
    assert "in that order" not in log.text
    train(*data, pairs("c.jsonl", "evidence", "statement"))
    assert "['evidence', 'statement'] stand for the training columns ['claim', 'evidence']" in log.text


def test_a_hubs_test_split_does_not_choose_the_best_epoch(train, seen, log):
    hub = splits("hub", train=40, test=6)
    train("--dataset", hub)
    assert (len(seen["train"]), len(held := seen["eval"]), len({*seen["train"], *held})) == (36, 4, 40)
    assert all(" train " in text for text in held)
    train("--dataset", f"{hub}^^train", "--random-seed", 5, "--overwrite")
    assert seen["eval"] == held
    train("--dataset", hub, "--dataset-eval-split", "test", "--overwrite")
    assert (len(seen["train"]), len(seen["eval"])) == (40, 6)
    assert "The test split chooses best_model" in log.text


def test_nor_does_a_folders(train, seen, log):
    train("--dataset-from-file", splits("data", train=40, test=6))
    assert (len(seen["train"]), seen["eval"]) == (40, [])
    assert "no evaluation set" in log.text


def test_of_epochs_that_tie_the_latest_is_the_best(fit, wrapper, build):
    metrics = fit(evaluation=ROWS, attack=build(wrapper), num_epochs=3, learning_rate=0.0)
    assert [line["best"] for line in metrics] == [False, True, True]


@pytest.mark.parametrize("evaluation", [ROWS, None])
def test_a_model_with_one_answer_gets_a_warning(fit, wrapper, log, evaluation):
    fit(evaluation=evaluation)
    assert "one answer" not in log.text
    wrapper.model.classifier.bias.data[0] = 50
    fit(evaluation=evaluation)
    assert "gives one answer to all 40" in log.text


def test_the_online_mode_names_the_constraints_that_it_cannot_apply(fit, train, files, wrapper, build, log):
    online = {"adversarial_mode": "online", "num_clean_epochs": 0}
    fit(ROWS[:4], attack=(attack := build(wrapper, min_similarity=None)), **online)
    assert "does not hold" not in log.text
    constraints = [*attack.pre_transformation_constraints, *attack.constraints]
    constraints += [MaxWordsPerturbed(1), MaxModificationRate(0.05)]
    own = textattack.Attack(attack.goal_function, constraints, attack.transformation, attack.search_method)
    fit(ROWS[:4], attack=own, **online)
    assert "swaps to MaxModificationRate or MaxWordsPerturbed." in log.text
    fit(ROWS[:4], attack=build(wrapper, min_similarity=0.95), **online)
    flags = ["--attack", "a2t", *files.flags, "--min-similarity", 0.9, "--num-clean-epochs", 0, "--overwrite"]
    train("--dataset-from-file", files.data, "--adversarial-mode", "online", *flags)
    assert log.text.count("swaps to --min-similarity.") == 2


@pytest.mark.parametrize("kind", [torch.tensor, float, np.float32, lambda label: torch.tensor([float(label)])])
def test_a_label_may_be_a_tensor_or_a_whole_float(fit, wrapper, build, tmp_path, kind):
    def outcome(rows):
        metrics = fit(rows, rows, build(wrapper), num_clean_epochs=0, learning_rate=0.0)[0]
        return metrics["train_loss"], metrics["eval_accuracy"], (tmp_path / "out/adversarial-1.jsonl").read_text()

    assert outcome([(text, kind(label)) for text, label in ROWS]) == outcome(ROWS)


@pytest.mark.parametrize("label", [0.5, float("nan"), torch.tensor(2.0), "1", None])
def test_other_labels_are_still_refused(fit, label):
    with pytest.raises(A2TError, match="index 40 has the label"):
        fit([*ROWS, ("a film", label)])


def test_a_name_cannot_steer_the_terminal(cli, files, log):
    for _ in range(2):
        cli("train", "--model", files.victim, "--dataset-from-file", files.data, "--output-dir", "a\u202eb", "--resume")
    assert log.text.count(r"a\u202eb") == 2
    assert "\u202e" not in log.text
