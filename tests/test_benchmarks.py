"""That the benchmarks count rightly. Nothing here is timed."""

from argparse import Namespace

import torch
from textattack.models.wrappers import HuggingFaceModelWrapper

from benchmarks import arithmetic, baselines, contender, speed


def test_contenders_attack_the_same_rows(files, monkeypatch):
    monkeypatch.setattr(arithmetic, "best_rate", lambda device: 1.0)
    flags = [files.data, "--model", files.victim, "--synonyms", files.synonyms, "--sentence-encoder", files.encoder]
    job = {**vars(contender.parser("").parse_args(flags)), "rows": 8, "tagger": "nltk", "launched": 0}
    ours, stock, padded = (contender._run(Namespace(**job, contender=c)) for c in ("ours", "stock", "stock-padded"))
    assert ours.outcomes == stock.outcomes == padded.outcomes
    assert ours.flops < padded.flops < stock.flops
    cells = speed.line(stock._replace(seconds=12.0), ours._replace(seconds=4.0)).split(" | ")
    assert cells[3:6] == ["1.50", "3.0", f"{stock.outcomes.count('succeeded')} of 8"]


def test_operations_are_counted():
    with arithmetic.counting() as count:
        torch.nn.Linear(5, 7)(torch.ones(3, 5))
    assert count.flops == 2 * 3 * 5 * 7


def test_baselines_are_timed_with_both_victims(files, monkeypatch, capsys):
    calls, call = [], HuggingFaceModelWrapper.__call__
    monkeypatch.setattr(
        HuggingFaceModelWrapper, "__call__", lambda self, texts: calls.extend(texts) or call(self, texts)
    )
    flags = ["--model", files.victim, "--synonyms", files.synonyms, "--attacks", "pwws", "--rows", "3"]
    monkeypatch.setattr("sys.argv", ["baselines", files.data, *flags])
    baselines.main()
    assert capsys.readouterr().out.endswith("× | 3 |\n")
    assert len(calls) == len(set(calls)) > 3  # Only stock's turn goes through the wrapper.
