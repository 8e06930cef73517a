"""Our runner under TextAttack's own `Attacker`."""

import queue
import random
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import textattack
import torch

from tests import tiny
from tests.simulated_gpu import simulated_gpu

ROWS = [*tiny.reviews(30), ("the film was good .", 0)]


def test_attacker_leaves_the_global_random_state(wrapper, build):
    def draws(between):
        textattack.shared.utils.set_seed(1)
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()

    attack = build(wrapper)
    assert draws(lambda: tiny.run_attack(attack, tiny.reviews(4), shuffle=True)) == draws(lambda: None)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_run_with_no_success_gets_no_warning_from_numpy(wrapper, build):
    results = tiny.run_attack(build(wrapper, synonyms={"film": ["film"]}), tiny.reviews(3))
    assert not any(isinstance(result, textattack.attack_results.SuccessfulAttackResult) for result in results)


def test_a_parallel_runs_csv_keeps_formulas_as_text(wrapper, build, tmp_path):
    """TextAttack's own loop, with a call in place of a worker on a GPU."""

    def pool(count, work, args):
        attack, *_, jobs, done = args
        place, text, label = jobs.get()
        done.put((place, attack.attack(text, label)))
        return mock.Mock()

    attack = build(wrapper)
    with (
        mock.patch("torch.cuda.device_count", return_value=1),
        mock.patch("torch.multiprocessing.Pool", pool),
        mock.patch("torch.multiprocessing.Queue", queue.Queue),
        mock.patch("textattack.attacker.pytorch_multiprocessing_workaround"),
    ):
        tiny.run_attack(attack, [("=1+1 was good", 1)], parallel=True, log_to_csv=str(tmp_path / "a.csv"))
    assert pd.read_csv(tmp_path / "a.csv")["original_text"][0].startswith("'=1+1")


@pytest.mark.parametrize(
    "options",
    [
        {"num_examples": 7, "num_examples_offset": 3},
        {"num_examples": 12, "shuffle": True},
        {"num_examples": 5, "num_examples_offset": 26, "attack_n": True},
        {"num_examples": None, "num_successful_examples": 4},
    ],
)
def test_textattacks_flags_choose_the_same_rows_as_its_serial_loop(wrapper, build, options):
    class Serial(textattack.Attack):
        def attack(self, *args):
            return batched.attack(*args)

    batched, parts = build(wrapper), build(wrapper)
    serial = Serial(parts.goal_function, [], parts.transformation, parts.search_method)
    assert tiny.digest(tiny.run_attack(batched, ROWS, **options)) == tiny.digest(
        tiny.run_attack(serial, ROWS, **options)
    )


def test_running_an_attacker_twice_gives_one_set_of_results(wrapper, build):
    args = textattack.AttackArgs(num_examples=6, disable_stdout=True)
    attacker = textattack.Attacker(build(wrapper), textattack.datasets.Dataset(ROWS), args)
    assert tiny.digest(attacker.attack_dataset()) == tiny.digest(attacker.attack_dataset())
    assert len(attacker.attack_log_manager.results) == 6


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_model_is_attacked_where_it_is(wrapper, build, log, device):
    expected = tiny.digest(tiny.run_attack(build(wrapper), ROWS[:4]))
    with simulated_gpu():
        attack = build(wrapper)
        wrapper.model.to(device)  # After the attack was built, as TextAttack's own loop would.
        assert tiny.digest(tiny.run_attack(attack, ROWS[:4])) == expected
        assert wrapper.model.device.type == device
    assert ("attacked where it is, on the CPU" in log.text) == (device == "cpu")
