"""The losses' values and gradients, against their formulas."""

from types import SimpleNamespace

import pytest
import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from textattack_a2t import Trainer, TrainingArgs
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.objective import Objective, Preset, class_weights

CLEAN, LABELS = ["the film was good .", "the cast was bad ."], [1, 0]
PERTURBED, SYNONYMS = ["the film was fine .", "the cast was odd ."], {"good": ["fine"], "bad": ["odd"]}


def logits(wrapper, texts):
    return wrapper.model(**wrapper.tokenizer(texts, padding=True, return_tensors="pt")).logits


@pytest.fixture
def online(wrapper, build, tmp_path):
    """Each online step's loss and its gradient at the head, in a run that moves no weight."""

    def run(steps, **options):
        seen = []

        class Watching(Trainer):
            def training_step(self, model, tokenizer, batch):
                step = super().training_step(model, tokenizer, batch)
                seen.append((step[0].item(), torch.autograd.grad(step[0], model.classifier.weight, None, True)[0]))
                return step

            def get_train_dataloader(self, *_):
                return [(CLEAN, torch.tensor(LABELS), torch.tensor([False, False]))] * steps

        rows = Dataset(list(zip(CLEAN, LABELS, strict=True)) * steps)
        options.update(adversarial_mode="online", learning_rate=0.0, per_device_train_batch_size=2)
        args = TrainingArgs(output_dir=str(tmp_path), **options)
        Watching(wrapper, "classification", build(wrapper, synonyms=SYNONYMS), rows, None, args).train()
        return seen[-steps:]

    return run


def formula(wrapper, alpha, beta):
    p, q = (logits(wrapper, texts).softmax(1) for texts in (CLEAN, PERTURBED))
    fit = -(p[[0, 1], LABELS].log() + alpha * q[[0, 1], LABELS].log()) / (1 + alpha)
    return (fit + beta * (p * (p / q).log()).sum(1)).mean()


def test_the_online_loss_is_a_mean_over_rows_and_both_answers_learn(online, wrapper):
    [(loss, gradient)] = online(1, num_epochs=1, num_clean_epochs=0, alpha=3, consistency_weight=5)
    expected = formula(wrapper, 3, 5)
    assert loss == pytest.approx(expected.item(), rel=1e-3)
    [wanted] = torch.autograd.grad(expected, wrapper.model.classifier.weight)
    assert (gradient - wanted).norm() < 1e-3 * wanted.norm()


def test_consistency_is_phased_in_over_a_25th_of_the_online_steps(online, wrapper):
    losses = [loss for loss, _ in online(50, num_epochs=2, num_clean_epochs=1, consistency_weight=4)]
    assert losses[:3] == pytest.approx([formula(wrapper, 1, beta).item() for beta in (2, 4, 4)], rel=1e-3)


def test_a_regressions_loss_is_the_squared_error():
    wrapper, targets = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=1)), torch.tensor([0.25, 3.75])
    trainer = Trainer(wrapper, "regression", training_args=TrainingArgs(alpha=2))
    loss = trainer.training_step(wrapper.model, wrapper.tokenizer, (CLEAN, targets, torch.tensor([False, True])))[0]
    first, second = (logits(wrapper, CLEAN)[:, 0] - targets) ** 2
    assert loss.item() == pytest.approx((first + 2 * second).item() / 2, rel=1e-4)


def test_an_epochs_loss_counts_each_row_once(wrapper, tmp_path):
    rows = [(CLEAN[0], 0), (CLEAN[1], 0), (PERTURBED[0], 1)]
    args = TrainingArgs(1, learning_rate=0.0, per_device_train_batch_size=2, output_dir=str(tmp_path))
    Trainer(wrapper, train_dataset=Dataset(rows), training_args=args).train()
    expected = sum(-logits(wrapper, [text]).log_softmax(1)[0, label].item() for text, label in rows) / 3
    assert tiny.read_jsonl(tmp_path / "metrics.jsonl")[0]["train_loss"] == pytest.approx(expected, rel=1e-4)


def broad_objective(wrapper, labels, edited, original=None, **weights):
    victims = [one and TransformerVictim(one.model, one.tokenizer) for one in (wrapper, original)]
    editor = SimpleNamespace(edit=lambda batch: [(text,) for text in edited])
    return Objective(victims[0], editor, Preset.broad(**weights), labels, original=victims[1])


@pytest.mark.parametrize(("progress", "weight"), [(0.14, 1), (0.9, 5)])
def test_the_broad_loss_of_a_multi_label_model_is_phased_in_slowly(progress, weight):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=3, problem_type="multi_label_classification"))
    objective = broad_objective(wrapper, [(0, 0, 0), (1, 1, 1)], PERTURBED[:1], alpha=3, consistency_weight=2)
    objective.progress = progress
    labels = torch.tensor([[1, 0, 1]])
    loss, _ = objective.loss([(CLEAN[0],)], labels)
    p, q = logits(wrapper, [CLEAN[0], PERTURBED[0]]).sigmoid()
    fit = torch.nn.functional.binary_cross_entropy(p, labels[0].float())
    apart = (p * (p / q).log() + (1 - p) * ((1 - p) / (1 - q)).log()).mean()
    assert loss.item() == pytest.approx((fit + weight * apart).item(), rel=1e-4)


def test_a_rare_class_weighs_more_and_a_row_weighs_one_on_average():
    [[common, rare]] = class_weights([0] * 9 + [1], 2, balance=0.5).tolist()
    assert rare == pytest.approx(3 * common)
    assert 0.9 * common + 0.1 * rare == pytest.approx(1)


def test_class_weights_leave_the_best_scores_where_they_were(wrapper):
    """One text that is in the rare class a tenth of the time is best given a probability of a tenth."""
    labels = [0] * 9 + [1]
    wrapper.model.classifier.weight.data.zero_()
    wrapper.model.classifier.bias.data = torch.tensor([0.9, 0.1]).log()
    loss, _ = broad_objective(wrapper, labels, CLEAN[:1] * 10).loss([(CLEAN[0],)] * 10, torch.tensor(labels))
    [gradient] = torch.autograd.grad(loss, wrapper.model.classifier.bias)
    assert gradient.abs().max() < 1e-6


def test_half_of_a_clean_texts_target_is_the_original_models_answer(wrapper, files):
    original = tiny.load_wrapper(files.hardened)
    loss, _ = broad_objective(wrapper, LABELS, PERTURBED, original).loss(
        [(t,) for t in PERTURBED], torch.tensor([0, 0])
    )
    target = (torch.tensor([1.0, 0.0]) + logits(original, PERTURBED).softmax(1)) / 2
    assert loss.item() == pytest.approx(
        torch.nn.functional.cross_entropy(logits(wrapper, PERTURBED), target).item(), 1e-4
    )
