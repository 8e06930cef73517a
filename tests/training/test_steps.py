"""A model for which any number of labels may hold trains under its own loss."""

import json
from pathlib import Path

import pytest
import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from textattack_a2t import A2TError, Trainer, TrainingArgs

KIND, NAMES = "multi_label_classification", ["good", "dull", "cast"]
NO_DROPOUT = {"dropout": 0, "attention_dropout": 0, "seq_classif_dropout": 0}
TEXTS = ["a good film", "a dull film", "the cast", "good , dull", "good cast", "a film"]
ROWS = [(text, tuple(int(name in text) for name in NAMES)) for text in TEXTS]


def model(kind=KIND):
    return HuggingFaceModelWrapper(*tiny.untrained("distilbert", num_labels=3, problem_type=kind, **NO_DROPOUT))


def own_loss(wrapper, rows):
    """As transformers has it."""
    texts, labels = zip(*rows, strict=True)
    inputs = wrapper.tokenizer(list(texts), padding=True, return_tensors="pt")
    return wrapper.model(**inputs, labels=torch.tensor(labels).float()).loss.item()


@pytest.fixture
def fit(tmp_path):
    def run(wrapper, rows=ROWS, **options):
        args = TrainingArgs(**{"num_epochs": 1, "learning_rate": 0.0, "output_dir": str(tmp_path / "out"), **options})
        data = Dataset(rows, label_names=NAMES)
        Trainer(wrapper, "classification", None, data, data, args).train()
        return tiny.read_jsonl(tmp_path / "out/metrics.jsonl")[-1]

    return run


@pytest.mark.parametrize("kind", [tuple, list, lambda bits: torch.tensor(bits).float()])
def test_the_loss_is_the_models_own(fit, kind):
    metrics = fit(wrapper := model(), [(text, kind(bits)) for text, bits in ROWS])
    assert metrics["train_loss"] == pytest.approx(own_loss(wrapper, ROWS), rel=1e-5)


def test_a_class_number_is_a_set_of_one(fit):
    metrics = fit(wrapper := model(), list(zip(TEXTS[:3], range(3), strict=True)))
    assert metrics["train_loss"] == pytest.approx(own_loss(wrapper, ROWS[:3]), rel=1e-5)


def test_a_row_is_right_only_if_all_its_labels_are(fit):
    wrapper = model()
    wrapper.model.classifier.weight.data.zero_()
    wrapper.model.classifier.bias.data = torch.tensor([0.1, 0.1, -0.1])
    metrics = fit(wrapper)
    assert (metrics["train_accuracy"], metrics["eval_accuracy"]) == pytest.approx((1 / 6, 1 / 6))


def test_a_new_head_learns_sets_and_is_saved_as_multi_label(fit, tmp_path):
    assert fit(model(None), ROWS * 100, learning_rate=3e-3, per_device_train_batch_size=6)["eval_accuracy"] == 1
    config = json.loads(Path(tmp_path, "out/best_model/config.json").read_text())
    assert (config["problem_type"], list(config["id2label"].values())) == (KIND, NAMES)


@pytest.mark.parametrize(
    ("kind", "label", "message"),
    [
        (KIND, (1, 0), "a 0 or 1 for each of the model's 3"),
        (KIND, (0, 0.5, 1), "a 0 or 1 for each of the model's 3"),
        (None, (1, 0), "num_labels=2"),
        ("single_label_classification", (1, 0, 1), "picks one of 3 classes"),
    ],
)
def test_sets_that_do_not_fit_are_refused(fit, kind, label, message):
    with pytest.raises(A2TError, match=message):
        fit(model(kind), [("a film", label)])


def test_on_the_command_line_a_flag_says_what_the_config_does_not(cli):
    wrapper = model(None)
    wrapper.model.config.id2label = dict(enumerate(NAMES))
    wrapper.model.save_pretrained("model")
    wrapper.tokenizer.save_pretrained("model")
    rows = [{"text": text, "labels": [name for name in NAMES if name in text]} for text in TEXTS]
    command = ["train", "--model", "model", "--dataset-from-file", tiny.write_jsonl("rows.jsonl", rows), "--lr", 0]
    with pytest.raises(SystemExit, match="--multi-label"):
        cli(*command, "--output-dir", "out")
    cli(*command, "--output-dir", "out", "--epochs", 1, "--multi-label")
    saved = tiny.load_wrapper("out/best_model").model
    assert saved.config.problem_type == KIND
    assert saved.classifier.weight.equal(wrapper.model.classifier.weight)
