"""What a robustness report may claim, and what it must warn of."""

import gc
import json
import random
import shutil
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from tests import tiny
from tests.evaluation.test_robustness import command, evaluate, warned  # noqa: F401
from textattack_a2t import A2TError
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.models import classifiers

# ruff: noqa: F811

GERMAN = [  # Model-written. Several of its words are English ones too.
    "Der Film war so gut, man will also mehr davon sehen.",
    "Die Handlung hat mich den ganzen Abend fast nur gelangweilt.",
    "Das Team war toll und die Musik hat mir sehr gefallen.",
    "Ich fand die Story in dem Film leider ziemlich schlecht.",
]


class Rule(ModelWrapper):
    """Scores from a function of the text."""

    model = None

    def __init__(self, rule):
        self.rule = rule

    def __call__(self, texts):
        return [self.rule(text) for text in texts]


class Labels(HuggingFaceModelWrapper):
    def __call__(self, texts):
        return torch.eye(2)[super().__call__(texts).argmax(1)]


def fooled_by(*words):
    return Rule(lambda text: [0.8, 0.2] if any(word in text for word in words) else [0.2, 0.8])


def scaled(folder, factor):
    wrapper = tiny.load_wrapper(folder)
    for parameter in wrapper.model.classifier.parameters():
        parameter.data *= factor
    return wrapper


def trained(files, folder, attack, name="a2t", source=None):
    """A model's folder, with the record that the first release wrote."""
    shutil.copytree(source or files.hardened, folder)
    record = {"attack": name}
    if attack:
        record.update(assets=assets_of(attack), word_lists_sha256=fingerprints.of_word_lists(attack))
    (folder / "training_args.json").write_text(json.dumps(record))
    return folder


def marks(report, name):
    return [attack for attack, under in report.summary["models"][name]["attacks"].items() if under["trained_on"]]


@pytest.mark.parametrize("factor", [5, 200])
def test_confidence_is_not_robustness(evaluate, files, factor):
    models = {"plain": files.victim, "sure": scaled(files.victim, factor)}
    report = evaluate(models, attacks=["pwws", "a2t"], num_examples=20)
    gaps = report.summary["models"]["sure"]["against_first"]
    assert [warning.split(":")[0] for warning in warned(report, "saturates")] == ["sure saturates the scoring of pwws"]
    assert not warned(report, "only 0 and 1")
    assert (gaps["worst_case_accuracy"]["value"], gaps["attacks"]["pwws"]["accuracy"]) == (0, None)
    assert "no verdict under pwws" in repr(report) and "more robust" not in repr(report)
    assert "| sure (saturated) |" in report.to_markdown()
    alone = evaluate(dict(reversed(models.items())), attacks=["pwws"], num_examples=4)
    assert repr(alone).startswith("There is no verdict on plain against sure")


@pytest.mark.parametrize("quick", [False, True])
def test_a_saturated_attack_does_not_decide_the_worst_case(evaluate, files, quick):
    models = {"natural": files.victim, "sure": scaled(files.hardened, 5)}
    weak = "a2t-strong^synonyms={'bad':['odd']}"  # Dearer than PWWS, so the quick mode would run it second.
    both, ours = (
        evaluate(models, attacks=attacks, num_examples=20, quick=quick).summary["models"]["sure"]["against_first"]
        for attacks in (["pwws", weak], [weak])
    )
    assert both["worst_case_accuracy"] == ours["worst_case_accuracy"] and ours["worst_case_accuracy"]["value"] > 0


def test_a_wrapper_that_returns_only_0_and_1(evaluate, files, wrapper):
    bare, hardened = Labels(wrapper.model, wrapper.tokenizer), tiny.load_wrapper(files.hardened)
    report = evaluate({"scores": files.victim, "bare": bare}, num_examples=12)
    assert warned(report, "bare returns only 0 and 1 on 100%")
    assert repr(report).startswith("There is no verdict on bare against scores")
    assert report.to_frame()["p"].isna().all()
    alike = evaluate({"bare": bare, "other": Labels(hardened.model, hardened.tokenizer)}, attacks=["pwws"])
    assert repr(alike).startswith("other is more robust than bare")


@pytest.mark.parametrize("order", [1, -1])
def test_another_models_examples_count_in_the_worst_case(evaluate, order):
    # Each word alone leads the search astray on "deep", and nearer on "plain". Both fall to the two together.
    def model(step):
        def scores(text):
            wrong = [0.2, 0.2 + step, 0.9][("fine" in text) + ("movie" in text)]
            return [wrong, 1 - wrong]

        return Rule(scores)

    models = dict([("plain", model(0.1)), ("deep", model(-0.1))][::order])
    data = pd.DataFrame({"text": ["a good film"] * 8 + ["a dull film"] * 2, "label": 1})
    report = evaluate(models, data, attacks=["pwws"], synonyms={"good": ["fine"], "film": ["movie"]})
    deep = report.summary["models"]["deep"]
    assert (deep["attacks"]["pwws"]["accuracy"]["value"], deep["worst_case_accuracy"]["value"]) == (1, 0.2)
    assert "not shown to differ" in repr(report)
    assert [e["also_fools"] for e in report.examples if e["outcome"] == "succeeded"] == [[["deep", 0]]] * 8


def test_a_model_that_is_never_fooled_gets_a_report(evaluate):
    for rows in (3, 6, 7, 12):
        data = pd.DataFrame({"text": ["a good film"] * rows, "label": 1})
        report = evaluate({"weak": fooled_by("fine"), "firm": fooled_by()}, data, attacks=["pwws"])
        change = report.summary["models"]["firm"]["against_first"]["attacks"]["pwws"]["relative_success"]
        assert (change["value"], change["low"]) == (-1, -1)
        assert not warned(report, "could be tried")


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


def test_one_answer_to_everything_is_warned_of(evaluate):
    report = evaluate({"flat": fooled_by(), "fair": fooled_by(*tiny.BAD)}, attacks=["pwws"], num_examples=12)
    assert [warning[:30] for warning in warned(report, "one answer")] == ["flat gives one answer to all 1"]


@pytest.mark.parametrize("attack", ["a2t", "a2t-mlm", "pwws"])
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


def test_limits_that_baselines_ignore_are_warned_of(evaluate):
    report = evaluate(
        attacks=["a2t", "textfooler", "pwws"], max_modification_rate=0.2, stop_words=["a"], num_examples=2
    )
    assert [warning.split(":")[0] for warning in warned(report, "does not apply")] == [
        f"{flag} does not apply to textfooler, pwws" for flag in ("--min-similarity", "--max-modification-rate")
    ]


def test_attacks_are_seen_by_their_assets(evaluate, files, wrapper, build, tmp_path):
    from textattack_a2t import A2TMLM

    shared = {"sentence_encoder": files.encoder, "pos_tagger": "portable"}
    records = {
        "same table": (build(wrapper), "a2t"),  # As a mapping, where the evaluation has a file.
        "other stop words": (build(wrapper, synonyms=files.synonyms, stop_words=["film"]), "a2t-turbo"),
        "other table": (build(wrapper, synonyms={"good": ["fine"]}), "a2t"),
        "masked": (A2TMLM.build(wrapper, masked_lm=files.masked_lm, **shared), "a2t-mlm"),
        "stock": (None, "pwws"),
    }
    models = {name: trained(files, tmp_path / name, *record) for name, record in records.items()}
    attacks = ["a2t", "textfooler", "pwws", "bae", "wordnet=a2t^synonyms=wordnet"]
    report = evaluate(models, attacks=attacks, num_examples=1, query_budget=3)
    table = ["a2t", "textfooler", "pwws"]
    assert [marks(report, name) for name in models] == [table, table, [], ["bae"], ["pwws", "wordnet"]]


@pytest.mark.parametrize("quick", [False, True])
def test_the_verdict_leads_with_unseen_attacks(evaluate, files, wrapper, build, tmp_path, quick):
    models = {"natural": files.victim, "hard": trained(files, tmp_path / "hard", build(wrapper))}
    report = evaluate(models, attacks=["pwws", "new=a2t-strong^synonyms={'film':['movie']}"], quick=quick)
    first, second, *_ = report.summary["verdict"][0].split(". ")
    assert first.startswith("hard is not shown to differ in robustness from natural under attacks unseen in training")
    assert second.startswith("With those whose candidates were trained on (pwws), it differs by +")
    assert repr(evaluate(models, attacks=["pwws"], num_examples=4)).startswith("Every attack that is compared uses")


def test_few_rows_of_many_classes_are_no_sign_of_swapped_labels(evaluate):
    def always_next(classes):
        return Rule(lambda text: np.eye(classes)[(int(text.split()[-1]) + 1) % classes] * 3 - 1)

    for classes, swapped in ((77, False), (2, True)):
        labels = random.Random(0).choices(range(classes), k=10)
        data = pd.DataFrame({"text": [f"class {label}" for label in labels], "label": labels})
        assert bool(warned(evaluate(always_next(classes), data, attacks=["pwws"]), "another order")) == swapped


def test_one_model_is_in_memory_at_a_time(evaluate, files, monkeypatch):
    load, loaded, alive = classifiers.load_wrapper, [], []

    def watched(*args):
        alive.append(sum(weight() is not None for weight in loaded))
        wrapper = load(*args)
        loaded.append(weakref.ref(wrapper.model.get_input_embeddings().weight))
        return wrapper

    monkeypatch.setattr(classifiers, "load_wrapper", watched)
    gc.disable()  # Or it might come by at the right moment.
    try:
        evaluate(attacks=["a2t", "a2t-turbo", "textfooler"], num_examples=4, aopc_rows=1)
    finally:
        gc.enable()
    assert len(alive) >= 4 and not any(alive)
