"""Signs that an evaluation's figures would mislead."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.bridge.diagnostics import ENOUGH_ROWS, FEW_CANDIDATES
from textattack_a2t.engine.goals import own_gradient
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest, Victim
from textattack_a2t.errors import spelled
from textattack_a2t.evaluation import candidates, confidence, statistics
from textattack_a2t.evaluation.attacks import BLACK_BOX
from textattack_a2t.evaluation.models import Run, Sample
from textattack_a2t.models.classifiers import lacks_head

_PROBES = 16
_FEW_SUCCESSES = 0.05
_LITTLE_ENGLISH = 0.5
_MANY_CUT_SHORT = 0.1
_MANY_UNTOUCHED = _MANY_FLAGGED = 0.25


def faults_of(run: Run, wrapper: ModelWrapper, victim: Victim, sample: Sample) -> list[str]:
    texts, faults = [victim.clip(text) for text in sample.texts[:_PROBES]], []
    if not isinstance(run.source, ModelWrapper) and lacks_head(wrapper):
        faults.append("is not a trained classifier, so its answers are random. Train it with `textattack train`.")
    if len(labels := sample.labels(run)) >= ENOUGH_ROWS and len({*run.predictions}) == 1 < len({*labels}):
        faults.append(
            f"gives one answer to all {len(labels)} rows, and no attack can move a model that ignores its text."
        )
    once, again = (victim.probabilities(texts) for _ in range(2))
    if not np.allclose(once, again, atol=1e-3):
        faults.append("is random: it answers the same text differently, so an attack's success may be luck.")
    if victim.has_gradients:
        questions = [GradientRequest(text, own_gradient, victim.align(Text.split(text))) for text in texts]
        scores = [its_scores for its_scores in victim.importance(questions) if len(its_scores)]
        if dead := sum(not any(its_scores) for its_scores in scores):
            faults.append(
                f"has zero gradients on {dead} of {len(scores)} rows tried, so A2T cannot rank their words. "
                "Go by the black-box attacks."
            )
    return faults


def seldom_fooled(outcomes: Sequence[str]) -> bool:
    tried = sum(outcome not in ("skipped", "not_run") for outcome in outcomes)
    return tried > 0 and outcomes.count("succeeded") <= _FEW_SUCCESSES * tried


def warnings_about(summary: dict[str, Any], runs: list[Run], sample: Sample, edited: list[str]) -> list[str]:
    counts = Counter(sample.labels(runs[0]))
    found = [f"{run.model} {fault}" for run in runs for fault in run.faults]
    if sample.evade is not None:
        found += _about_false_positives(summary)
    elif len(counts) == 1 and counts.total() >= ENOUGH_ROWS:
        found.append(f"All {counts.total()} rows hold one class, so a model that always gives it looks robust.")
    found += [*_about_scores(summary["attacks"], runs), *_about_attacks(summary["attacks"], edited)]
    chance = max(counts.values()) / counts.total() if len(counts) > 1 else 1 / (runs[0].classes.size or 2)
    for name, model in summary["models"].items():
        accuracy = model["clean_accuracy"]
        if accuracy["low"] <= chance and sample.evade is None:
            far = not runs[0].classes.multi_label and accuracy["high"] < 1 / (runs[0].classes.size or 2)
            found.append(
                f"{name}'s clean accuracy, {accuracy['value']:.1%}, is not clearly above chance ({chance:.1%}). "
                + ("Its labels may be in another order: see --label-names." if far else "Its robustness means little.")
            )
        for attack, measures in model["attacks"].items():
            cut = sum(measures["outcomes"].get(outcome, 0) for outcome in ("out_of_budget", "out_of_time"))
            if measures["rows_attacked"] and cut > _MANY_CUT_SHORT * measures["rows_attacked"]:
                found.append(
                    f"{attack} ran out of queries or time on {cut} of {measures['rows_attacked']} rows of {name}, "
                    "which count as withstood. Raise --query-budget or --time-limit."
                )
            if (fixed := measures["outcomes"].get("not_attackable", 0)) > _MANY_UNTOUCHED * measures["rows_attacked"]:
                found.append(
                    f"{attack} could edit no word in {fixed} of {measures['rows_attacked']} rows of {name}, "
                    "which count as withstood."
                )
        if not summary["settings"]["quick"]:
            found += _beaten_gradients(name, summary["attacks"], [run for run in runs if run.model == name])
    return list(dict.fromkeys(found))


def _about_false_positives(summary: dict[str, Any]) -> Iterator[str]:
    for name, model in summary["models"].items():
        rate, gap = model["false_positive_rate"], (model["against_first"] or {}).get("false_positive_rate")
        if not rate:
            yield "There are no harmless rows, so a model that flags everything looks robust. Add some to the data."
        elif rate["value"] > _MANY_FLAGGED or (gap and gap["significant"]):
            yield (
                f"{name} flags {rate['value']:.1%} of the harmless rows, and its recall depends on that. Compare "
                "models at one rate, with --false-positive-rate 0.01."
            )


def _about_scores(attacks: dict[str, Any], runs: list[Run]) -> Iterator[str]:
    for run in runs:
        if not run.has_gradients and any(other.has_gradients for other in runs):
            yield (
                f"{run.model} gives no gradients, so our recipes ranked its words by deleting them. Only {BLACK_BOX} "
                "and the baselines treat all the models alike."
            )
        if run.bare >= confidence.FAIR_SHARE:
            yield (
                f"{run.model} returns only 0 and 1 on {run.bare:.0%} of the rows, so it gives only labels. That hides "
                "it from every search, so it gets no verdict against a model with scores. Make it return its scores."
            )
        elif blinded := [name for name, attack in attacks.items() if confidence.blinds(run, attack)]:
            yield (
                f"{run.model} saturates the scoring of {', '.join(blinded)}: on {run.saturated:.0%} of its rows, "
                "1 − P(y) rounds to 0 or ties in float32. Its accuracy there is too high, and gives no verdict. "
                "Go by a2t, a2t-strong and RECIPE+gradient, which use log-odds."
            )


def _about_attacks(attacks: dict[str, Any], edited: list[str]) -> Iterator[str]:
    english = [name for name, attack in attacks.items() if attack["made_for_english"]]
    if english and (share := candidates.english_share(edited)) is not None and share < _LITTLE_ENGLISH:
        yield (
            f"Only {share:.0%} of the rows' words are plain English, which the assets of {', '.join(english)} are "
            "for. Little could be tried, so failures do not show a robust model. For another language, give "
            "--synonyms or --masked-lm, with --sentence-encoder and --stop-words."
        )
    for name, attack in attacks.items():
        if (share := attack["words_with_candidates"]) is not None and share < FEW_CANDIDATES:
            yield (
                f"Few words have candidates under {name} ({share:.0%}), so its failure does not show a robust model. "
                "For another language or domain, pass its vectors or table with --synonyms."
            )
        elif (share := attack["words_that_pass"]) is not None and share < FEW_CANDIDATES:
            yield (
                f"Little could be tried under {name}: {share:.0%} of a sample of words have a candidate that passes "
                "its constraints, so its failure does not show a robust model. Loosen them, or give assets that suit "
                "the text."
            )
    for limit in dict.fromkeys(limit for attack in attacks.values() for limit in attack["unheeded"]):
        names = ", ".join(name for name, attack in attacks.items() if limit in attack["unheeded"])
        yield (
            f"{spelled(limit)} does not apply to {names}: a baseline keeps its own limits, and counts in the worst "
            "case."
        )


def _beaten_gradients(model: str, attacks: dict[str, Any], runs: list[Run]) -> Iterator[str]:
    fooled = {
        name: np.array([[line["outcome"] == "succeeded" for line in run.lines[name]] for run in runs])
        for name, attack in attacks.items()
        if not attack["assets"].get("strict")
    }
    gradient = [name for name in fooled if not attacks[name]["black_box"]]

    def beats(name: str, other: str) -> bool:
        gap = statistics.difference(fooled[other], fooled[name])
        return bool(gap and gap["significant"] and gap["value"] > 0)

    limits = {name: (attacks[name]["limits_sha256"], attacks[name]["word_lists_sha256"]) for name in fooled}
    twins = {name: [other for other in gradient if limits[other] == limits[name]] for name in fooled}
    same = [n for n in fooled if attacks[n]["recipe"] == BLACK_BOX and any(beats(n, twin) for twin in twins[n])]
    looser = [n for n in fooled if attacks[n]["black_box"] and gradient and all(beats(n, g) for g in gradient)]
    if same:
        yield (
            f"On {model}, the black-box {same[0]} beats the gradient attack under the same constraints. "
            "The model's gradients are masked, so do not quote the gradient attacks."
        )
    elif looser:
        checked = any(attacks[name]["recipe"] == BLACK_BOX and twins[name] for name in fooled)
        yield (
            f"On {model}, black-box attacks ({', '.join(looser)}) beat every gradient attack, so quote the worst case. "
            + (
                f"{BLACK_BOX} does not, which points to their looser constraints and not to masked gradients."
                if checked
                else f"The cause is looser constraints or masked gradients, and --attacks {BLACK_BOX} tells which."
            )
        )
