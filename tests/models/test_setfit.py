"""SetFit models, with the real library."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier

from tests.models.estimators import ATTACKED, LABELS, TEXTS, assert_successes_change
from tests.models.shielding import assert_is_shielded
from textattack_a2t import A2TError, attack
from textattack_a2t.data.labels import Classes
from textattack_a2t.models.loading import is_stored, load_model
from textattack_a2t.options.serving import ModelOptions

setfit = pytest.importorskip("setfit")
NAMES = ["negative", "positive"]


@pytest.fixture(scope="module")
def body(files):
    return SentenceTransformer(files.victim)


@pytest.fixture(scope="module")
def trained(body):
    model = setfit.SetFitModel(body, LogisticRegression(), labels=NAMES)
    model.fit(TEXTS, LABELS, num_epochs=1)
    return model


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("setfit")
    trained._save_pretrained(path)
    return path


@pytest.mark.slow
def test_a_folder_and_an_object_are_attacked_through_their_head(files, trained, folder):
    found = attack(folder, ATTACKED, trust_remote_code=True, **files.options)
    assert_successes_change(trained.predict, found)
    scores = [result.original_result.raw_output for result in found]
    assert np.allclose(scores, trained.predict_proba(ATTACKED, as_numpy=True), atol=1e-5)
    assert attack(trained, ATTACKED, **files.options).to_frame().equals(found.to_frame())


def test_a_folder_needs_trust_and_is_never_taken_for_an_encoder(folder):
    with pytest.raises(A2TError, match=r"is a pickle.*trust_remote_code"):
        attack(folder, ATTACKED, recipe="a2t-evasion")
    model = load_model(folder, ModelOptions(trust_remote_code=True), untrained_head=True)
    assert (model.kind, model.classes, model.can_train) == ("setfit", Classes(2, NAMES), False)
    assert model.identity.lasting and not is_stored(folder)


def test_a_hub_id_is_recognised_by_its_head(folder, monkeypatch):
    # TextAttack points transformers 4 at a cache of its own.
    monkeypatch.setattr("transformers.utils.hub.TRANSFORMERS_CACHE", HF_HUB_CACHE, raising=False)
    repository = Path(HF_HUB_CACHE, "models--tests--setfit")
    shutil.copytree(folder, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    trusted = ModelOptions(trust_remote_code=True)
    assert not is_stored("tests/setfit")
    assert load_model("tests/setfit", trusted).identity == load_model(folder, trusted).identity


def test_a_torch_head_is_refused_until_it_is_trained(body):
    model = setfit.SetFitModel(body, setfit.SetFitHead(32, 2, device="cpu"), labels=NAMES)
    with pytest.raises(A2TError, match="has not been trained"):
        load_model(model)
    model.model_head.linear.bias.data[0] = 0.5
    assert np.allclose(load_model(model).probabilities(ATTACKED), model.predict_proba(ATTACKED).detach(), atol=1e-5)


def test_a_head_for_several_labels_is_multi_label(body):
    model = setfit.SetFitModel(
        body, MultiOutputClassifier(LogisticRegression()), "multi-output", labels=["good", "film"]
    )
    with pytest.raises(A2TError, match="has not been trained"):
        load_model(model)
    model.fit(TEXTS, [[label, int("film" in text)] for text, label in zip(TEXTS, LABELS, strict=True)], num_epochs=1)
    loaded = load_model(model)
    assert loaded.classes == Classes(2, ["good", "film"], multi_label=True)
    assert ((loaded.probabilities(ATTACKED) >= 0.5) == model.predict(ATTACKED, as_numpy=True)).all()


@pytest.mark.slow
def test_it_is_shielded_and_its_body_is_not_trained_as_an_encoder(cli, files, folder):
    assert_is_shielded(cli, files, "--model-from-huggingface", folder, "--trust-remote-code")
