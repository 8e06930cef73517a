"""The notebook and the scripts, on the small models."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from examples import attack_csv, custom_model, sentence_pairs
from tests import tiny
from textattack_a2t import load_dataset


@pytest.fixture
def assets(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"assets": "portable", "sentence_encoder": files.encoder}


def test_the_notebook_ends_in_a_report(files, tmp_path):
    notebook = nbformat.read(Path(attack_csv.__file__).with_name("compose.ipynb"), 4)
    notebook.cells[1].source += f"\nMODEL, ENCODER, TRAIN, TEST = {files.victim, files.encoder, files.data, files.data}"
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert "Verdict" in notebook.cells[-1].outputs[-1].data["text/html"]
    assert (tmp_path / "outputs" / "notebook" / "best_model").is_dir()


def test_a_csv(files, wrapper, assets):
    attack_csv.main(files.victim, files.data, synonyms=files.synonyms, **assets)
    saved = load_dataset("adversarial.csv", wrapper)
    assert all(wrapper([saved[i][0]["text"]]).argmax() != saved[i][1] for i in range(len(saved)))


def test_pairs(files, assets, capsys):
    sentence_pairs.main(files.nli, **assets)
    assert "A man repairs a bicycle in a small garage." in capsys.readouterr().out


def test_a_custom_model(assets):
    custom_model.main(**assets)
    last = tiny.read_jsonl("outputs/custom/metrics.jsonl")[-1]
    assert last["examples_found"] and last["train_accuracy"] > 0.7
