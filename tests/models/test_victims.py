"""TextAttack wrappers of every sort, as victims."""

import copy

import numpy as np
import pytest
import torch
from textattack.attack_recipes import DeepWordBugGao2018
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

import textattack_a2t as a2t
from tests import tiny
from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.attacks.components.search import DeletionRankedSearch
from textattack_a2t.bridge.plans import searched_by
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.engine import session
from textattack_a2t.engine.decision import Decision, log_odds
from textattack_a2t.engine.runtime import products

ROWS = tiny.reviews(24)


class Through(ModelWrapper):
    """A model with no gradients, whose logits pass through a function."""

    def __init__(self, wrapper, change):
        self.model, self._wrapper, self._change = None, wrapper, change

    def __call__(self, texts):
        return self._change(self._wrapper(texts).detach())


def outcomes(attack, rows=ROWS):
    return [(outcome_of(result), result.perturbed_text()) for result in tiny.run_attack(attack, rows)]


@pytest.mark.slow
@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("recipe", ["A2T", "A2TMLM", "A2TTurbo", "A2TStrong", "A2TBlackBox"])
def test_a_models_temperature_changes_no_outcome(files, monkeypatch, recipe, long):
    monkeypatch.setattr(session, "LONG", 5 if long else 99)
    monkeypatch.setattr(products, "SMALL", 1000)
    model, tokenizer = tiny.untrained("bert")
    options = {k: v for k, v in files.options.items() if k != ("synonyms" if recipe == "A2TMLM" else "masked_lm")}
    rows = [(text, model(**tokenizer(text, return_tensors="pt")).logits.argmax().item()) for text, _ in ROWS[:12]]
    found = []
    for factor in (1, 0.2, 200):
        scaled = copy.deepcopy(model)
        for parameter in scaled.classifier.parameters():
            parameter.data *= factor
        attack = getattr(a2t, recipe).build(HuggingFaceModelWrapper(scaled, tokenizer), **options)
        found.append(tiny.digest(tiny.run_attack(attack, rows)))
    assert found[1:] == found[:1] * 2
    assert any(queries > 1 for *_, queries in found[0])


def test_a_results_score_is_still_the_papers(wrapper, build):
    result = build(wrapper).attack("the film was good .", 1)
    for side in (result.original_result, result.perturbed_result):
        assert side.score == pytest.approx(1 - wrapper([side.attacked_text.text]).softmax(1)[0, 1].item(), abs=1e-5)


@pytest.mark.parametrize("change", [lambda z: z.repeat_interleave(3, 0), lambda z: z.T, lambda z: z[:, 1]])
def test_scores_of_the_wrong_shape_are_refused(wrapper, build, change):
    with pytest.raises(a2t.A2TError, match="Make it return one"):
        tiny.run_attack(build(Through(wrapper, change)), ROWS)


@pytest.mark.parametrize("change", [torch.Tensor.half, torch.Tensor.bfloat16, lambda p: (p - 0.004).round(decimals=2)])
def test_coarse_probabilities_get_no_second_softmax(wrapper, build, change):
    for result in tiny.run_attack(build(Through(wrapper, lambda z: change(z.softmax(1)))), ROWS):
        expected = wrapper([result.original_text()]).softmax(1)[0].tolist()
        assert result.original_result.raw_output.tolist() == pytest.approx(expected, abs=0.01)


def test_what_the_scores_are_can_be_stated(wrapper, build):
    model = Through(wrapper, lambda z: z.softmax(1))
    model.outputs = "logits"
    shares = build(model).attack(*ROWS[0]).original_result.raw_output
    assert shares.tolist() == pytest.approx(wrapper([ROWS[0][0]]).softmax(1).softmax(1)[0].tolist(), abs=1e-5)


@pytest.mark.parametrize("model", ["some/hub-id", "bare", "no attribute"])
def test_what_is_no_wrapper_gets_one_error(wrapper, build, model):
    if model == "no attribute":
        del (model := Through(wrapper, abs)).model
    with pytest.raises(a2t.A2TError, match="Give a TextAttack wrapper"):
        build(wrapper.model if model == "bare" else model)


@pytest.mark.parametrize("kind", ["quantised", "parallel", "inference mode", "function"])
def test_unusual_models_are_attacked_with_gradients_or_without(files, wrapper, build, log, kind):
    plain = build(wrapper) if kind == "parallel" else searched_by(DeletionRankedSearch(), build(wrapper))
    expected = [outcome for outcome, _ in outcomes(plain)]
    if kind == "quantised":
        wrapper.model = torch.ao.quantization.quantize_dynamic(wrapper.model, {torch.nn.Linear})
    elif kind == "parallel":
        wrapper.model = torch.nn.DataParallel(wrapper.model)
    elif kind == "inference mode":
        with torch.inference_mode():
            wrapper.model = copy.deepcopy(wrapper.model)
    else:
        wrapper = Through(wrapper, np.asarray)
    found = [outcome for outcome, _ in outcomes(build(wrapper))]
    assert "succeeded" in found and (found == expected or kind == "quantised")
    assert log.text.count("ranked by deleting them") == (kind != "parallel")


@pytest.mark.parametrize("label", [torch.tensor(1), 1.0, np.int64(1)])
def test_a_label_may_be_any_kind_of_number(wrapper, build, label):
    assert outcome_of(build(wrapper).attack("the film was good .", label)) == "succeeded"


def test_a_victim_that_gives_only_labels_is_fooled_by_edits_that_do_nothing_alone(build):
    class Labels(ModelWrapper):
        model = None

        def __call__(self, texts):
            return np.eye(2)[[int("movie" in text and "tale" in text) for text in texts]]

    result = build(Labels(), min_similarity=-1).attack("the film was bad and the story was dull", 0)
    assert result.perturbed_text() == "the movie was bad and the tale was dull"


@pytest.mark.parametrize("stock", [False, True])
def test_evasion_takes_the_score_under_the_threshold(wrapper, build, stock):
    attack = aimed(
        DeepWordBugGao2018.build(wrapper) if stock else build(wrapper), Decision(False, log_odds(0.3), evaded=0)
    )
    results = tiny.run_attack(attack, [(text, 1 - label) for text, label in ROWS])
    for result, (_, label) in zip(results, ROWS, strict=True):
        score = wrapper([result.perturbed_text()]).softmax(1)[0, 0].item()
        assert outcome_of(result) == ("skipped" if label else "succeeded" if score < 0.3 else "failed")
        assert result.perturbed_result.raw_output[1] == pytest.approx(score, abs=1e-5)
    assert "succeeded" in map(outcome_of, results)


def test_a_multi_label_success_changes_the_labels_that_fire(build):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=3, problem_type="multi_label_classification"))

    def fired(text):
        return tuple((wrapper([text])[0] >= 0).int().tolist())

    results = tiny.run_attack(build(wrapper), [(text, fired(text)) for text, _ in ROWS], disable_stdout=False)
    changed = [fired(result.perturbed_text()) != fired(result.original_text()) for result in results]
    assert [outcome_of(result) == "succeeded" for result in results] == changed
    assert any(changed)
    with pytest.raises(a2t.A2TError, match="Give a 0 or 1 for each"):
        build(wrapper).attack("good", 1)


def test_addresses_tags_handles_and_protected_phrases_are_left(wrapper, build):
    attack = build(wrapper, synonyms={"good": ["great"]}, protect=["Good Film"], min_similarity=-1)
    attack.goal_function._get_score = lambda output, text: len(text.attack_attrs["modified_indices"])
    text = "see shop.example/good #good @good a good film {} music"
    label = wrapper([text.format("good")]).argmax().item()
    assert attack.attack(text.format("good"), label).perturbed_text() == text.format("great")
