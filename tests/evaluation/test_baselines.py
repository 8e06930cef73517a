"""TextAttack's recipes as an evaluation runs them."""

import functools
import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from unittest.mock import patch

import pytest
import textattack
from textattack import attack_recipes

from benchmarks.stock import embedding_of
from tests import tiny
from textattack_a2t import A2TError, audit_constraint, robustness
from textattack_a2t.assets import presets
from textattack_a2t.assets.models import load_use
from textattack_a2t.evaluation import attacks, baselines
from textattack_a2t.evaluation.variants import WindowSimilarity
from textattack_a2t.options.attack import Options

HAS_TENSORFLOW = bool(find_spec("tensorflow_hub"))
LONG = [(" ".join([text] * 3), label) for text, label in tiny.reviews(8)]  # USE is skipped under 15 words.


def built(name, wrapper, **options):
    with Options.among(options).as_defaults():
        return attacks.plan([name])[name].build(wrapper)


@pytest.fixture
def vectors():
    with patch.dict(textattack.shared.utils.GLOBAL_OBJECTS):
        textattack.shared.utils.GLOBAL_OBJECTS["textattack_counterfitted_GLOVE_embedding"] = embedding_of(tiny.SYNONYMS)
        yield


@pytest.fixture
def use(tmp_path, monkeypatch):
    """A SavedModel that is called as USE is, and embeds a text as its bag of words."""
    import tensorflow as tf

    class Encoder(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def __call__(self, texts):
            buckets = tf.strings.to_hash_bucket_fast(tf.strings.split(texts), 4096)
            return {"outputs": tf.reduce_sum(tf.one_hot(buckets.to_tensor(-1), 4096), 1)}

    tf.saved_model.save(Encoder(), str(tmp_path / "use"))
    monkeypatch.setenv("TEXTATTACK_A2T_USE", str(tmp_path / "use"))


@pytest.mark.parametrize(
    ("name", "search", "replaced"),
    [
        ("textfooler", "delete", 4),
        ("bae", "delete", 3),
        ("pwws", "weighted-saliency", 1),
        ("pso", "(pop_size):  60", 1),
        ("deepwordbug", "unk", 0),
    ],
)
def test_a_variant_keeps_the_search_and_the_goal(files, wrapper, name, search, replaced):
    attack, parts = built(name, wrapper, **files.options)
    assert type(attack.search_method).__module__.startswith("textattack.")
    assert search in str(attack.search_method)
    assert type(attack.goal_function) is textattack.goal_functions.UntargetedClassification
    assert (attack.goal_function.query_budget, len(parts)) == (5000, replaced)
    assert attack_recipes.pwws_ren_2019.WordSwapWordNet is textattack.transformations.WordSwapWordNet


@pytest.mark.slow
@pytest.mark.parametrize("name", ["textfooler", "pwws"])
def test_our_victim_changes_no_result(files, wrapper, name):
    stock, _ = built(name, wrapper, **files.options)
    expected = [(result.perturbed_text(), result.num_queries) for result in tiny.run_attack(stock, LONG)]
    data = textattack.datasets.Dataset(LONG)
    report = robustness(wrapper, data, attacks=[name], judge="none", aopc_rows=0, **files.options)
    found = sorted(report.examples, key=lambda example: example["index"])
    assert [(example["perturbed"]["text"], example["queries"]) for example in found] == expected


def test_a_masked_lm_pads_only_to_its_longest_text(files):
    swap = baselines.WordSwapMaskedLM(masked_language_model=files.masked_lm)
    stock = textattack.transformations.WordSwapMaskedLM(masked_language_model=files.masked_lm)
    text = textattack.shared.AttackedText("the film was good")
    assert swap._encode_text(["the film"])["input_ids"].shape == (1, 4)
    assert (str(swap), swap(text)) == (str(stock), stock(text))


def test_textfoolers_variant_keeps_its_threshold_and_window(files, wrapper):
    attack, _ = built("textfooler", wrapper, **files.options)
    [similarity] = [constraint for constraint in attack.constraints if isinstance(constraint, WindowSimilarity)]
    assert (similarity.metric, round(similarity.threshold, 2), similarity.window_size) == ("angular", 0.84, 15)
    similarity.threshold = 1
    short, long = (textattack.shared.AttackedText("the film was good " * count) for count in (3, 4))
    assert attack.get_transformations(short, short)
    assert not attack.get_transformations(long, long)


@pytest.mark.skipif(HAS_TENSORFLOW, reason="needs TensorFlow to be absent")
@pytest.mark.slow
def test_without_tensorflow_paper_says_which_extra_and_auto_falls_back(files, wrapper, monkeypatch, log):
    with pytest.raises(A2TError, match="`tensorflow-hub` extra"):
        built("textfooler", wrapper, assets="paper")
    with pytest.raises(A2TError, match="`tensorflow-hub` extra"):
        audit_constraint(["use"], dataset=files.data)
    monkeypatch.setattr(presets, "_auto", lambda: "paper")
    assert "USE" in built("textfooler", wrapper, **{**files.options, "assets": "auto"})[1]
    assert "textfooler runs as a variant" in log.text


@pytest.mark.skipif(not HAS_TENSORFLOW, reason="needs the tensorflow-hub extra")
def test_with_the_papers_assets_textfooler_is_unchanged(files, wrapper, vectors, use):
    attack, replaced = built("textfooler", wrapper, assets="paper")
    stock = attack_recipes.TextFoolerJin2019.build(wrapper)
    stock.goal_function.query_budget, stock.constraints[-1].model = 5000, attack.constraints[-1].model
    assert (replaced, [*map(type, attack.constraints)]) == ({}, [*map(type, stock.constraints)])
    expected = tiny.run_attack(stock, LONG)
    assert any(r.perturbed_result.attacked_text.attack_attrs.get("similarity_score", 1) < 1 for r in expected)
    data = textattack.datasets.Dataset(LONG)
    report = robustness(wrapper, data, attacks=["textfooler"], assets="paper", judge="none", aopc_rows=0)
    found = [(e["perturbed"]["text"], e["queries"]) for e in sorted(report.examples, key=lambda e: e["index"])]
    assert found == [(r.perturbed_text(), r.num_queries) for r in expected]


@pytest.mark.skipif(not HAS_TENSORFLOW, reason="needs the tensorflow-hub extra")
def test_with_the_papers_assets_bae_is_unchanged(files, wrapper, use, monkeypatch):
    for module in (attack_recipes.bae_garg_2019, baselines):
        tiny_swap = functools.partial(module.WordSwapMaskedLM, masked_language_model=files.masked_lm)
        monkeypatch.setattr(module, "WordSwapMaskedLM", tiny_swap)
    attack, replaced = built("bae", wrapper, assets="paper")
    stock = attack_recipes.BAEGarg2019.build(wrapper)
    stock.constraints[-1].model = attack.constraints[-1].model
    assert not replaced
    assert tiny.digest(tiny.run_attack(attack, LONG[:3])) == tiny.digest(tiny.run_attack(stock, LONG[:3]))


@pytest.mark.skipif(not HAS_TENSORFLOW, reason="needs the tensorflow-hub extra")
def test_use_as_a_scorer(tmp_path, use):
    rows = [{"text1": "a b c d", "text2": other, "label": int(other[0] == "a")} for other in ("a b c e", "e f c d")]
    report = audit_constraint(["use"], pairs=tiny.write_jsonl(tmp_path / "a.jsonl", rows))
    assert sorted(score for e in report.examples for score in e["scores"].values()) == pytest.approx([0.5, 0.75])


@pytest.mark.parametrize("given", [{}, {"TF_FORCE_GPU_ALLOW_GROWTH": "false"}])
def test_use_takes_gpu_memory_as_it_needs_it_unless_told_otherwise(monkeypatch, given):
    hub = module_from_spec(ModuleSpec("tensorflow_hub", None))
    hub.load = lambda _: os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH")
    monkeypatch.setitem(sys.modules, "tensorflow_hub", hub)
    with patch.dict(os.environ, given, clear=True):
        assert load_use("folder") == ("false" if given else "true")


def test_gradient_ranking_keeps_the_batching_across_rows(files, wrapper):
    sizes = []
    wrapper.model.classifier.register_forward_hook(lambda _, __, logits: sizes.append(len(logits)))
    robustness(wrapper, files.data, attacks=["textfooler+gradient"], aopc_rows=0, judge="none", **files.options)
    assert 0 < len(sizes) < 40  # Fewer passes than rows.


def test_gradient_ranking_saves_a_baseline_queries(files):
    attacks, options = ["textfooler+gradient", "textfooler"], {"aopc_rows": 0, "judge": "none", **files.options}
    ranked, deleting = robustness(files.victim, files.data, attacks=attacks, num_examples=8, **options).to_frame().iloc
    assert ranked["queries"] < deleting["queries"] and ranked["success"] > 0
