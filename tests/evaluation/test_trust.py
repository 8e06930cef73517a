"""The warnings of a report whose figures would mislead."""

import random

import numpy as np
import pandas as pd
import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.evaluation.helpers import Rule, fooled_by, warned

GERMAN = [  # Model-written. Several of its words are English ones too.
    "Der Film war so gut, man will also mehr davon sehen.",
    "Die Handlung hat mich den ganzen Abend fast nur gelangweilt.",
    "Das Team war toll und die Musik hat mir sehr gefallen.",
    "Ich fand die Story in dem Film leider ziemlich schlecht.",
]


@pytest.mark.slow
def test_a_sound_run_has_no_warning_and_misleading_ones_do(evaluate, files, wrapper):
    class Noisy(HuggingFaceModelWrapper):
        def __call__(self, texts):
            return super().__call__(texts) + torch.rand(len(texts), 2)

    assert evaluate(attacks=["a2t", "a2t-black-box"]).summary["warnings"] == []
    assert warned(evaluate({"m": Noisy(wrapper.model, wrapper.tokenizer)}, num_examples=4), "m is random")
    assert warned(evaluate({"m": fooled_by("film")}, attacks=["a2t"]), "not clearly above chance")
    assert warned(evaluate(synonyms={"buono": ["bello"]}, num_examples=4), "Few words have candidates under pwws (0%)")
    assert warned(evaluate(judge="auto", num_examples=2), "not checked for contradictions")


@pytest.mark.slow
def test_masked_gradients_are_found_out(evaluate, wrapper):
    wrapper.model.bert.embeddings.register_forward_hook(lambda _, __, output: output.detach() + 0 * output)
    data = pd.DataFrame({"text": ["the film was good ."] * 12, "label": 1})
    options = {
        "attacks": ["a2t", "a2t-black-box"],
        "synonyms": {"film": ["movie", "picture", "tale", "plot", "score", "cast"], "good": ["awful"]},
    }
    report = evaluate({"m": wrapper}, data, **options, query_budget=5)
    assert warned(report, "zero gradients on 12 of 12")
    assert warned(report, "gradients are masked")
    assert not warned(evaluate(attacks=["a2t^min_similarity=1.0", "a2t-black-box"]), "gradients are masked")
    assert warned(evaluate(min_similarity=1.0), "black-box attacks (pwws) beat every gradient attack")


def test_one_answer_to_everything_is_warned_of(evaluate):
    report = evaluate({"flat": fooled_by(), "fair": fooled_by(*tiny.BAD)}, attacks=["pwws"], num_examples=12)
    assert [warning[:30] for warning in warned(report, "one answer")] == ["flat gives one answer to all 1"]


@pytest.mark.parametrize("attack", ["a2t", "a2t-mlm", "pwws"])
@pytest.mark.slow
def test_rows_in_another_language_are_warned_of(evaluate, wrapper, attack):
    data = pd.DataFrame([(text, wrapper([text]).argmax().item()) for text in GERMAN * 2], columns=["text", "label"])
    options = {"attacks": [attack], "synonyms": "wordnet", "query_budget": 5, "num_examples": 12}
    assert warned(evaluate({"m": wrapper}, data, **options), "Little could be tried")
    assert not warned(evaluate({"m": wrapper}, **options), "English")
    own = {"synonyms": {"gut": ["toll"]}, "stop_words": ["der", "die"]}
    assert not warned(evaluate({"m": wrapper}, data, **{**options, **own}), "English")


def test_no_success_because_no_candidate_passes(evaluate, files):
    report = evaluate({"m": files.victim}, attacks=["a2t"], min_similarity=1.0, num_examples=24)
    assert report.summary["models"]["m"]["worst_case_accuracy"]["value"] == 1
    assert warned(report, "Little could be tried under a2t: 0% of")


@pytest.mark.slow
def test_limits_that_baselines_ignore_are_warned_of(evaluate):
    report = evaluate(
        attacks=["a2t", "textfooler", "pwws"], max_modification_rate=0.2, stop_words=["a"], num_examples=2
    )
    assert [warning.split(":")[0] for warning in warned(report, "does not apply")] == [
        f"{flag} does not apply to textfooler, pwws" for flag in ("--min-similarity", "--max-modification-rate")
    ]


def test_few_rows_of_many_classes_are_no_sign_of_swapped_labels(evaluate):
    def always_next(classes):
        return Rule(lambda text: np.eye(classes)[(int(text.split()[-1]) + 1) % classes] * 3 - 1)

    for classes, swapped in ((77, False), (2, True)):
        labels = random.Random(0).choices(range(classes), k=10)
        data = pd.DataFrame({"text": [f"class {label}" for label in labels], "label": labels})
        assert bool(warned(evaluate(always_next(classes), data, attacks=["pwws"]), "another order")) == swapped
