"""What other devices and libraries need, as far as a CPU can show it."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from tests import tiny
from textattack_a2t.engine.goals import own_gradient
from textattack_a2t.engine.runtime import Runtime, precision
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.transformer import TransformerVictim


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS ...)")])
def test_running_out_of_memory_is_remembered_for_the_model(error):
    def run(batch):
        if len(batch) > 3:
            raise error
        return batch

    model = torch.nn.Linear(1, 1)
    assert len(Runtime(model).in_batches(run, [Tokens([0] * 10)] * 20)) == 20
    assert Runtime(model).tokens < 40 < Runtime(torch.nn.Linear(1, 1)).tokens


def test_a_decoder_without_a_padding_token_is_batched_with_no_cache():
    model, tokenizer = tiny.untrained("gpt2", pad_token_id=None)
    texts, calls = ["good", "the film was bad", "a dull story and cast"], []
    expected = [model(**tokenizer(text, return_tensors="pt")).logits[0].tolist() for text in texts]
    model.register_forward_hook(lambda _, __, output: calls.append(output.past_key_values))
    found = TransformerVictim(model, tokenizer).predict([(text,) for text in texts])
    assert found == pytest.approx(np.array(expected), abs=1e-4) and calls == [None]
    assert (model.config.pad_token_id, model.config.use_cache) == (None, True)


def test_modernberts_compiled_embedding_is_off_for_the_gradient():
    model, tokenizer = tiny.untrained("modernbert")
    victim, text = TransformerVictim(model, tokenizer), Text.split(["a good film"])
    model.config.reference_compile = True
    model.model.embeddings.compiled_embeddings = None
    model._maybe_set_compile = model.model._maybe_set_compile = lambda: None  # As on a GPU.
    assert victim.importance([GradientRequest(text.columns, own_gradient, victim.align(text))])[0].all()
    assert model.config.reference_compile


def test_the_first_deberta_is_kept_out_of_half_precision():
    model = tiny.untrained("bert")[0]
    model.config.model_type = "deberta"
    with pytest.raises(precision.Unavailable, match="overflows"):
        precision.approximation(model, "cuda")


def test_the_model_goes_to_textattacks_device(cli, files, monkeypatch):
    monkeypatch.setattr("textattack.shared.utils.device", "meta")
    places = []
    monkeypatch.setattr(
        "textattack_a2t.commands.inputs.wrapper_of", lambda w, *_: sys.exit(places.append(w.model.device))
    )
    with pytest.raises(SystemExit):
        cli("attack", "--recipe", "a2t", "--model-from-huggingface", files.victim, "--dataset-from-file", files.data)
    assert places == [torch.device("meta")]


def test_seldom_used_libraries_are_imported_when_they_are_used():
    code = (
        "import gc, sys, textattack_a2t, textattack\n"
        "assert gc.isenabled() and not {'bert_score', 'lemminflect', 'matplotlib.pyplot'} & sys.modules.keys()\n"
        "from textattack.transformations.word_swaps.word_swap_inflections import lemminflect\n"
        "assert lemminflect.getAllLemmas('cats')['NOUN'] == ('cat',)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
