"""That the benchmarks count rightly. Nothing here is timed."""

import itertools
from argparse import Namespace
from unittest import mock

import pytest
import torch
from textattack import loggers
from textattack.models.wrappers import HuggingFaceModelWrapper

from benchmarks import arithmetic, baselines, contender, exhaustive, host, precision, scaling, speed, training
from tests import tiny
from textattack_a2t.bridge.loggers import JsonlLogger
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.engine.runtime import bert, packed, products
from textattack_a2t.engine.runtime.precision import approximation


@pytest.fixture
def table(files, monkeypatch, capsys):
    """Runs a benchmark in this process, and gives the cells under its header."""

    def measure(name, rows, args, **changes):
        return contender.measure_here(
            Namespace(**{**vars(args), **changes, "contender": name, "rows": rows, "launched": 0})
        )

    def run(module, *flags):
        assets = ["--model", files.victim, "--synonyms", files.synonyms, "--sentence-encoder", files.encoder]
        monkeypatch.setattr("sys.argv", ["benchmark", files.data, *assets, *map(str, flags)])
        monkeypatch.setattr(module, "measure", measure, raising=False)
        monkeypatch.setattr(arithmetic, "best_rate", lambda device, **_: 1e9)
        module.main()
        printed = capsys.readouterr().out
        return [line[2:-2].split(" | ") for line in printed.rpartition("| --- |\n")[2].splitlines() if line[:1] == "|"]

    return run


@pytest.mark.slow
def test_contenders_attack_the_same_rows(table, tmp_path):
    stock, *ours = table(speed, "--rows", 8, "--stock-rows", 8, "--plot", tmp_path / "plot.png")
    assert [row[2] for row in ours] == ["a2t", "a2t-turbo", "a2t-strong"]
    assert ours[0][5] == stock[5] != "0 of 8"
    assert all(float(row[4][:-1]) == pytest.approx(float(stock[3]) / float(row[3]), rel=0.02, abs=0.06) for row in ours)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("onednn", [False, True])
def test_operations_are_counted_once(monkeypatch, onednn):
    monkeypatch.setattr(products, "USE_ONEDNN", onednn)
    layer, x = torch.nn.Linear(256, 300), torch.ones(40, 256)
    with arithmetic.counting() as count:
        layer(x)
        bert.linear(layer, x)
        with approximation(layer, "cpu")():
            bert.linear(layer, x)
            packed.side_by_side([layer, layer], x)
    assert count == {False: 2 * 2 * 40 * 256 * 300, True: 3 * 2 * 40 * 256 * 300}


@pytest.mark.slow
def test_baselines_are_timed_with_both_victims(table, monkeypatch):
    calls, call = [], HuggingFaceModelWrapper.__call__
    monkeypatch.setattr(
        HuggingFaceModelWrapper, "__call__", lambda self, texts: calls.extend(texts) or call(self, texts)
    )
    assert table(baselines, "--attacks", "pwws", "--rows", 3)[0][-1] == "3"
    assert len(calls) == len(set(calls)) > 3  # Only stock's turn goes through the wrapper.


def test_no_search_beats_the_exhaustive_one(table):
    *ours, every = table(exhaustive, "--rows", 12, "--most-texts", 50)
    assert 0 < max(int(row[2]) for row in ours) <= int(every[2]) == int(every[1].split()[0])


def test_the_recording_stands_in_for_the_models(wrapper, build, monkeypatch):
    attack = build(wrapper)
    rows = tiny.reviews(6)
    with host.Recording().standing_in():
        first = tiny.digest(tiny.run_attack(attack, rows))
        Runner(attack).clear_caches()
        monkeypatch.setattr(packed, "_encode", None)
        assert tiny.digest(tiny.run_attack(attack, rows)) == first


@pytest.mark.slow
def test_the_hosts_time_is_given_for_each_recipe(table):
    assert [row[0] for row in table(host, "--rows", 4, "--recipes", "a2t", "a2t-black-box")] == ["a2t", "a2t-black-box"]


def test_both_precisions_are_timed_at_each_length(table, monkeypatch):
    monkeypatch.setattr(products, "SMALL", 1000)
    monkeypatch.setitem(contender.CLOCKS, "cpu", itertools.count().__next__)  # Every pass takes one second.
    found = table(precision, "--lengths", 8, 30, "--tokens", 64, "--clock", "cpu")
    assert found == [["8", "64", "64"], ["30", "60", "60"]]


@pytest.mark.slow
def test_jobs_grow_tenfold(table):
    smallest, more, longer = table(scaling, "--rows", 4, "--recipes", "a2t")
    assert smallest[4] == "1.0×" and min(float(row[4][:-1]) for row in (more, longer)) > 5


@pytest.mark.slow
def test_both_trainers_attack_and_their_rows_are_counted(table, monkeypatch):
    stock, ours = mock.Mock(wraps=loggers.CSVLogger.log_attack_result), mock.Mock(wraps=JsonlLogger.write)
    monkeypatch.setattr(loggers.CSVLogger, "log_attack_result", lambda *args: stock(*args))
    monkeypatch.setattr(JsonlLogger, "write", lambda *args: ours(*args))
    rows = table(training, "--rows", 10, "--contenders", "stock", "a2t-turbo")
    assert [(row[0], int(row[-1])) for row in rows] == [("stock", stock.call_count), ("a2t-turbo", ours.call_count)]
    assert min(stock.call_count, ours.call_count) >= 6  # A fifth of the rows, in each of three epochs.
