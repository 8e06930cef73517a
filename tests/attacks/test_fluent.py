"""a2t-fluent. The tiny masked LM knows no English, so these test its rules and its plumbing."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from textattack.shared import AttackedText

from tests import tiny
from tests.simulated_gpu import simulated_gpu
from textattack_a2t import A2TFluent, attack, audit_constraint
from textattack_a2t.assets.acceptance import FITTED
from textattack_a2t.attacks.components.fluent import FitsInContext, keeps_grammar
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import fit
from textattack_a2t.engine.checks.reader import FEATURES
from textattack_a2t.engine.text import Text


@pytest.fixture
def options(files, monkeypatch):
    monkeypatch.setattr(fit, "_FIXED", math.inf)
    return {**files.options, "min_acceptance": 0, "min_similarity": -1}


def edited(string, **swaps):
    text = Text.split([string])
    candidate = Candidate(Row(text, ["text"]))
    for old, new in swaps.items():
        candidate = candidate.plus(text.edit(text.words.index(old), new))
    return candidate


@pytest.mark.parametrize(
    ("text", "swaps", "allowed"),
    [
        ("The film was large", {"large": "big"}, True),
        ("She walked home", {"walked": "strolled"}, True),
        ("She walked home", {"walked": "strolls"}, False),
        ("The films were long", {"films": "movie"}, False),
        ("The film was good", {"good": "bad"}, False),
        ("The film was good", {"good": "dreadful"}, False),
        ("It is unlikely to sell", {"unlikely": "possible"}, False),
        ("It hardly matters", {"hardly": "really"}, False),
        ("The first film", {"first": "second"}, False),
        ("We saw three films", {"three": "four"}, False),
        ("We met Mr. Baker there", {"Baker": "Cook"}, False),
        ("They gave up early", {"gave": "offered"}, False),
        ("It was a big film", {"big": "enormous"}, False),
        ("It was a big film", {"big": "large", "film": "movie"}, False),
    ],
)
def test_the_rules(text, swaps, allowed):
    assert keeps_grammar()._part().accept([edited(text, **swaps)]) == [allowed]


@pytest.mark.slow
def test_an_article_changes_with_its_word(wrapper, options):
    def model(texts):
        return [[0.9, 0.1] if "enormous" in text else [0.2, 0.8] for text in texts]

    options["synonyms"] = {"big": ["enormous"]}
    [swap] = attack(model, "A big film", recipe="a2t-fluent", **options).to_frame().swaps[0]
    assert (swap["old"], swap["new"], swap["kind"]) == ("A big", "An enormous", "fluent")
    text = AttackedText("it was a big film")
    found = A2TFluent.build(wrapper, **options).get_transformations(text, text, indices_to_modify=[3])
    assert "it was an enormous film" in [one.text for one in found]


@pytest.mark.slow
def test_it_proposes_from_the_context_too_and_the_check_narrows_that(wrapper, options):
    text = AttackedText("the film was good")
    built = [A2TFluent.build(wrapper, **{**options, "min_acceptance": least}) for least in (0, 1)]
    loose, tight = ({one.words[1] for one in a.get_transformations(text, text, indices_to_modify=[1])} for a in built)
    assert "movie" in loose and loose - {*tiny.SYNONYMS["film"]} and not tight


def test_acceptance_is_the_fitted_model_and_falls_with_each_swap():
    class Reader:
        def features(self, swaps):
            rows = np.zeros((len(swaps), len(FEATURES)))
            rows[:, 0], rows[:, FEATURES.index("masked_loss")] = 1, [7 * (swap[2] == "odd") for swap in swaps]
            return rows

    assert list(FITTED["weights"]) == list(FEATURES)
    check = fit.Fits(Reader(), {**dict.fromkeys(FEATURES, 0), "bias": math.log(1.5)}, 0.3)
    one, two, idiom = (edited("a b c", **swaps) for swaps in ({"b": "x"}, {"b": "x", "c": "y"}, {"b": "odd"}))
    assert check.accept([one, two, idiom]) == [True, False, False]  # 0.6, 0.36 and a fixed phrase.


@pytest.mark.slow
def test_in_training_and_as_a_threat_of_its_own(cli, files, options, log):
    flags = ["--dataset-from-file", files.data, *files.flags, "--masked-lm", files.masked_lm, "--min-acceptance", 0]
    epochs = ["--num-epochs", 1, "--num-clean-epochs", 0, "--eval-dataset-from-file", files.data, "--output-dir", "out"]
    cli("train", "--attack", "a2t-fluent", "--model-name-or-path", files.victim, *flags, *epochs)
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["examples_found"] and "were fitted for" in log.text
    cli("robustness", "--models", files.victim, "out", *flags, "--attacks", "a2t-fluent", "-n", 8, "--aopc-rows", 0)
    first, last = json.loads(Path("report/summary.json").read_text())["models"].values()
    assert list(first["threats"]) == ["careful rewording"] and first["attacks"]["a2t-fluent"]["success"]["value"] > 0
    assert last["attacks"]["a2t-fluent"]["trained_on"]


@pytest.mark.slow
def test_the_audit_reads_swords_and_scores_the_check(files, options, tmp_path):
    votes = {"movie": [5, 10], "story": [4, 10], "motion picture": [9, 10]}
    rows = [{"text": "the films were good", "word": "films", "offset": 4, "votes": votes}]
    for data in (tiny.write_jsonl(tmp_path / "s.jsonl", rows), pd.DataFrame(rows)):
        report = audit_constraint([f"fit:{files.masked_lm}"], pairs=data, sentence_encoder=files.encoder)
        found = {json.dumps(one).count("movies were"): one["same"] for one in report.examples}
        assert len(report.examples) == 2 and found == {1: True, 0: False}


@pytest.mark.slow
def test_a_letter_is_no_article_and_protected_words_stay(options):
    def model(texts):
        return [[0.9, 0.1] if "enormous" in text else [0.2, 0.8] for text in texts]

    options.update(synonyms={"big": ["enormous"]}, recipe="a2t-fluent")
    assert attack(model, "quite a big film", **options)[0].perturbed_text() == "quite an enormous film"
    assert attack(model, "quite a big film", protect=["quite a"], **options)[0].perturbed_text() == "quite a big film"
    assert attack(model, "Plan A big film", **options)[0].perturbed_text() == "Plan A big film"


@pytest.mark.slow
def test_on_a_gpu_the_masked_models_scores_stay_on_the_device(files, options):
    texts = [text for text, _ in tiny.reviews(6)]
    on_cpu = attack(files.victim, texts, recipe="a2t-fluent", **options).to_frame()
    assert on_cpu.swaps.map(len).any()
    with simulated_gpu() as gpu:
        assert attack(files.victim, texts, recipe="a2t-fluent", **options).to_frame().equals(on_cpu)
        reader = FitsInContext(files.masked_lm, files.encoder).reader
        text = Text.split(["the film was good"])
        swaps = [(text, 1, "movie"), (text, 3, "fine")]
        reader.features(swaps)  # The words' own vectors are now cached.
        other = Text.split(["this film is good"])
        gpu.reset()
        features = reader.features([(other, index, word) for _, index, word in swaps])
    related = np.isfinite(features).all(1).sum()
    assert related
    assert gpu.downloaded == related * 6 * 4  # Six numbers for each swap.


@pytest.mark.slow
def test_strict_adds_its_checks(wrapper, options):
    built = A2TFluent.build(wrapper, **{**options, "min_similarity": None, "strict": True})
    assert built.constraints[-1].min_similarity == 0.93 and "StrictWords" in str(built)
