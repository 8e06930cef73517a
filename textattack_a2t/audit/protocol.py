"""The audit of similarity constraints, in one call."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from textattack.shared import logger
from tqdm.auto import tqdm

from textattack_a2t.assets.models import sharing
from textattack_a2t.audit import calibration, page, second_order, swords, verdict
from textattack_a2t.audit.measurements import Measurements
from textattack_a2t.audit.scorers import Scorer, load_scorer
from textattack_a2t.audit.second_order import ThresholdAttack
from textattack_a2t.audit.sets import ADVERSARIAL, PairSet, adversarial_set, labelled_set
from textattack_a2t.data.columns import find_texts
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.rows import rows_of_table, table_of
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError, known_options
from textattack_a2t.options.attack import Options
from textattack_a2t.options.audit import ASSET_FLAGS, AuditOptions
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import keywords_of, options_from
from textattack_a2t.report.output import Report, prepare_folder
from textattack_a2t.report.provenance import provenance
from textattack_a2t.storage import hash_of

FORMAT = "textattack-a2t/audit"
SCORES_FORMAT = "textattack-a2t/audit-scores"
VERSION = 1
DEFAULT_SCORERS = ("encoder", "bertscore", "nli")
KEYWORDS = [*keywords_of(AuditOptions, DataOptions), *ASSET_FLAGS, "trust_remote_code"]

_CURVE = (1.0, 0.75, 0.5, 0.25, 0.1, 0.05, 0.01)  # Shares of antonym edits let through.


def audit_constraint(
    scorers: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    pairs: Any = None,
    dataset: Any = None,
    model: Any = None,
    split: str | None = None,
    output_dir: str | Path | None = None,
    **options: Any,
) -> Report:
    """Measure how well scorers tell a kept meaning from a changed one. The result shows as a page in a notebook.

    Args:
        scorers: `encoder[:MODEL]`, `bertscore[:MODEL]`, `nli[:MODEL]`, `fit[:MODEL]`, `use[:LOCATION]`, or TextAttack
            constraints that have a score. A mapping gives them names.
        pairs: Data of two texts and a label, 1 if they mean the same and 0 if not; or name → such data.
        dataset: Texts, in whose last column words are replaced with synonyms and with antonyms.
        model: A classifier of `dataset`, on which A2T's success is measured at each threshold.
        split: The split of a folder or workbook to read.
        output_dir: Where to write the report.
        options: The other flags of `textattack audit-constraint`, such as `num_examples`, `let_through`, `match`,
            `attack_rows`, the data flags and the assets.
    """
    known_options(options, KEYWORDS)
    settings = options_from(AuditOptions, options)
    data = options_from(DataOptions, options)
    assets = Options.among(options)
    folder = Path(output_dir).expanduser() if output_dir else None
    named_pairs = _named_pairs(pairs)
    if dataset is None and (not named_pairs or model is not None):
        raise A2TError("Give texts with --dataset-from-file, which --model needs, or pairs with --pairs-from-file.")
    if data.labels_from_file and dataset is None and len(named_pairs) > 1:
        raise A2TError("--labels-from-file holds the labels of one file. Give --pairs-from-file only that one.")

    pairs_data = data
    if dataset is not None:  # With both kinds of data, what is said of columns and labels is said of the texts.
        pairs_data = replace(data.for_other_file(), input_columns=None, label_column=None, label_names=None)
    sets = {
        name: _pair_set(table_of(source, split, pairs_data), pairs_data, settings)
        for name, source in named_pairs.items()
    }
    texts: list[str] = []
    attack = None
    with assets.as_defaults(), sharing():
        if dataset is not None:
            table = table_of(dataset, split, data)
            column = table.columns[find_texts(table, data.inputs)[-1]]
            drawn = settings.sample(len(column))
            texts = [column[index] for index in drawn]
            sets[ADVERSARIAL] = adversarial_set(table.name, texts, drawn, settings.random_seed)
            if model is not None:
                attack = ThresholdAttack(model, rows_of_table(table, data), drawn[: settings.attack_rows], assets)
        loaded = _load_scorers(DEFAULT_SCORERS if scorers is None else scorers)
        prepare_folder(folder, FORMAT)
        measurements = _measure(loaded, sets, texts)
        summary = _summary(measurements, loaded, settings, attack)

    for warning in summary["warnings"]:
        logger.warning(warning)
    examples = _examples(measurements)
    report = Report(summary, page.document(summary, measurements), _frame(summary), examples)
    if folder:
        lines = [{"format": SCORES_FORMAT, "version": VERSION}, *examples]
        report.save(folder, {"scores.jsonl": "".join(json.dumps(line) + "\n" for line in lines)})
    if attack:
        attack.finish()
    return report


def _named_pairs(pairs: Any) -> dict[str, Any]:
    """Return each source of pairs under its name. A subclass of `dict`, such as a `DatasetDict`, is one source."""
    if pairs is None:
        return {}
    if type(pairs) is not dict:
        return {str(pairs) if isinstance(pairs, str | Path) else "pairs": pairs}
    if ADVERSARIAL in pairs:
        raise A2TError(f"The name {ADVERSARIAL!r} is that of the set made from texts. Give these pairs another.")
    return pairs


def _pair_set(table: Table, data: DataOptions, settings: AuditOptions) -> PairSet:
    """Draw a sample of a table's labelled pairs."""
    if swords.is_rated(table):
        return swords.pair_set(table, settings.sample)
    rows = rows_of_table(table, data)
    if len(rows.input_columns) != 2:
        raise A2TError(f"{table.name} has one text column. Name a pair's two, or give it as --dataset-from-file.")
    labelled = rows.labelled(Classes(2)).rows
    chosen = [labelled[index] for index in settings.sample(len(labelled))]
    pairs = [(row.texts[0], row.texts[1]) for row in chosen]
    return labelled_set(table.name, pairs, [row.label for row in chosen], [row.source_index for row in chosen])


def _load_scorers(specs: Any) -> dict[str, Scorer]:
    """Load one scorer, a list of them or a mapping, and return them by name."""
    if isinstance(specs, Mapping):
        loaded = {name: load_scorer(spec, "--scorers") for name, spec in specs.items()}
    else:
        scorers = [load_scorer(spec, "--scorers") for spec in (specs if isinstance(specs, list | tuple) else [specs])]
        loaded = {scorer.name: scorer for scorer in scorers}
        if len(loaded) < len(scorers):
            raise A2TError("Two of the scorers have the same name. Leave one out, or from Python, name each in a dict.")
    if not loaded:
        raise A2TError(f"There is no scorer. Give --scorers some, such as {' '.join(DEFAULT_SCORERS)}.")
    return loaded


def _measure(scorers: dict[str, Scorer], sets: dict[str, PairSet], texts: list[str]) -> Measurements:
    """Have every scorer score every pair, and every single antonym swap of the texts."""
    swaps = second_order.antonym_swaps(texts)
    count = sum(len(one.pairs) for one in sets.values()) + sum(map(len, swaps))
    scores = {}
    best_swaps = {}
    with tqdm(total=count * len(scorers), desc="Scoring", unit="pair", smoothing=0, dynamic_ncols=True) as progress:
        for name, scorer in scorers.items():
            scores[name] = {key: np.array(scorer.score(one.pairs, progress.update)) for key, one in sets.items()}
            best_swaps[name] = second_order.best_swaps(scorer, texts, swaps, progress.update)
    return Measurements(sets, scores, texts, best_swaps)


def _summary(
    measurements: Measurements, scorers: dict[str, Scorer], settings: AuditOptions, attack: ThresholdAttack | None
) -> dict[str, Any]:
    """Return the content of summary.json. With an attack, this runs it at each threshold."""
    summary: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        **provenance(),
        "settings": {
            "num_examples": settings.num_examples,
            "random_seed": settings.random_seed,
            "let_through": settings.let_through,
            "match": settings.match,
        },
        "sets": {name: _described(pairs) for name, pairs in measurements.sets.items()},
        "scorers": {
            name: {
                "scorer": scorer.name,
                "weights_sha256": scorer.weights,
                "sets": {key: _separation(measurements, name, key, settings) for key in measurements.sets},
                "second_order": _curve(measurements, name, scorer, attack) if measurements.texts else None,
            }
            for name, scorer in scorers.items()
        },
        "attack": attack.described() if attack else None,
    }
    summary["verdict"] = verdict.verdict(summary)
    summary["warnings"] = verdict.warnings_about(summary)
    return summary


def _described(pairs: PairSet) -> dict[str, Any]:
    """Return a set's entry in the summary."""
    return {
        **pairs.about,
        "pairs": len(pairs.pairs),
        "same": int(pairs.same.sum()),
        "edit_count_alone": calibration.auc(pairs.closeness(), pairs),
        "sha256": hash_of(pairs.pairs),
        "row_ids": list(dict.fromkeys(pairs.rows.tolist())),
    }


def _separation(measurements: Measurements, scorer: str, key: str, settings: AuditOptions) -> dict[str, Any]:
    """Return one scorer's AUC on one set, and what it lets through at its calibrated and its matched threshold."""
    pairs = measurements.sets[key]
    scores = measurements.scores[scorer][key]
    changed = measurements.changed_scores(scorer, key)
    first = next(iter(measurements.scores))
    matched = settings.match
    if scorer != first:
        first_lets_through = float((measurements.changed_scores(first, key) >= settings.match).mean())
        matched = calibration.threshold_for(changed, first_lets_through)
    calibrated = calibration.threshold_for(changed, settings.let_through)
    return {
        **calibration.auc(scores, pairs),
        "calibrated": calibration.at_threshold(scores, pairs, calibrated),
        "matched": calibration.at_threshold(scores, pairs, matched),
    }


def _curve(
    measurements: Measurements, name: str, scorer: Scorer, attack: ThresholdAttack | None
) -> list[dict[str, Any]]:
    """Return, at several thresholds, the share of texts with an antonym swap that passes, and A2T's success.

    The thresholds are spaced by the share of antonym edits that they pass, which compares across scorers.
    """
    changed = measurements.changed_scores(name, ADVERSARIAL)
    highest = np.array([best.score for best in measurements.best_swaps[name]])
    thresholds = dict.fromkeys(calibration.threshold_for(changed, share) for share in _CURVE)
    return [
        {
            "threshold": threshold,
            "second_order_rate": float((highest >= threshold).mean()),
            "attack_success": attack.success(scorer, threshold) if attack else None,
        }
        for threshold in tqdm(thresholds, desc="Attacking", unit="threshold", disable=attack is None)
    ]


def _examples(measurements: Measurements) -> list[dict[str, Any]]:
    """Return the lines of scores.jsonl: each pair, with every scorer's score."""
    return [
        {
            "set": key,
            "index": int(pairs.rows[position]),
            "original": original,
            "edited": edited,
            "same": bool(pairs.same[position]),
            "scores": {name: float(scores[key][position]) for name, scores in measurements.scores.items()},
        }
        for key, pairs in measurements.sets.items()
        for position, (original, edited) in enumerate(pairs.pairs)
    ]


def _frame(summary: dict[str, Any]) -> pd.DataFrame:
    """Return a row of figures for each scorer and set."""
    records = [
        {"scorer": name, "set": key, **figures}
        for name, scorer in summary["scorers"].items()
        for key, figures in scorer["sets"].items()
    ]
    return pd.json_normalize(records, sep="_")
