"""The broad mode's edits, loss and blend."""

import peft
import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper
from textattack.shared.utils import set_seed

from tests import tiny
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.training import blending, broad


def mode_of(wrapper, attack, columns=("text",), **options):
    plan = compiled(attack)
    proposers = [source.proposer for source in plan.sources]
    set_seed(0)
    return broad.Broad(
        wrapper.model, wrapper.tokenizer, proposers, plan.editable, columns=columns, cap=plan.cap, **options
    )


def test_a_pool_reaches_two_steps_and_holds_no_antonym():
    pool = broad._wide([Synonyms({"big": ["hefty"], "hefty": ["burly", "big", "small"]})], "Big")
    assert {"Hefty", "Burly", "Large"} <= {*pool} and not {"Big", "Small"} & {*pool}


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "gpt2"])
def test_every_kind_is_met_and_the_guards_hold(build, family):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained(family))
    mode = mode_of(wrapper, build(wrapper, edits=broad.KINDS, protect=["music"]), ("a", "b"))
    rows = [("the good film", "the lovely music")] * 200 + [("", "")]
    mode.training_step((rows, torch.tensor([0, 1] * 100 + [0])))[0].backward()
    assert {first for (first, _), _ in mode.examples} == {"the good film"}
    assert all(second.startswith("the ") and second.endswith(" music") for (_, second), _ in mode.examples)
    words = {second[4:-6] for (_, second), _ in mode.examples}
    assert len(words) > 8 and words & {"sweet", "decent", "adorable"} and any(not word.isalpha() for word in words)


def test_under_evasion_only_that_labels_rows_meet_the_worst_edit(wrapper, build, monkeypatch):
    monkeypatch.setattr(broad, "_wide", lambda _, word: {"good": ["great", "lovely", "fine"]}.get(word, []))
    monkeypatch.setattr(broad, "NOISE", 0)
    met = {}
    for evaded in (1, 0):
        mode = mode_of(wrapper, build(wrapper), evaded=evaded)
        mode.training_step((["the film was good ."] * 40, torch.ones(40)))
        met[evaded] = {text.split()[3] for (text,), _ in mode.examples}
    assert met == {1: {"fine"}, 0: {"great", "lovely", "fine"}}


@pytest.mark.parametrize(("progress", "weight"), [(0.14, 1), (0.9, 5)])
def test_the_loss_of_a_multi_label_model_is_phased_in_slowly(build, progress, weight):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=3, problem_type="multi_label_classification"))
    mode, labels = mode_of(wrapper, build(wrapper, edits="typo"), alpha=3, weight=2), torch.tensor([[1, 0, 1]])
    mode.progress = progress
    loss, answers, _ = mode.training_step((["the story was lovely"], labels))
    texts = ["the story was lovely", mode.examples[0][0][0]]
    p, q = wrapper.model(**wrapper.tokenizer(texts, padding=True, return_tensors="pt")).logits.sigmoid()
    fit = torch.nn.functional.binary_cross_entropy(p, labels[0].float())
    apart = (p * (p / q).log() + (1 - p) * ((1 - p) / (1 - q)).log()).mean()
    assert loss.item() == pytest.approx((fit + weight * apart).item(), rel=1e-4)
    assert answers.tolist() == [(p > 0.5).tolist()]


@pytest.mark.parametrize(("cost", "share"), [(1, 0.8), (0.055, 0.5), (0, 0.3), (None, 0.6)])
def test_the_blend_goes_as_far_as_the_cost_allows(cost, share):
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(model.weight, 1)
    start = blending.snapshot(model)
    torch.nn.init.constant_(model.weight, 2)
    score = None if cost is None else lambda: 1 - model.weight.item() / 10
    assert blending.blend(model, start, score, cost) == share
    assert model.weight.item() == pytest.approx(1 + share)


def test_a_new_adapters_merged_weights_are_blended():
    model = peft.get_peft_model(torch.nn.Sequential(torch.nn.Linear(4, 4)), peft.LoraConfig(target_modules=["0"]))
    start, layer = blending.snapshot(model), model.base_model.model[0]
    for factor in (layer.lora_A, layer.lora_B):
        torch.nn.init.normal_(factor["default"].weight)
    whole = layer.get_delta_weight("default")
    blending.blend(model, start, None, 0)
    torch.testing.assert_close(layer.get_delta_weight("default"), 0.6 * whole)


def test_on_the_command_line_it_trains_on_every_kind_and_keeps_the_last_epoch(cli, files):
    given = ("train", "--model-name-or-path", files.victim, "--dataset-from-file", files.data, *files.flags[:6])
    given += ("--adversarial-mode", "broad", "--num-epochs", 3, "--output-dir", "out", "--lora-rank", 2)
    for more, cause in (((), "--attack a2t"), (("--attack", "a2t", "--early-stopping-epochs", 1), "last epoch")):
        with pytest.raises(SystemExit, match=cause):
            cli(*given, *more)
    cli(*given, "--attack", "a2t", "--eval-dataset-from-file", files.data)
    *_, last = metrics = tiny.read_jsonl("out/metrics.jsonl")
    assert [line["adversarial"] for line in metrics] == [False, True, True]
    assert last["best"] and last["hardened_share"] == 0.8 and last["assets"]["edits"] == ["typo", "leet", "split"]
