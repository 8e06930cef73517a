"""What `textattack train` offers beside the method itself."""

import sys
from pathlib import Path
from types import SimpleNamespace

import peft
import pytest
import torch
import transformers
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper, PyTorchModelWrapper
from transformers import AutoModelForSequenceClassification as Classifier

from tests import tiny
from textattack_a2t import Trainer, TrainingArgs
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.models.classifiers import load_wrapper
from textattack_a2t.training.generation import Generator

TEXTS = [text for text, _ in tiny.reviews(6)]


@pytest.fixture
def train(cli, files):
    def run(*flags, attack=("--attack", "a2t"), out="out"):
        data = ["--dataset-from-file", files.data, "--eval-dataset-from-file", files.data, "--output-dir", out]
        cli("train", "--model", files.victim, *attack, *data, *files.flags, "--epochs", 2, *flags)
        return tiny.read_jsonl(f"{out}/metrics.jsonl")

    return run


def test_robust_accuracy_is_that_of_the_attack(train, build):
    metrics = train("--metric-for-best-model", "robust", "--lr", 1e-3)
    results = tiny.run_attack(build(tiny.load_wrapper("out/best_model")), tiny.reviews(40))
    assert metrics[-1]["eval_robust_accuracy"] == list(map(outcome_of, results)).count("failed") / 40


def test_it_chooses_best_model_and_each_card_tells_its_own_story(train, monkeypatch):
    scores = iter([0.9, 0.2, 0.6, 0.4])
    monkeypatch.setattr(Generator, "accuracy", lambda *_: next(scores))
    metrics = train("--metric-for-best-model", "robust", "--epochs", 4, "--checkpoint-interval-epochs", 1)
    assert [line["best"] for line in metrics] == [False, True, True, False]
    best, clean = (Path("out", name, "README.md").read_text() for name in ("best_model", "checkpoint-epoch-1"))
    assert all(
        words in best for words in ("from epoch 3", "examples of a2t", "γ = 0.2", "| 0.6000 |", "tagger: portable")
    )
    assert "no adversarial training" in clean


def test_an_epochs_examples_are_data(train, cli, files, log):
    train("--lr", 0)
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", "out/adversarial-2.jsonl", "-n", -1)
    assert "Correct 0/8" in log.text


def test_recipe_options_and_an_attack_from_a_file(train):
    assert train(attack=["--attack", "a2t^min_similarity=1.0,pos_tagger=none"])[1]["examples_found"] == 0
    Path("mine.py").write_text("import textattack\ndef own(model):\n    return textattack.a2t.A2T.build(model)")
    assert train(attack=["--attack-from-file", "mine.py^own"], out="other")[1]["examples_found"] == 8


@pytest.mark.parametrize(
    ("attack", "message"),
    [
        (["--attack", "a2t^similarity=1"], "no option 'similarity'"),
        (["--attack", "a2t^0.8"], "Cannot read the options"),
        (["--attack-from-file", "nowhere.py"], "no file nowhere.py"),
        (["--metric-for-best-model", "robust"], "need an attack"),
        (["--random-seed", "-1"], "--random-seed is -1"),
        (["--lora-rank", "0"], "--lora-rank is 0"),
    ],
)
def test_bad_options(train, attack, message):
    with pytest.raises(SystemExit, match=message):
        train(attack=attack)
    assert not Path("out").exists()


def test_tensorboard_and_weights_and_biases(train, monkeypatch):
    logged = []
    dashboard = SimpleNamespace(log=lambda values, step: logged.append((step, values)))
    fake = SimpleNamespace(init=lambda **_: dashboard, __spec__=True)
    monkeypatch.setitem(sys.modules, "wandb", fake)
    metrics = train("--log-to-tb", "--tb-log-dir", "tb", "--log-to-wandb", "--filter-train-by-labels", 0, 1)
    board = EventAccumulator("tb").Reload()
    assert [event.step for event in board.Scalars("train/loss")] == [1, 2, 3, 4]
    assert [event.value for event in board.Scalars("eval/accuracy")] == [line["eval_accuracy"] for line in metrics]
    assert logged[-1] == (4, {"train/train_accuracy": metrics[1]["train_accuracy"], "eval/accuracy": 1, "epoch": 2})


@pytest.mark.parametrize("mode", ["paper", "online"])
@pytest.mark.parametrize(("precision", "dtype"), [("bf16", torch.bfloat16), ("fp16", torch.float16)])
def test_mixed_precision_is_used_in_the_steps_and_changes_little(train, monkeypatch, mode, precision, dtype):
    train("--adversarial-mode", mode, "--lr", 2e-4, out="plain")
    step, seen = Trainer.training_step, set()

    def watched(*args):
        seen.add((torch.ones(1, 1) @ torch.ones(1, 1)).dtype)
        return step(*args)

    monkeypatch.setattr(Trainer, "training_step", watched)
    train("--adversarial-mode", mode, "--lr", 2e-4, "--mixed-precision", precision)
    plain, other = (tiny.load_wrapper(f"{out}/last_model") for out in ("plain", "out"))
    assert (seen, other.model.dtype) == ({dtype}, torch.float32)
    assert 0 < (plain(TEXTS) - other(TEXTS)).abs().max() < 0.05


@pytest.mark.parametrize("mode", ["paper", "online"])
def test_gradient_checkpointing_keeps_fewer_activations_and_changes_nothing(train, monkeypatch, mode):
    step, kept = Trainer.training_step, {"plain": [], "out": []}

    def watched(*args):
        with torch.autograd.graph.saved_tensors_hooks(lambda t: kept[out].append(t.numel()) or t, lambda t: t):
            return step(*args)

    monkeypatch.setattr(Trainer, "training_step", watched)
    for out, flags in (("plain", []), ("out", ["--gradient-checkpointing"])):
        train("--adversarial-mode", mode, "--lr", 2e-4, "--num-clean-epochs", 0, *flags, out=out)
    plain, other = (tiny.load_wrapper(f"{out}/last_model") for out in kept)
    assert sum(kept["out"]) < sum(kept["plain"]) / 2
    torch.testing.assert_close(plain(TEXTS), other(TEXTS), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("family", "mode"), [("bert", "paper"), ("distilbert", "online"), ("gpt2", "online")])
def test_lora_trains_the_adapter_and_the_head_and_reloads(build, tmp_path, family, mode):
    for part in tiny.untrained(
        family, transformers.AutoModelForMaskedLM if family == "bert" else Classifier, num_labels=3
    ):
        part.save_pretrained(tmp_path / "base")
    wrapper = tiny.load_wrapper(tmp_path / "base")
    before = {name: weight.clone() for name, weight in wrapper.model.named_parameters()}
    args = TrainingArgs(2, learning_rate=1e-2, lora_rank=2, adversarial_mode=mode, output_dir=str(tmp_path / "out"))
    Trainer(wrapper, "classification", build(wrapper), Dataset(tiny.reviews(40)), None, args).train()
    changed = {name for name, weight in wrapper.model.named_parameters() if not weight.equal(before[name])}
    inner = {name for name in changed if name.startswith(wrapper.model.base_model_prefix) and "pooler" not in name}
    assert set() < inner < changed
    assert all(
        before[name].ndim == 2
        and torch.linalg.matrix_rank(wrapper.model.get_parameter(name) - before[name], atol=1e-4) <= 2
        for name in inner
    )
    for reloaded in (
        tiny.load_wrapper(tmp_path / "out/best_model"),
        load_wrapper(tmp_path / "out/best_model/adapter", ""),
    ):
        inputs = reloaded.tokenizer(TEXTS, padding=True, return_token_type_ids=False, return_tensors="pt")
        torch.testing.assert_close(reloaded.model(**inputs).logits, wrapper.model(**inputs).logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("whole", [True, False])
def test_a_users_own_peft_model(wrapper, build, tmp_path, whole):
    expected = list(map(outcome_of, tiny.run_attack(build(wrapper), tiny.reviews(20))))
    model = peft.get_peft_model(wrapper.model, peft.LoraConfig(task_type="SEQ_CLS", r=2))
    plain = HuggingFaceModelWrapper(model.get_base_model(), wrapper.tokenizer)
    own = PyTorchModelWrapper(model, wrapper.tokenizer) if whole else plain
    assert list(map(outcome_of, tiny.run_attack(build(own), tiny.reviews(20)))) == expected
    args = TrainingArgs(num_epochs=2, learning_rate=1e-2, output_dir=str(tmp_path))
    Trainer(own, "classification", build(own), Dataset(tiny.reviews(40)), None, args).train()
    torch.testing.assert_close(tiny.load_wrapper(tmp_path / "last_model")(TEXTS), plain(TEXTS), atol=1e-4, rtol=0)
