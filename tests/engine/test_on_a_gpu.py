"""Every recipe and training mode on the simulated GPU: the CPU's results, from few launches and waits.

A GPU is only as fast as the host that feeds it, so the ceilings stand in for timing. The passes themselves are also
tested on a real GPU where there is one.
"""

import copy
import random
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_post_hook

from tests import tiny
from tests.engine.victims.rows import PACKED, PAIRS, SINGLES
from tests.simulated_gpu import simulated_gpu
from textattack_a2t import attack
from textattack_a2t.engine.goals import own_gradient
from textattack_a2t.engine.scheduler import Later, now
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.transformer import TransformerVictim


@pytest.fixture
def gpu():
    with simulated_gpu() as device:
        yield device


@pytest.fixture(params=["simulated", "real"])
def any_gpu(request):
    if request.param == "real" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    with simulated_gpu() if request.param == "simulated" else nullcontext():
        yield


def short_texts(count):
    draw = random.Random(0)
    return [" ".join(draw.choices([*tiny.SYNONYMS, "the", "was", "cast"], k=draw.randint(5, 20))) for _ in range(count)]


def test_the_simulator_catches_what_cuda_would(gpu):
    on_device = torch.ones(3, device="cuda")
    with pytest.raises(RuntimeError, match="same device"):
        on_device + torch.ones(3)
    with pytest.raises(TypeError, match="numpy"):
        on_device.numpy()
    gpu.reset()
    early = (on_device * 2).view(1, 3).to("cpu", non_blocking=True)
    assert early.isnan().all()
    assert (gpu.launches, gpu.waits, gpu.downloaded) == ({"mul": 1, "transfer": 1}, {}, 12)
    on_device[[0]].item()
    assert gpu.waits.total() == 2
    assert early.tolist() == [[2, 2, 2]]


@pytest.mark.parametrize("family", [*PACKED, "albert", "llama"])
def test_a_victim_follows_its_model_to_the_gpu(any_gpu, family):
    model, tokenizer = tiny.untrained(family)
    on_cpu = TransformerVictim(copy.deepcopy(model), tokenizer)
    moved = TransformerVictim(model, tokenizer)
    model.cuda()
    for rows in (SINGLES, PAIRS):
        requests = [GradientRequest(row, own_gradient, on_cpu.align(Text.split(row))) for row in rows]
        assert moved.probabilities(rows) == pytest.approx(on_cpu.probabilities(rows), abs=1e-3)
        importances = [np.concatenate(victim.importance(requests)) for victim in (moved, on_cpu)]
        np.testing.assert_allclose(*importances, rtol=1e-2, atol=1e-6)
        torch.testing.assert_close(moved.pooled(rows), on_cpu.pooled(rows), atol=1e-3, rtol=0)


def test_estimates_in_half_precision_are_near_the_cpus(any_gpu):
    model, tokenizer = tiny.untrained("bert", initializer_range=0.1)
    texts = [Text.split([text]) for text in short_texts(3)]

    def estimates(victim):
        contexts = victim.freeze([(text.columns, own_gradient) for text in texts])
        edited = [[text.swap(2, word).columns for word in ("", "x y", *tiny.NOUNS)] for text in texts]
        return np.array(now(victim.estimate(list(zip(contexts, [t.columns for t in texts], edited, strict=True)))))

    expected = estimates(TransformerVictim(model, tokenizer))
    found = estimates(TransformerVictim(model.cuda(), tokenizer).approximate())
    assert 0 < abs(found - expected).max() < 0.03 * abs(expected).max()


@pytest.mark.parametrize("family", PACKED)
def test_the_host_does_not_wait_until_it_reads_the_logits(gpu, family):
    model, tokenizer = tiny.untrained(family)
    victim = TransformerVictim(model.cuda(), tokenizer, max_rows=2)
    gpu.reset()
    answers = victim.predict(SINGLES)
    assert isinstance(answers, Later) and not gpu.waits
    assert np.isfinite(answers.wait()).all() and gpu.waits.total() == 1


def test_a_batch_that_does_not_fit_is_split(gpu):
    model, tokenizer = tiny.untrained("bert")
    victim = TransformerVictim(model.cuda(), tokenizer)
    rows = [(text,) for text in short_texts(12)]
    expected = now(victim.predict(rows))
    gpu.largest_tensor = 20_000
    assert now(victim.predict(rows)) == pytest.approx(expected, abs=1e-5)
    assert victim.runtime.tokens < 400


@pytest.mark.slow
def test_turbo_on_twelve_layers_finds_a2ts_successes_from_few_launches(files):
    model, tokenizer = tiny.untrained("bert", num_hidden_layers=12)
    texts = short_texts(100)
    exact = attack((model, tokenizer), texts, **files.options).to_frame()
    with simulated_gpu() as gpu:
        turbo = attack((model.cuda(), tokenizer), texts, recipe="a2t-turbo", **files.options).to_frame()
    assert (turbo.outcome == "succeeded").sum() >= 0.95 * (exact.outcome == "succeeded").sum() > 50
    assert gpu.launches.total() <= 80 * len(texts), gpu.launches
    assert gpu.waits.total() <= len(texts), gpu.waits


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "launches", "waits"),
    [
        ("a2t", 32, 0.8),
        ("a2t-mlm", 46, 1.1),
        ("a2t-turbo", 52, 1),
        ("a2t-strong", 42, 1),
        ("a2t-fluent", 88, 1.4),
        ("a2t-evasion", 18, 0.4),
        ("a2t-black-box", 33, 0.8),
    ],
)
def test_a_recipe_gives_the_cpus_results(files, wrapper, recipe, launches, waits):
    """The ceilings are for each row, and about a fifth above today's counts."""
    texts = [text for text, _ in tiny.reviews(40)]
    on_cpu = attack(wrapper, texts, recipe=recipe, **files.options).to_frame()
    with simulated_gpu() as gpu:
        wrapper.model.cuda()
        on_gpu = attack(wrapper, texts, recipe=recipe, **files.options).to_frame()
    assert on_cpu.queries.sum() > len(texts)
    if recipe == "a2t-turbo":  # Only on a GPU does so small a model run in low precision.
        assert on_gpu.outcome.tolist() == on_cpu.outcome.tolist()
    else:
        assert on_gpu.equals(on_cpu)
    assert gpu.launches.total() <= launches * len(texts), gpu.launches
    assert gpu.waits.total() <= waits * len(texts), gpu.waits


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "launches", "waits"), [("paper", 9, 0.3), ("online", 32, 0.3), ("broad", 36, 0.35)])
def test_a_training_mode_gives_the_cpus_weights(cli, files, mode, launches, waits):
    """The ceilings are for each row in an optimizer step, so they leave out loading, evaluating and saving."""
    command = ["train", "--attack", "a2t", "--model", files.victim, "--dataset-from-file", files.data, *files.flags]
    command += ["--eval-dataset-from-file", files.data, "--adversarial-mode", mode, "--lr", 1e-3, "--save-last"]
    command += ["--epochs", 1, "--num-clean-epochs", 0, "--num-warmup-steps", 0, "--per-device-train-batch-size", 20]
    cli(*command, "--output-dir", "cpu")
    totals = []
    after_step = register_optimizer_step_post_hook(lambda *_: totals.append((gpu.launches.copy(), gpu.waits.copy())))
    with after_step, simulated_gpu() as gpu:
        cli(*command, "--output-dir", "gpu")

    before = load_file(f"{files.victim}/model.safetensors")
    on_cpu, on_gpu = (load_file(f"{folder}/last_model/model.safetensors") for folder in ("cpu", "gpu"))
    moved = sum((on_cpu[name] - before[name]).abs().sum() for name in before)
    assert sum((on_cpu[name] - on_gpu[name]).abs().sum() for name in before) < 0.05 * moved
    step_launches, step_waits = (second - first for first, second in zip(totals[0], totals[1], strict=True))
    assert 0 < step_launches.total() <= 20 * launches, step_launches
    assert step_waits.total() <= 20 * waits, step_waits


@pytest.mark.slow
def test_a_command_puts_a_named_model_on_the_gpu(gpu, cli, files):
    command = ["attack", "--recipe", "a2t-evasion", "--model-from-huggingface", files.victim]
    cli(*command, "--dataset-from-file", files.data, "--num-examples", 2)
    assert gpu.launches["native_layer_norm_backward"] > 0
