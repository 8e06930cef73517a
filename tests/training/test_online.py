"""The online mode."""

import itertools

import pytest
import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from textattack_a2t import A2TMLM, A2TError, Trainer, TrainingArgs, load_dataset
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.first_order import FirstOrder, Slot
from textattack_a2t.training.objective import Objective, Preset
from textattack_a2t.training.online import OnlineEditor


def step(wrapper, attack, texts, labels, columns=("text",), alpha=1, weight=3):
    victim = TransformerVictim(wrapper.model, wrapper.tokenizer)
    mode = Objective(victim, OnlineEditor(victim, compiled(attack), columns), Preset.online(alpha, weight), labels)
    rows = [(text,) if isinstance(text, str) else text for text in texts]
    return mode.loss(rows, torch.tensor(labels))[0], mode


@pytest.mark.slow
def test_it_hardens_the_model_and_saves_its_examples(files, build, tmp_path):
    def trained(online):
        torch.manual_seed(1)
        wrapper, rows = tiny.load_wrapper(files.base), Dataset(tiny.reviews(96))
        options = {"learning_rate": 2e-3, "per_device_train_batch_size": 8, "num_epochs": 7, "num_clean_epochs": 3}
        options.update(adversarial_mode="online" if online else "paper", random_seed=1, overwrite=True)
        args = TrainingArgs(output_dir=str(tmp_path), **options)
        Trainer(wrapper, "classification", build(wrapper) if online else None, rows, rows, args).train()
        results = tiny.run_attack(build(wrapper), tiny.reviews(40, seed=9))
        return wrapper, list(map(outcome_of, results)).count("succeeded")

    (_, natural), (wrapper, hardened) = trained(False), trained(True)
    metrics = tiny.read_jsonl(tmp_path / "metrics.jsonl")
    assert hardened < natural / 4
    assert [(m["adversarial"], m["rows_attacked"]) for m in metrics] == [*[(False, 0)] * 3, *[(True, 96)] * 4]
    assert metrics[-1]["eval_accuracy"] == 1
    assert len(load_dataset(tmp_path / "adversarial-4.jsonl", wrapper)) == metrics[3]["examples_found"] > 24
    assert "consistency loss" in (tmp_path / "best_model" / "README.md").read_text()


@pytest.mark.parametrize(("alpha", "weight"), [(0, 3), (1, 0), (3, 2)])
def test_the_loss(wrapper, build, alpha, weight):
    loss, mode = step(
        wrapper, build(wrapper, synonyms={"good": ["fine"]}), ["the film was good ."], [1], alpha=alpha, weight=weight
    )
    assert mode.examples == [(("the film was fine .",), 1)]
    p, q = wrapper(["the film was good .", "the film was fine ."]).softmax(1)
    expected = -(p[1].log() + alpha * q[1].log()) / (1 + alpha) + weight * (p * (p / q).log()).sum()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-3)
    assert all(parameter.grad is None for parameter in wrapper.model.parameters())


def test_the_first_order_gain():
    tokenizer, table, gradient = tiny.wordpiece(), torch.nn.Embedding(99, 4), torch.randn(3, 4)

    def gain(word):
        old, new = (table(torch.tensor(tokenizer.encode(w, add_special_tokens=False))).mean(0) for w in ("goods", word))
        return (gradient[1:].sum(0) @ (new - old)).item()

    words = ["fine", "unlovely", "odd", "tale"]
    slots = [Slot("film", False, [0]), Slot("goods", True, [1, 2])]
    none, found = FirstOrder(tokenizer, lambda word: words * (word == "goods")).best_swaps(slots, gradient, table)
    best = max(["goods", *words], key=gain)
    assert (none, found) == ((0, "film"), (pytest.approx(gain(best), abs=1e-5), best))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "deberta-v2", "modernbert", "gpt2"])
def test_pairs_on_every_tokenizer(build, family):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained(family, num_labels=3))
    pairs = [("the film was good", "GOOD <b>film</b>, the " + "dull story and bad music " * n) for n in (1, 3, 900)]
    loss, mode = step(wrapper, build(wrapper), [*pairs, ("", "")], [0, 1, 2, 0], ("a", "b"))
    loss.backward()
    assert len(mode.examples) == 3
    assert mode._editor.candidates("Great") == ["Good", "Grand", "Fine", "Decent"]
    assert "quickly" not in mode._editor.candidates("film")
    reach = {word: mode._editor.candidates(word) for word in tiny.SYNONYMS}
    for (first, second), ((kept, edited), _) in zip(pairs, mode.examples, strict=True):
        words = itertools.zip_longest(*(text.replace(">", " ").replace("<", " ").split() for text in (second, edited)))
        swaps = [(old, new) for old, new in words if old != new]
        assert kept == first
        assert 1 <= len(swaps) <= (4 if len(second) < 100 else 6)
        assert all(new.lower() in reach[old.lower()] and new.isupper() == old.isupper() for old, new in swaps)


@pytest.mark.parametrize(("rate", "boost"), [(1e-5, 40), (5e-5, 40), (2e-4, 10), (0.01, 1)])
def test_the_embeddings_move_further_than_the_optimizer_moves_them(wrapper, build, rate, boost):
    table, (_, mode) = wrapper.model.get_input_embeddings().weight, step(wrapper, build(wrapper), ["good"], [1])
    before = table.detach().clone()
    with mode.step(1.0, rate):
        table.data[7] += 0.01
    torch.testing.assert_close((table - before).sum(1).nonzero().flatten(), torch.tensor([7]))
    torch.testing.assert_close(table[7], before[7] + 0.01 * boost)


def test_it_needs_a_table_of_synonyms(files, wrapper, tmp_path):
    options = {key: files.options[key] for key in ("masked_lm", "sentence_encoder", "pos_tagger")}
    args = TrainingArgs(adversarial_mode="online", output_dir=str(tmp_path / "out"))
    for attack in (None, A2TMLM.build(wrapper, **options)):
        with pytest.raises(A2TError, match="attack"):
            Trainer(wrapper, attack=attack, train_dataset=Dataset(tiny.reviews(4)), training_args=args).train()
    assert not (tmp_path / "out").exists()
