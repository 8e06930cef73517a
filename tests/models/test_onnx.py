"""ONNX exports, with the real runtime."""

import shutil

import numpy as np
import pytest
import torch
import transformers

from tests import tiny
from tests.models.shielding import assert_is_shielded
from textattack_a2t import A2TError, attack
from textattack_a2t.models.loading import is_stored, load_model
from textattack_a2t.models.task import Task

pytest.importorskip("onnxruntime")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]  # torch warns about tracing.
TEXTS = [text for text, _ in tiny.reviews(8)]
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


def export(network, tokenizer, folder, output="logits", length=None):
    """Save a model as Optimum does. With a `length`, the graph takes only one text of that many tokens."""
    network.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    example = tokenizer("good", padding="max_length", max_length=length or 8, return_tensors="pt")
    axes = None if length else {name: {0: "batch", 1: "tokens"} for name in INPUTS}
    names = {"input_names": INPUTS, "output_names": [output], "dynamic_axes": axes}
    torch.onnx.export(network, tuple(example[name] for name in INPUTS), folder / "model.onnx", dynamo=False, **names)
    return folder


@pytest.fixture(scope="module")
def folder(files, tmp_path_factory):
    wrapper = tiny.load_wrapper(files.victim)
    return export(wrapper.model, wrapper.tokenizer, tmp_path_factory.mktemp("onnx"))


def test_an_export_gets_the_results_of_its_original(files, folder):
    expected, found = (attack(one, TEXTS, None, "a2t-black-box", **files.options) for one in (files.victim, folder))
    assert "succeeded" in set(found.to_frame().outcome)
    assert found.to_frame().equals(expected.to_frame())


def test_pairs_and_long_texts_are_read_as_the_original_reads_them(files, folder):
    original = load_model(files.victim)
    exported = load_model(folder / "model.onnx", task=Task(pairs=True))
    texts = [("good film", "dull story"), ("good " * 200, "bad")]
    assert np.allclose(exported.probabilities(texts), original.probabilities(texts), atol=1e-5)
    assert exported.classes == original.classes and exported.kind == "onnx"
    assert exported.identity.lasting and not is_stored(folder)


@pytest.mark.parametrize(
    "settings", [{"num_labels": 1}, {"num_labels": 3, "problem_type": "multi_label_classification"}]
)
def test_other_heads_and_a_fixed_shape(tmp_path, settings):
    network, tokenizer = tiny.untrained("bert", **settings)
    exported = load_model(export(network, tokenizer, tmp_path, length=24))
    assert np.allclose(exported.probabilities(TEXTS), load_model((network, tokenizer)).probabilities(TEXTS), atol=1e-5)


def test_an_exported_encoder_is_refused(tmp_path):
    export(*tiny.untrained("bert", transformers.AutoModel), tmp_path, "last_hidden_state")
    with pytest.raises(A2TError, match="no trained classification head"):
        load_model(tmp_path)


def test_the_user_chooses_among_variants_and_torch_weights_come_first(files, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "onnx").mkdir()
    shutil.copy(copy / "model.onnx", copy / "onnx/model_int8.onnx")
    with pytest.raises(A2TError, match="holds 2 ONNX files"):
        load_model(copy)
    assert load_model(copy / "onnx/model_int8.onnx").kind == "onnx"
    shutil.copytree(files.victim, copy, dirs_exist_ok=True)
    assert load_model(copy).kind == "folder"


def test_a_damaged_graph_and_a_missing_runtime_are_named(folder, tmp_path, monkeypatch):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "model.onnx").write_text("version https://git-lfs")
    with pytest.raises(A2TError, match="Cannot load"):
        load_model(copy)
    monkeypatch.setattr("textattack_a2t.models.libraries.find_spec", lambda name: None)
    with pytest.raises(A2TError, match="`onnx` extra"):
        load_model(folder)


def test_it_is_shielded(cli, files, folder):
    assert_is_shielded(cli, files, "--model-from-huggingface", folder)
