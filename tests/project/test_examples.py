"""The notebook and the scripts, on the small models."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from examples import attack_csv, custom_model, demo, sentence_pairs
from tests import tiny
from textattack_a2t import load_dataset


@pytest.fixture
def assets(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"assets": "portable", "sentence_encoder": files.encoder}


@pytest.mark.slow
def test_the_notebook_ends_in_a_report(files, tmp_path):
    notebook = nbformat.read(Path(attack_csv.__file__).with_name("compose.ipynb"), 4)
    notebook.cells[1].source += f"\nMODEL, ENCODER, TRAIN, TEST = {files.victim, files.encoder, files.data, files.data}"
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert "under attack" in notebook.cells[-1].outputs[-1].data["text/html"]
    assert (tmp_path / "outputs" / "notebook" / "best_model").is_dir()


def test_a_csv(files, wrapper, assets):
    attack_csv.main(files.victim, files.data, synonyms=files.synonyms, **assets)
    saved = load_dataset("adversarial.csv", wrapper)
    assert all(wrapper([saved[i][0]["text"]]).argmax() != saved[i][1] for i in range(len(saved)))


@pytest.mark.slow
def test_only_the_hypothesis_of_a_pair_is_edited(files, assets):
    results = sentence_pairs.main(files.nli, min_similarity=0.0, **assets)
    pairs = [(one.original_result.attacked_text, one.perturbed_result.attacked_text) for one in results]
    edited = [[old != new for old, new in zip(a.tokenizer_input, b.tokenizer_input, strict=True)] for a, b in pairs]
    assert [False, True] in edited
    assert not any(premise for premise, _ in edited)


@pytest.mark.slow
def test_the_demo_tells_its_story(files, assets, capsys, log):
    demo.main(files.base, num_epochs=1, sentence_encoder=files.encoder)
    printed = capsys.readouterr().out
    assert re.findall(r"^\d\. ", printed, re.MULTILINE) == ["1. ", "2. ", "3. "]
    assert "Recall, all attacks" in printed
    assert Path("outputs/demo/shield/shield.py").is_file()


@pytest.mark.slow
def test_a_custom_model(assets):
    custom_model.main(**assets)
    last = tiny.read_jsonl("outputs/custom/metrics.jsonl")[-1]
    assert last["examples_found"] and last["train_accuracy"] > 0.7
