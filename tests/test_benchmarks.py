"""That the benchmarks count rightly. Nothing here is timed."""

from argparse import Namespace

import torch

from benchmarks import arithmetic, contender, hardening, speed
from tests import tiny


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


def test_hardening_rates(tmp_path, monkeypatch, capsys):
    outcomes = {"a": ["skipped", "succeeded", "succeeded", "failed"], "b": ["failed", "succeeded", "failed", "failed"]}
    logs = [
        tiny.write_jsonl(tmp_path / name, [{}, *({"index": i, "outcome": o} for i, o in enumerate(its_outcomes * 10))])
        for name, its_outcomes in outcomes.items()
    ]
    monkeypatch.setattr("sys.argv", ["hardening", *logs])
    hardening.main()
    shown = capsys.readouterr().out
    assert "| Clean accuracy | 75.0% | 100.0% | +25.0 |" in shown
    assert "| Attack success | 66.7% | 25.0% | -41.7 |" in shown
