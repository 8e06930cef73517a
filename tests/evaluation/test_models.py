"""Naming, checking and loading the models of an evaluation."""

import gc
import shutil
import weakref
from pathlib import Path

import pytest

from tests.evaluation.helpers import (
    fooled_by,
)
from textattack_a2t import A2TError
from textattack_a2t.models import classifiers


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--models", "a={victim},{victim},{victim}"], "same weights twice"),
        (["--models", "a={victim},{hardened},copy"], "same weights twice"),
        (["--models", "a={victim}", "b=,"], "'b' is only a name"),
        (["--other-domains", "x={data}", "x={data}"], "name 'x' twice"),
    ],
)
def test_what_is_given_twice_is_refused(command, files, flags, message):
    shutil.copytree(files.victim, "copy")
    with pytest.raises(SystemExit, match=message):
        command(*(flag.format(**vars(files)) for flag in flags))
    assert not Path("report").exists()


def test_one_wrapper_is_not_two_seeds(evaluate):
    with pytest.raises(A2TError, match="same weights twice"):
        evaluate({"m": [fooled_by()] * 2}, attacks=["pwws"])


@pytest.mark.slow
def test_a_model_is_loaded_at_most_twice_and_one_is_in_memory_at_a_time(evaluate, files, monkeypatch):
    load = classifiers.load_wrapper
    folders, weights, alive = [], [], []

    def watched(folder, *args):
        alive.append(sum(weight() is not None for weight in weights))
        wrapper = load(folder, *args)
        folders.append(folder)
        weights.append(weakref.ref(wrapper.model.get_input_embeddings().weight))
        return wrapper

    monkeypatch.setattr(classifiers, "load_wrapper", watched)
    models = {"first": files.victim, "seeds": [files.natural, files.hardened]}
    gc.disable()  # Or it might come by at the right moment.
    try:
        evaluate(models, attacks=["a2t", "a2t-turbo", "textfooler"], num_examples=4, aopc_rows=1)
    finally:
        gc.enable()
    assert folders == [files.victim, files.natural, files.hardened, files.natural, files.victim]
    assert not any(alive)
