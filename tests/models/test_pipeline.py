"""A transformers pipeline as a model."""

import numpy as np
import pytest
import transformers

from tests import tiny
from textattack_a2t import A2TError, attack
from textattack_a2t.models.loading import load_model

TEXTS = [text for text, _ in tiny.reviews(6)]


class Deaf(transformers.TextClassificationPipeline):
    def preprocess(self, text, **options):
        return super().preprocess(text.replace("fine", "good").replace("decent", "good"), **options)


@pytest.mark.slow
def test_a_pipeline_and_a_model_with_its_tokenizer_keep_their_gradients(files, wrapper, log):
    expected = attack(files.victim, TEXTS, **files.options).to_frame()
    for model in (transformers.pipeline("text-classification", files.victim), (wrapper.model, wrapper.tokenizer)):
        assert attack(model, TEXTS, **files.options).to_frame().equals(expected)
    assert "no gradients" not in log.text


def test_a_pipeline_that_does_more_is_called(files, log):
    model = transformers.pipeline("text-classification", files.victim, pipeline_class=Deaf)
    assert list(attack(model, "the film was good .", **files.options).to_frame().outcome) == ["failed"]
    assert "ranked by deleting them" in log.text


@pytest.mark.parametrize("function", [None, "none"])
@pytest.mark.parametrize("outputs", [1, 3])
def test_a_called_pipeline_gives_its_models_probabilities(outputs, function):
    network, tokenizer = tiny.untrained("bert", num_labels=outputs)
    called = load_model(Deaf(model=network, tokenizer=tokenizer, function_to_apply=function))
    assert called.kind == "pipeline"
    assert np.allclose(called.probabilities(TEXTS), load_model((network, tokenizer)).probabilities(TEXTS), atol=1e-5)


def test_a_pipeline_for_another_task_is_refused(files):
    with pytest.raises(A2TError, match="'fill-mask'"):
        load_model(transformers.pipeline("fill-mask", files.masked_lm))
