"""The files beside a report's pages."""

from pathlib import Path

import pandas as pd
import pytest

from tests import tiny
from tests.evaluation.helpers import last_model, misspell
from textattack_a2t import load_dataset


@pytest.mark.slow
def test_peoples_files_are_not_replaced(command):
    command()
    pd.read_csv("report/sample_to_judge.csv").assign(same_meaning="yes").to_csv("report/sample_to_judge.csv", sep=";")
    command("-n", 5)
    assert ";yes" in Path("report/sample_to_judge.csv").read_text()
    Path("report.md").write_text("Mine")
    with pytest.raises(SystemExit, match=r"report\.md is another kind of file"):
        command("--output-dir", ".")


@pytest.mark.slow
def test_failures_load_as_data_on_which_the_last_model_is_wrong(evaluate, files, wrapper, tmp_path):
    report = evaluate({"hardened": files.hardened, "natural": files.victim}, num_examples=12, output_dir=tmp_path)
    failures = load_dataset(tmp_path / "failures.jsonl", wrapper)
    own = [one for one in report.examples if one["outcome"] == "succeeded" and one["model"] == "natural"]
    assert {(one["perturbed"]["text"], one["label"]) for one in own} <= {
        (row.texts[0], row.label) for row in failures.rows
    }
    assert len(set(failures.texts)) == len(failures) > 0
    assert all(wrapper(list(row.texts)).argmax() != row.label for row in failures.rows)


def test_a_failure_keeps_its_own_harmful_label(tmp_path):
    def model(texts):
        return [[0.1, 0.8 * ("prize" in text), 0.8 * ("invoice" in text)] for text in texts]

    model.label_names, model.outputs = ["ham", "spam", "scam"], "logits"
    data = pd.DataFrame(
        {"message": ["claim your prize", "unpaid invoice", "see you"], "label": ["spam", "scam", "ham"]}
    )
    misspell(model, data, evade=["spam", "scam"], output_dir=tmp_path)
    assert sorted(line["label"] for line in tiny.read_jsonl(tmp_path / "failures.jsonl")) == ["scam", "spam"]
    again = misspell(model, tmp_path / "failures.jsonl", evade=["spam", "scam"])
    assert last_model(again)["clean_accuracy"]["value"] == 0
