"""Signs that an evaluation's figures would mislead."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from textattack import Attack
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.assets.classifiers import lacks_head
from textattack_a2t.components.diagnostics import ENOUGH_ROWS, FEW_CANDIDATES
from textattack_a2t.components.editable import KeepStopWords
from textattack_a2t.components.running import parts_of
from textattack_a2t.components.span_text import SpanText
from textattack_a2t.components.swaps import SynonymSwap
from textattack_a2t.engine.gradients import Question
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victim import Victim
from textattack_a2t.evaluation import statistics
from textattack_a2t.evaluation.attacks import BLACK_BOX
from textattack_a2t.evaluation.subjects import Run, Sample

_PROBES = 16
_CHARACTERS_READ = 2000
_MANY_CUT_SHORT = 0.1
_MANY_UNTOUCHED = 0.25


def faults_of(run: Run, wrapper: ModelWrapper, victim: Victim, sample: Sample) -> list[str]:
    texts, faults = [victim.clip(text) for text in sample.texts[:_PROBES]], []
    if not isinstance(run.source, ModelWrapper) and lacks_head(wrapper):
        faults.append("is not a trained classifier, so its answers are random. Train it with `textattack train`.")
    if not np.allclose(np.stack(victim.predict(texts)), np.stack(victim.predict(texts)), atol=1e-3):
        faults.append("is random: it answers the same text differently, so an attack's success may be luck.")
    if getattr(victim, "has_gradients", True):
        questions = [Question(text, None, victim.align(Text.split(text))) for text in texts]
        scores = [its_scores for its_scores in victim.importance(questions) if its_scores]
        if dead := sum(not any(its_scores) for its_scores in scores):
            faults.append(
                f"has zero gradients on {dead} of {len(scores)} rows tried, so A2T cannot rank their words. "
                "Go by the black-box attacks."
            )
    return faults


def coverage(attack: Attack, sample: Sample, columns: list[str]) -> float | None:
    """The share of the sample's words, stop words aside, that the attack's table has a synonym for."""
    if not isinstance(swap := attack.transformation, SynonymSwap):
        return None
    keep = next((part for part in parts_of(attack) if isinstance(part, KeepStopWords)), None) or KeepStopWords()
    rows = (sample.first[index][0] for index in sample.indices[:200])
    joined = "\n".join(row[column][:_CHARACTERS_READ] for row in rows for column in columns)
    text = SpanText(Text.split([joined]), ["text"], {})
    offered = [bool(swap._get_replacement_words(text.words[i])) for i in keep._get_modifiable_indices(text)]
    return float(np.mean(offered)) if offered else 0.0


def warnings_about(summary: dict[str, Any], runs: list[Run], sample: Sample) -> list[str]:
    counts = Counter(sample.labels(runs[0]).tolist())
    found = [f"{run.model} {fault}" for run in runs for fault in run.faults]
    if len(counts) == 1 and counts.total() >= ENOUGH_ROWS:
        found.append(f"All {counts.total()} rows hold one class, so a model that always gives it looks robust.")
    for name, attack in summary["attacks"].items():
        if (share := attack["words_with_candidates"]) is not None and share < FEW_CANDIDATES:
            found.append(
                f"Few words have candidates under {name} ({share:.0%}), so its failure does not show a robust model. "
                "For another language or domain, pass its vectors or table with --synonyms."
            )
    chance = max(counts.values()) / counts.total() if len(counts) > 1 else 1 / (runs[0].classes.size or 2)
    for name, model in summary["models"].items():
        accuracy = model["clean_accuracy"]
        if accuracy["low"] <= chance:
            far = accuracy["high"] < 1 / (runs[0].classes.size or 2)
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
