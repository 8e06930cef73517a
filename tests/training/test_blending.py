"""Averaging trained weights with the original ones, within a clean cost."""

import peft
import pytest
import torch

from tests import tiny
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training import blending


def examples(rows):
    return [((text,), label) for text, label in rows]


@pytest.fixture
def forgetful(rare_filter):
    """The filter and its anchor, after a training that has swapped what two words mean. That costs only recall."""
    wrapper = tiny.load_wrapper(rare_filter.model)
    anchor = blending.snapshot(wrapper.model)
    table = wrapper.model.get_input_embeddings().weight.data
    awful, film = wrapper.tokenizer.convert_tokens_to_ids(["awful", "film"])
    table[awful] = table[film]
    return TransformerVictim(wrapper.model, wrapper.tokenizer), anchor


@pytest.mark.parametrize("evaded", [None, 1])
def test_a_share_that_loses_the_rare_class_is_passed_over(forgetful, rare_filter, evaded):
    budget = blending.Budget(examples(rare_filter.validation_rows), True, Decision(evaded=evaded), allowance=5)
    assert blending.blend(*forgetful, budget, [1.0, 0.05]).share == 0.05


def test_the_first_share_within_the_allowance_is_taken(forgetful, rare_filter):
    budget = blending.Budget(examples(rare_filter.validation_rows), True, Decision(evaded=1), allowance=100)
    assert blending.blend(*forgetful, budget, [1.0, 0.05]).share == 1.0


def test_if_no_share_keeps_the_cost_the_original_weights_stay(forgetful, rare_filter, log):
    victim, anchor = forgetful
    budget = blending.Budget(examples(rare_filter.validation_rows), True, Decision())
    assert blending.blend(victim, anchor, budget, [1.0]).share == 0
    torch.testing.assert_close(blending.snapshot(victim.model), anchor, rtol=0, atol=0)
    assert "the original weights stay" in log.text


def test_no_cost_is_measured_on_rows_that_were_trained_on(forgetful, rare_filter, log):
    training = examples(rare_filter.training_rows)
    validation = examples(rare_filter.validation_rows)
    assert blending.rows_for_budget(training, [*training[:50], *validation]) == (validation, True)
    rows, unseen = blending.rows_for_budget(training, training[:500])
    assert blending.blend(*forgetful, blending.Budget(rows, unseen, Decision()), [1.0, 0.05]).share == 1.0
    assert "accuracy" not in log.text


def test_a_new_adapters_merged_weights_are_blended(wrapper):
    model = peft.get_peft_model(wrapper.model, peft.LoraConfig(task_type="SEQ_CLS", target_modules=["query"]))
    anchor = blending.snapshot(model)
    layer = wrapper.model.bert.encoder.layer[0].attention.self.query
    for factor in (layer.lora_A, layer.lora_B):
        torch.nn.init.normal_(factor["default"].weight)
    whole = layer.get_delta_weight("default")
    budget = blending.Budget(examples(tiny.reviews(20)), False, Decision())
    blending.blend(TransformerVictim(model, wrapper.tokenizer), anchor, budget, [0.6])
    torch.testing.assert_close(layer.get_delta_weight("default"), 0.6 * whole)


@pytest.mark.parametrize(
    ("labels", "evaded", "share"),
    [([0, 1], None, 0.6), ([0, 1], 1, 0.2), ([0, 0, 1], None, 0.2), ([0, 1, 2], None, 0.6)],
)
def test_with_no_rows_to_measure_on_a_filter_keeps_less_of_its_training(labels, evaded, share):
    rows = examples(("a text", label) for label in labels)
    assert blending.shares_for(blending.Budget(rows, False, Decision(evaded=evaded))) == [share]


@pytest.mark.parametrize(("labels", "evaded", "most"), [([0, 1], None, 0.8), ([0, 1], 1, 0.4), ([0, 0, 1], None, 0.4)])
def test_a_filter_keeps_no_more_than_that_where_its_cost_is_measured(labels, evaded, most):
    rows = examples(("a text", label) for label in labels)
    shares = blending.shares_for(blending.Budget(rows, True, Decision(evaded=evaded)))
    assert (shares[0], shares[-1]) == (most, 0.1)
