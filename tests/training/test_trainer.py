"""Algorithm 1, through the Trainer."""

import math
from pathlib import Path

import pytest
import textattack
import torch
from textattack.datasets import Dataset

from benchmarks.stock import build_stock
from tests import tiny
from textattack_a2t import A2TError, Trainer, TrainingArgs
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training import updates

ROWS = tiny.reviews(50)


@pytest.fixture
def train(wrapper, tmp_path):
    """By default at a learning rate of zero, so that the victim stays as easy to fool as it was."""

    def run(attack=None, rows=None, evaluation=ROWS[:10], cls=Trainer, **options):
        defaults = {"learning_rate": 0.0, "per_device_train_batch_size": 8, "overwrite": True}
        args = TrainingArgs(**{**defaults, "output_dir": str(tmp_path / "out"), **options})
        cls(wrapper, "classification", attack, rows or Dataset(ROWS), evaluation and Dataset(evaluation), args).train()
        return tiny.read_jsonl(Path(args.output_dir, "metrics.jsonl"))

    return run


def attacked(tmp_path, epoch):
    return tiny.read_jsonl(tmp_path / "out" / f"attack-train-{epoch}.jsonl")[1:]


def same_weights(folder, other):
    first, second = (tiny.load_wrapper(f).model.state_dict() for f in (folder, other))
    return all(torch.equal(first[name], second[name]) for name in first)


def test_training_hardens_the_model(train, wrapper, build, tmp_path):
    def successes(model):
        return list(map(outcome_of, tiny.run_attack(build(model), tiny.reviews(40, seed=9)))).count("succeeded")

    before = successes(wrapper)
    metrics = train(build(wrapper), learning_rate=3e-3, gamma=1.0, num_epochs=6)
    assert successes(tiny.load_wrapper(tmp_path / "out" / "last_model")) < before / 2
    assert metrics[-1]["eval_accuracy"] == 1


@pytest.mark.slow
def test_algorithm_1(train, wrapper, build, tmp_path, log):
    attack = build(wrapper)
    metrics = train(attack)
    assert [(m["epoch"], m["adversarial"], m["examples_found"]) for m in metrics] == [
        (1, False, 0),
        (2, True, 10),
        (3, True, 10),
        (4, True, 10),
    ]
    orders = [[line["index"] for line in attacked(tmp_path, epoch)] for epoch in (2, 3, 4)]
    assert len({tuple(order) for order in orders}) == 3
    assert attacked(tmp_path, 2)[-1]["outcome"] == "succeeded"  # It stops at the last example that it needs.
    assert metrics[1]["rows_attacked"] == len(orders[0]) < len(ROWS)
    assert metrics[1]["assets"]["pos_tagger"] == "portable"
    assert min(metrics[1]["generation_seconds"], metrics[1]["training_seconds"]) > 0
    assert "Epoch 2: 10 adversarial examples found" in log.text
    assert tiny.read_jsonl(tmp_path / "out" / "attack-train-2.jsonl")[0]["query_budget"] == 200
    assert attack.goal_function.query_budget == 2000

    train(attack)
    assert [line["index"] for line in attacked(tmp_path, 2)] == orders[0]
    train(attack, random_seed=1)
    assert [line["index"] for line in attacked(tmp_path, 2)] != orders[0]


@pytest.mark.parametrize("alpha", [0, 1, 3])
def test_the_loss_weighs_adversarial_rows_by_alpha(wrapper, alpha):
    texts, labels = ["the film was good .", "dull", "the cast was fine ."], [1, 1, 0]
    first, second, third = (-math.log(wrapper([t]).softmax(1)[0, y]) for t, y in zip(texts, labels, strict=True))
    batch = (texts, torch.tensor(labels), torch.tensor([False, True, False]))
    loss, _, _ = Trainer(wrapper, training_args=TrainingArgs(alpha=alpha)).training_step(
        wrapper.model, wrapper.tokenizer, batch
    )
    assert loss.item() == pytest.approx((first + alpha * second + third) / 3, rel=1e-4)


def test_the_parents_steps_can_be_overridden_and_see_both_sets(train, wrapper, build):
    calls, seen = set(), []

    class Watching(Trainer):
        def training_step(self, model, tokenizer, batch):
            seen.extend(zip(batch[0], batch[1].tolist(), batch[2].tolist(), strict=True))
            assert model.training
            return super().training_step(model, tokenizer, batch)

    names = {"get_optimizer_and_scheduler", "get_train_dataloader", "get_eval_dataloader", "evaluate_step", "evaluate"}
    for name in names:
        setattr(Watching, name, lambda self, *args, name=name: calls.add(name) or getattr(Trainer, name)(self, *args))
    # A label map that is applied twice would flip the adversarial rows' labels back.
    flipped = Dataset([(text, 1 - label) for text, label in ROWS], label_map={0: 1, 1: 0}, label_names=["up", "down"])
    train(build(wrapper), flipped, cls=Watching, num_epochs=1, num_clean_epochs=0)
    assert calls == names
    assert sorted((text, label) for text, label, adversarial in seen if not adversarial) == sorted(ROWS)
    examples = [(text, label) for text, label, adversarial in seen if adversarial]
    assert len(examples) == 10
    assert all(wrapper([text]).argmax().item() != label for text, label in examples)


def test_a_stock_attack_works_and_leaves_no_gradient_behind(files, train, wrapper):
    class Checking(Trainer):
        def training_step(self, model, tokenizer, batch):
            assert all(parameter.grad is None for parameter in model.parameters())
            return super().training_step(model, tokenizer, batch)

    metrics = train(build_stock(wrapper, tiny.SYNONYMS, files.encoder), cls=Checking, num_epochs=2, gamma=0.06)
    assert metrics[1]["examples_found"] == 3


def test_a_stock_attack_may_trip_over_a_row_but_not_over_all(train, wrapper, log):
    attack = textattack.attack_recipes.DeepWordBugGao2018.build(wrapper)
    odd = "a <SPLIT> good film"
    rows = Dataset([(odd, wrapper([odd]).argmax().item()), *ROWS[:9]])
    whole = attack.attack
    attack.attack = lambda text, label: int("odd") if text.text == odd else whole(text, label)
    metrics = train(attack, rows, num_epochs=2, gamma=1.0)
    assert (metrics[1]["outcomes"]["error"], metrics[1]["rows_attacked"]) == (1, 10)
    assert "fails on the row at index 0" in log.text
    attack.attack = lambda *_: int("broken")
    with pytest.raises(ValueError, match="broken"):
        train(attack)


def test_the_rate_ends_at_zero_when_examples_fall_short(train, wrapper, build, log):
    attack = build(wrapper, synonyms={"film": ["film"]})
    metrics = train(attack, learning_rate=1e-6, gamma=1.0, gradient_accumulation_steps=3, num_warmup_steps=0)
    assert [m["learning_rate"] for m in metrics] == pytest.approx([1e-6 * left / 18 for left in (15, 10, 5, 0)])
    assert "gave only 0 of the 50" in log.text


def test_accumulation_with_a_remainder_equals_one_large_batch(files, tmp_path):
    class Plain(Trainer):
        def get_optimizer_and_scheduler(self, model, steps):
            return torch.optim.SGD(model.parameters(), 0.5), None

    weights = []
    for size, steps in ((8, 1), (4, 2)):  # 22 rows make steps of 4+4, 4+4 and 4+2.
        wrapper = tiny.load_wrapper(files.victim)
        options = {"per_device_train_batch_size": size, "gradient_accumulation_steps": steps}
        args = TrainingArgs(num_epochs=1, output_dir=str(tmp_path / str(size)), **options)
        Plain(wrapper, train_dataset=Dataset([(text, 0) for text, _ in ROWS[:22]]), training_args=args).train()
        weights.append(wrapper.model.classifier.weight)
    torch.testing.assert_close(*weights)


def test_sparse_embedding_gradients_change_nothing(files, tmp_path, monkeypatch):
    class Plain(Trainer):  # Adam would hide a gradient of the wrong size.
        def get_optimizer_and_scheduler(self, model, steps):
            return torch.optim.SGD(model.parameters(), 0.5), None

        def training_step(self, model, tokenizer, batch):
            sparse.add(model.get_input_embeddings().sparse)
            return super().training_step(model, tokenizer, batch)

    moves = []
    for size in (0, updates.LARGE_TABLE):
        monkeypatch.setattr(updates, "LARGE_TABLE", size)
        wrapper, args = tiny.load_wrapper(files.victim), TrainingArgs(2, output_dir=str(tmp_path / str(size)))
        table, sparse = wrapper.model.get_input_embeddings(), set()
        before = table.weight.detach().clone()
        Plain(wrapper, train_dataset=Dataset([(text, 0) for text, _ in ROWS]), training_args=args).train()
        assert (sparse, table.sparse) == ({size == 0}, False)
        moves.append(table.weight - before)
    assert moves[0].abs().max() > 1e-3
    torch.testing.assert_close(*moves, atol=1e-5, rtol=0)


def test_the_adversarial_set_is_kept_between_attacks(train, wrapper, build):
    metrics = train(build(wrapper), attack_epoch_interval=2)
    assert [(m["examples_found"], m["examples_used"]) for m in metrics] == [(0, 0), (10, 10), (0, 10), (10, 10)]


def test_best_model_is_the_best_adversarial_epoch_and_stopping_is_early(train, wrapper, build, tmp_path):
    scores = iter([0.9, 0.5, 0.7, 0.7, 0.6])

    class Scripted(Trainer):
        def evaluate(self):
            return next(scores)

    options = {"checkpoint_interval_epochs": 1, "early_stopping_epochs": 1, "load_best_model_at_end": True}
    metrics = train(build(wrapper), cls=Scripted, learning_rate=1e-4, num_epochs=9, **options)
    assert [m["best"] for m in metrics] == [False, True, True, True, False]  # A tie is no reason to go on.
    out = tmp_path / "out"
    assert same_weights(out / "best_model", out / "checkpoint-epoch-4")
    assert same_weights(out / "last_model", out / "checkpoint-epoch-5")
    assert torch.equal(wrapper.model.classifier.weight, tiny.load_wrapper(out / "best_model").model.classifier.weight)


def test_odd_runs_warn_and_go_on(train, wrapper, build, tmp_path, log):
    wrong = Dataset([(text, 1 - label) for text, label in ROWS])
    metrics = train(build(wrapper), wrong, evaluation=None, num_epochs=2, num_warmup_steps=500)
    assert (metrics[1]["outcomes"], metrics[1]["eval_accuracy"]) == ({"skipped": 50}, None)
    assert "no evaluation set" in log.text
    assert "warm-up lasts all" in log.text
    assert (tmp_path / "out" / "best_model" / "config.json").is_file()


def test_a_finished_run_is_not_overwritten_unasked(train, tmp_path):
    metrics = train(num_epochs=1, checkpoint_interval_steps=7)
    assert (tmp_path / "out" / "checkpoint-step-7").is_dir()
    with pytest.raises(A2TError, match="overwrite"):
        train(overwrite=False)
    assert tiny.read_jsonl(tmp_path / "out" / "metrics.jsonl") == metrics


def test_a_nan_loss_saves_no_model(train, wrapper, tmp_path):
    wrapper.model.classifier.bias.data[0] = math.nan
    with pytest.raises(A2TError, match="NaN or infinite after step 0"):
        train()
    assert not list((tmp_path / "out").glob("*_model"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gamma": 20}, "`gamma` is 20"),
        ({"gamma": 0.2, "num_train_adv_examples": 5}, "only one"),
        ({"alpha": -1}, "alpha"),
        ({"num_epochs": 1}, "would never run"),
        ({"rows": Dataset([*ROWS, ("a", 2)])}, "training row at index 50 has the label 2"),
        ({"evaluation": [((None,), 1)]}, "evaluation row at index 0 has no text"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(train, wrapper, build, tmp_path, options, message):
    with pytest.raises(A2TError, match=message):
        train(build(wrapper), **options)
    assert not (tmp_path / "out").exists()


def test_textattacks_own_arguments_and_a_plain_torch_model(tmp_path):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.EmbeddingBag(len(tiny.WORDS), 8), torch.nn.Linear(8, 2))
    wrapper = textattack.models.wrappers.PyTorchModelWrapper(
        model, lambda texts: [[tiny.WORDS.index(word) for word in text.split()[:4]] for text in texts]
    )
    args = textattack.TrainingArgs(num_epochs=5, learning_rate=0.1, output_dir=str(tmp_path))
    trainer = Trainer(wrapper, train_dataset=Dataset(ROWS), eval_dataset=Dataset(ROWS), training_args=args)
    trainer.train()
    assert trainer.evaluate() == 1
    assert (tmp_path / "best_model" / "pytorch_model.bin").is_file()


@pytest.mark.parametrize("mode", ["paper", "online", "broad"])
def test_no_victim_is_built_for_a_batch(train, wrapper, build, monkeypatch, mode):
    built = []
    construct = TransformerVictim.__init__
    monkeypatch.setattr(TransformerVictim, "__init__", lambda *a, **k: built.append(1) or construct(*a, **k))
    attack = build(wrapper)
    counts = []
    for batch_size in (50, 5):
        built.clear()
        train(attack, adversarial_mode=mode, num_epochs=2, per_device_train_batch_size=batch_size)
        counts.append(len(built))
    assert counts[1] <= counts[0]


def test_the_log_has_no_stray_lines(cli, files, log, capfd):
    cli("train", "--model", files.base, "--dataset-from-file", files.data, "--epochs", 1, "--output-dir", "out")
    printed = log.text + capfd.readouterr().err
    assert "Epoch 1: training" in printed
    assert "0 adversarial examples" not in printed
    assert "You should probably TRAIN" not in printed
