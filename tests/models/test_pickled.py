"""A model that was saved with joblib or pickle."""

import pickle
from pathlib import Path

import joblib
import pytest
from sklearn.linear_model import LogisticRegression

from tests import tiny
from tests.models.estimators import ATTACKED, LABELS, TEXTS, assert_successes_change, on_words
from tests.models.shielding import assert_is_shielded
from textattack_a2t import A2TError, attack
from textattack_a2t.models.loading import load_model
from textattack_a2t.options.serving import ModelOptions

FILTER = on_words(LogisticRegression()).fit(TEXTS, LABELS)
TRUSTED = ModelOptions(trust_remote_code=True)


@pytest.mark.parametrize("name", ["filter.joblib", "filter.joblib.gz", "filter.pkl"])
def test_a_saved_estimator_is_attacked(files, tmp_path, name):
    path = tmp_path / name
    if path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(FILTER))
    else:
        joblib.dump(FILTER, path)
    assert_successes_change(FILTER.predict, attack(path, ATTACKED, trust_remote_code=True, **files.options))


def test_the_command_opens_a_pickle_only_if_it_is_trusted(cli, files, monkeypatch):
    joblib.dump(FILTER, "filter.joblib")
    command = ["attack", "--recipe", "a2t", "--model-from-file", "filter.joblib", "--dataset-from-file", files.data]
    command += [*files.flags, "-n", 4, "--log-to-jsonl", "log.jsonl"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"is a pickle.*--trust-remote-code"):
        patch.setattr(joblib, "load", lambda path: pytest.fail("It was opened."))
        cli(*command)
    cli(*command, "--trust-remote-code")
    assert "succeeded" in {line.get("outcome") for line in tiny.read_jsonl("log.jsonl")}


def test_its_identity_is_its_file(tmp_path):
    path = tmp_path / "filter.joblib"
    joblib.dump(FILTER, path)
    before = load_model(path, TRUSTED).identity
    assert before.lasting and load_model(path, TRUSTED).identity == before
    joblib.dump(on_words(LogisticRegression(C=2)).fit(TEXTS, LABELS), path)
    assert load_model(path, TRUSTED).identity != before


@pytest.mark.parametrize(
    ("content", "message"), [(b"not a pickle", "Cannot load"), (pickle.dumps({"a": 1}), "The model is a dict")]
)
def test_a_file_that_holds_no_model_is_refused(tmp_path, content, message):
    Path(tmp_path, "filter.pkl").write_bytes(content)
    with pytest.raises(A2TError, match=message):
        load_model(tmp_path / "filter.pkl", TRUSTED)


@pytest.mark.slow
def test_it_is_shielded(cli, files):
    joblib.dump(FILTER, "filter.joblib")
    assert_is_shielded(cli, files, "--model-from-file", "filter.joblib", "--trust-remote-code")
