import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from textattack.constraints import Constraint
from textattack.constraints.overlap import MaxWordsPerturbed

from tests import tiny
from textattack_a2t import A2TError, audit_constraint
from textattack_a2t.assets.synonyms import ANTONYMS, load_table
from textattack_a2t.audit import calibration, protocol

TEXTS = ["A young boy is happy in the big, quiet house by the river.", "The film was boring.", "Zxqv."]


class Oracle(Constraint):
    """Knows the antonyms."""

    antonyms = load_table(ANTONYMS)

    def _check_constraint(self, text, reference):
        swaps = zip(reference.words, text.words, strict=True)
        text.attack_attrs["similarity_score"] = -sum(new in self.antonyms.get(old, ()) for old, new in swaps)
        return True


@pytest.mark.slow
def test_a_constraint_from_python_and_the_guard_against_counting_edits(files):
    rows = [(text, text.replace("film", "movie"), 1) for text in dict(tiny.reviews(99))]
    rows += [(text, "a b c d e " + text[:5], 0) for text in dict(tiny.reviews(99))]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
    report = audit_constraint({"oracle": Oracle(True)}, dataset=pd.DataFrame({"text": TEXTS}), let_through=0, match=-1)
    found = report.summary["scorers"]["oracle"]
    assert found["sets"]["adversarial"]["auc"] == 1
    assert found["sets"]["adversarial"]["calibrated"] == {
        "threshold": -0.9999,
        "same_let_through": 1,
        "changed_let_through": 0,
    }
    assert [point["second_order_rate"] for point in found["second_order"]][:: len(found["second_order"]) - 1] == [
        2 / 3,
        0,
    ]
    [warning] = audit_constraint([f"encoder:{files.encoder}"], pairs=pairs).summary["warnings"]
    assert "counting them gives an AUC of 1.000" in warning
    with pytest.raises(A2TError, match="gives no score"):
        audit_constraint([MaxWordsPerturbed(3)], pairs=pairs)


@pytest.mark.slow
def test_the_command(cli, files, monkeypatch):
    monkeypatch.setattr(protocol, "_CURVE", (1.0, 0.5, 0.01))
    monkeypatch.setattr(calibration, "_RESAMPLES", 100)
    rows = [
        {"q1": a, "q2": b, "same": n % 2}
        for n, (a, b) in enumerate(zip(*[dict(tiny.reviews(40, s)) for s in (1, 2)], strict=False))
    ]
    scorers = [f"encoder:{files.encoder}", f"bertscore:{files.base}", f"nli:{files.nli}"]
    data = ["--pairs-from-file", f"mine={tiny.write_jsonl('a.jsonl', rows)}", "--dataset-from-file", files.data]
    model = ["--model", files.victim, "--attack-rows", 8, *files.flags[:6]]
    cli("audit-constraint", "--scorers", *scorers, *data, *model, "-n", 20, "--match", 0.98, "--let-through", 0.1)
    summary, (_, *lines) = json.loads(Path("audit/summary.json").read_text()), tiny.read_jsonl("audit/scores.jsonl")
    first, *_ = summary["scorers"].values()
    for name, scorer in summary["scorers"].items():
        assert list(scorer["sets"]) == ["mine", "adversarial"]
        for key, found in scorer["sets"].items():
            changed = np.array([line["scores"][name] for line in lines if line["set"] == key and not line["same"]])
            assert found["low"] <= found["auc"] <= found["high"]
            assert (changed >= found["calibrated"]["threshold"]).mean() <= 0.1
            assert found["matched"]["changed_let_through"] <= first["sets"][key]["matched"]["changed_let_through"]
        rates = [point["second_order_rate"] for point in scorer["second_order"]]
        assert rates == sorted(rates, reverse=True)
    successes = [point["attack_success"] for point in first["second_order"]]
    assert successes[0] > successes[-1]
    assert "Second-order examples" in Path("audit/report.md").read_text()
    with pytest.raises(SystemExit, match="another kind of file"):
        cli(
            "robustness", "--models", files.victim, *data[2:], *files.flags, "--attacks", "a2t", "--output-dir", "audit"
        )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give texts"),
        (["--pairs-from-file", "{data}"], "one text column"),
        (["--dataset-from-file", "{data}", "--scorers", "bleu"], "no scorer 'bleu'"),
        (["--dataset-from-file", "{data}", "--scorers", "nli:{victim}"], "named entailment"),
        (["--pairs-from-file", "adversarial={data}"], "Give these pairs another"),
        (["--dataset-from-file", "{data}", "--let-through", "5"], "--let-through is 5"),
    ],
)
def test_bad_input(cli, files, flags, message):
    with pytest.raises(SystemExit, match=f"^textattack: error: .*{message}"):
        cli("audit-constraint", *(flag.format(**vars(files)) for flag in flags))
    assert not Path("audit").exists()


@pytest.mark.slow
def test_a_function_can_be_the_model(files, monkeypatch):
    monkeypatch.setattr(protocol, "_CURVE", (1.0,))

    def model(texts):
        return [[0.1, 0.9] if "good" in text.split() else [0.9, 0.1] for text in texts]

    data = pd.DataFrame({"text": ["the film was good", "a good story", "the cast was good"], "label": [1, -1, 1]})
    assets = {name: files.options[name] for name in ("synonyms", "sentence_encoder", "pos_tagger")}
    summary = audit_constraint({"oracle": Oracle(True)}, dataset=data, model=model, **assets).summary
    assert (summary["attack"]["model"], summary["attack"]["rows"]) == ("model", 2)
    assert summary["scorers"]["oracle"]["second_order"][0]["attack_success"] == 1
