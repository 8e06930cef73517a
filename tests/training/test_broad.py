"""The broad mode's edits."""

import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper
from textattack.shared.utils import set_seed

from tests import tiny
from tests.simulated_gpu import simulated_gpu
from tests.training import filters
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training import broad
from textattack_a2t.training.objective import Objective, Preset


def mode_of(wrapper, attack, columns=("text",), evaded=()):
    plan = compiled(attack)
    victim = TransformerVictim(wrapper.model, wrapper.tokenizer)
    proposers = [source.proposer for source in plan.sources]
    editor = broad.BroadEditor(victim, proposers, plan.editable, columns=columns, cap=plan.cap, evaded=evaded)
    set_seed(0)
    return Objective(victim, editor, Preset.broad(), [0, 1], evaded=evaded)


@pytest.mark.slow
def test_a_pool_reaches_two_steps_and_holds_no_antonym():
    pool = broad.wide_pool([Synonyms({"big": ["hefty"], "hefty": ["burly", "big", "small"]})], "Big")
    assert {"Hefty", "Burly", "Large"} <= {*pool} and not {"Big", "Small"} & {*pool}


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "gpt2"])
def test_every_kind_is_met_and_the_guards_hold(build, family):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained(family))
    mode = mode_of(wrapper, build(wrapper, edits=broad.KINDS, protect=["music"]), ("a", "b"))
    rows = [("the good film", "the lovely music")] * 200 + [("", "")]
    mode.loss(rows, torch.tensor([0, 1] * 100 + [0]))[0].backward()
    assert {first for (first, _), _ in mode.examples} == {"the good film"}
    assert all(second.startswith("the ") and second.endswith(" music") for (_, second), _ in mode.examples)
    words = {second[4:-6] for (_, second), _ in mode.examples}
    assert len(words) > 6 and words & {"sweet", "decent", "adorable"} and any(not word.isalpha() for word in words)


def test_under_evasion_only_that_labels_rows_meet_the_worst_edit(wrapper, build, monkeypatch):
    monkeypatch.setattr(broad, "wide_pool", lambda _, word: {"good": ["great", "lovely", "fine"]}.get(word, []))
    monkeypatch.setattr(broad, "NOISE", 0)
    met = {}
    for evaded in (1, 0):
        mode = mode_of(wrapper, build(wrapper), evaded=[evaded])
        mode.loss([("the film was good .",)] * 40, torch.ones(40))
        met[evaded] = {text.split()[3] for (text,), _ in mode.examples}
    assert met == {1: {"fine"}, 0: {"great", "lovely", "fine"}}


def test_on_the_command_line_it_trains_on_every_kind_and_keeps_the_last_epoch(cli, files):
    given = ("train", "--model-name-or-path", files.victim, "--dataset-from-file", files.data, *files.flags[:6])
    given += ("--adversarial-mode", "broad", "--num-epochs", 3, "--output-dir", "out", "--lora-rank", 2)
    for more, cause in (((), "--attack a2t"), (("--attack", "a2t", "--early-stopping-epochs", 1), "last epoch")):
        with pytest.raises(SystemExit, match=cause):
            cli(*given, *more)
    cli(*given, "--attack", "a2t", "--eval-dataset-from-file", files.data)
    *_, last = metrics = tiny.read_jsonl("out/metrics.jsonl")
    assert [line["adversarial"] for line in metrics] == [False, True, True]
    assert [line["best"] for line in metrics] == [False, False, True]
    assert last["hardened_share"] == 0.6  # The evaluation rows are training rows, so nothing is tuned on them.
    assert last["assets"]["edits"] == ["typo", "leet", "split"]


@pytest.mark.slow
def test_an_imbalanced_filter_keeps_its_recall(cli, files, rare_filter):
    data = ("--dataset-from-file", rare_filter.training, "--eval-dataset-from-file", rare_filter.validation)
    mode = ("--attack", "a2t", "--adversarial-mode", "broad", "--num-clean-epochs", 0, "--epochs", 2, "--lr", 2e-3)
    cli("train", "--model", rare_filter.model, *data, *mode, *files.flags[:6], "--output-dir", "out")
    filters.assert_as_good(rare_filter, tiny.load_wrapper("out/best_model"))


def test_the_host_waits_for_the_device_as_seldom_for_many_rows_as_for_few(files, build):
    waits = []
    for count in (8, 32):
        wrapper = tiny.load_wrapper(files.victim)
        attack = build(wrapper, edits=broad.KINDS)
        texts, labels = zip(*tiny.reviews(count), strict=True)
        with simulated_gpu() as gpu:
            wrapper.model.to("cuda")
            mode = mode_of(wrapper, attack, evaded=[1])
            gpu.reset()
            mode.loss([(text,) for text in texts], torch.tensor(labels))
            waits.append(gpu.waits.total())
    assert waits[1] <= waits[0] <= 6, waits
