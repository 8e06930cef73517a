"""The audit of similarity constraints, in one call."""

import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger, utils
from tqdm.auto import tqdm

from textattack_a2t.assets.models import sharing
from textattack_a2t.audit import calibration, page, second_order, swords
from textattack_a2t.audit.scorers import Scorer, load_scorer
from textattack_a2t.audit.sets import PairSet, adversarial_set, labelled_set
from textattack_a2t.data.columns import find_columns, find_texts
from textattack_a2t.data.dataset import classified, table_of
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.data.sources import Hints
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError, at_least, known_options
from textattack_a2t.models import classifiers
from textattack_a2t.options.attack import Options
from textattack_a2t.report.output import Report, prepare_folder, provenance
from textattack_a2t.storage import hash_of

FORMAT, VERSION = "textattack-a2t/audit", 1
SCORES_FORMAT = "textattack-a2t/audit-scores"
DEFAULT = ("encoder", "bertscore", "nli")
ADVERSARIAL = "adversarial"
_OPTIONS = {"assets", "synonyms", "sentence_encoder", "pos_tagger", "trust_remote_code"}
_CURVE = (1.0, 0.75, 0.5, 0.25, 0.1, 0.05, 0.01)  # Shares of antonym edits let through.


def audit_constraint(
    scorers: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    pairs: Any = None,
    dataset: Any = None,
    num_examples: int = 1000,
    output_dir: str | Path | None = None,
    let_through: float = 0.05,
    match: float = 0.9,
    model: str | Path | ModelWrapper | None = None,
    attack_rows: int = 200,
    random_seed: int = 765,
    input_columns: str | Sequence[str] | None = None,
    label_column: str | None = None,
    label_names: Sequence[str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
    data_format: str | None = None,
    quote_char: str | None = None,
    labels_from_file: str | Path | None = None,
    **options: Any,
) -> Report:
    """Measure how well scorers tell a kept meaning from a changed one. The result shows as a page in a notebook.

    Args:
        scorers: `encoder[:MODEL]`, `bertscore[:MODEL]`, `nli[:MODEL]`, `use[:LOCATION]`, or TextAttack constraints
            that have a score. A mapping gives them names.
        pairs: Data of two texts and a label, 1 if they mean the same and 0 if not; or name → such data.
        dataset: Texts, in whose last column words are replaced with synonyms and with antonyms.
        num_examples: The size of each seeded sample, or -1 for every row.
        let_through: Find each scorer's threshold that passes at most this share of the changed pairs.
        match: Find each scorer's threshold that is as strict as the first scorer is at this one.
        model: A classifier of `dataset`, on `attack_rows` of which A2T's success is measured at each threshold.
        options: `assets`, `synonyms`, `sentence_encoder` and `pos_tagger`, as in `A2T.build`.
    """
    known_options(options, _OPTIONS)
    at_least(1, num_examples=1 if num_examples == -1 else num_examples, attack_rows=attack_rows)
    if not 0 <= let_through <= 1:
        raise A2TError(f"--let-through is {let_through}. Give a share from 0 to 1, like 0.05.")
    named = {} if pairs is None else pairs if type(pairs) is dict else {_name_of(pairs): pairs}
    if ADVERSARIAL in named:
        raise A2TError(f"The name {ADVERSARIAL!r} is that of the set made from texts. Give these pairs another.")
    if dataset is None and (not named or model is not None):
        raise A2TError("Give texts with --dataset-from-file, which --model needs, or pairs with --pairs-from-file.")
    if labels_from_file and dataset is None and len(named) > 1:
        raise A2TError("--labels-from-file holds the labels of one file. Give --pairs-from-file only that one.")
    file = {"data_format": data_format, "quote_char": quote_char}
    hints = Hints.of(encoding, input_columns, label_column, labels_from_file=labels_from_file, **file)
    folder = Path(output_dir).expanduser() if output_dir else None

    def drawn(count: int) -> list[int]:
        return random.Random(random_seed).sample(range(count), count)[: None if num_examples == -1 else num_examples]

    # With both kinds of data, the column flags are for the texts.
    flags = (input_columns, label_column, label_names) if dataset is None else (None, None, None)
    for_pairs = hints if dataset is None else hints.for_other_file()
    sets = {name: _labelled(table_of(data, split, for_pairs), drawn, *flags) for name, data in named.items()}
    texts: list[str] = []
    with Options.among(options).as_defaults(), sharing():
        first_order = None
        if dataset is not None:
            table = table_of(dataset, split, hints)
            column = table.columns[find_texts(table, input_columns)[-1]]
            rows = drawn(len(column))
            texts = [column[row] for row in rows]
            sets[ADVERSARIAL] = adversarial_set(table.name, texts, rows, random_seed)
            sets[ADVERSARIAL].about["source"] = table.name
            if model is not None:
                first_order = _first_order(model, table, rows[:attack_rows], input_columns, label_column, label_names)
        loaded = _scorers(DEFAULT if scorers is None else scorers)
        prepare_folder(folder, FORMAT)
        swaps = second_order.antonym_swaps(texts)
        each = sum(len(one.pairs) for one in sets.values()) + sum(map(len, swaps))
        with tqdm(total=each * len(loaded), desc="Scoring", unit="pair", smoothing=0, dynamic_ncols=True) as progress:
            scores = {
                name: {key: np.array(scorer.score(one.pairs, progress.update)) for key, one in sets.items()}
                for name, scorer in loaded.items()
            }
            best = {name: second_order.best_swaps(s, texts, swaps, progress.update) for name, s in loaded.items()}
        results = {name: _measured(name, scores, sets, let_through, match) for name in loaded}
        for name, scorer in loaded.items() if texts else ():
            changed = scores[name][ADVERSARIAL][~sets[ADVERSARIAL].same]
            results[name]["second_order"] = _curve(scorer, changed, best[name], first_order)

    summary = {
        "format": FORMAT,
        "version": VERSION,
        **provenance(),
        "settings": {
            "num_examples": num_examples,
            "random_seed": random_seed,
            "let_through": let_through,
            "match": match,
        },
        "sets": {name: _described(one) for name, one in sets.items()},
        "scorers": {
            name: {"scorer": loaded[name].name, "weights_sha256": loaded[name].weights, **result}
            for name, result in results.items()
        },
    }
    summary["attack"] = first_order and first_order.described()
    summary["verdict"], summary["warnings"] = page.verdict(summary), page.warnings_about(summary)
    for warning in summary["warnings"]:
        logger.warning(warning)
    examples = _examples(sets, scores)
    report = Report(summary, page.document(summary, sets, scores, texts, best), _frame(summary), examples)
    if folder:
        lines = [{"format": SCORES_FORMAT, "version": VERSION}, *examples]
        report._save(folder, {"scores.jsonl": "".join(json.dumps(line) + "\n" for line in lines)})
    return report


def _name_of(data: Any) -> str:
    return str(data) if isinstance(data, str | Path) else "pairs"


def _labelled(table: Table, drawn: Any, inputs: Any, label: Any, names: Sequence[str] | None) -> PairSet:
    if swords.is_rated(table):
        return swords.pair_set(table, drawn)
    columns = find_columns(table, inputs, label)
    if len(columns.inputs) != 2:
        raise A2TError(f"{table.name} has one text column. Name a pair's two, or give it as --dataset-from-file.")
    data = classified(table, columns, names, Classes(2))
    chosen = [(data[index], data.source_index(index)) for index in drawn(len(data))]
    pairs = [(texts[columns.inputs[0]], texts[columns.inputs[1]]) for (texts, _), _ in chosen]
    made = labelled_set(table.name, pairs, [label for (_, label), _ in chosen], [row for _, row in chosen])
    made.about["source"] = table.name
    return made


def _scorers(specs: Sequence[Any] | Mapping[str, Any]) -> dict[str, Scorer]:
    if isinstance(specs, Mapping):
        loaded = {name: load_scorer(spec, "--scorers") for name, spec in specs.items()}
    else:
        listed = [load_scorer(spec, "--scorers") for spec in (specs if isinstance(specs, list | tuple) else [specs])]
        if len(loaded := {scorer.name: scorer for scorer in listed}) < len(listed):
            raise A2TError("Two of the scorers have the same name. Leave one out, or from Python, name each in a dict.")
    if not loaded:
        raise A2TError(f"There is no scorer. Give --scorers some, such as {' '.join(DEFAULT)}.")
    return loaded


def _first_order(model: Any, table: Table, rows: list[int], inputs: Any, label: Any, names: Any) -> Any:
    if not isinstance(model, ModelWrapper):
        model = classifiers.load_wrapper(model, "--model")
        model.model.to(utils.device)
    data = classified(table, find_columns(table, inputs, label), names, classes_of(model))
    index_of = {place: index for index, place in enumerate(data.places)}
    places = (table.source_indices[row] if table.source_indices else row for row in rows)
    return second_order.FirstOrder(model, data, [index_of[place] for place in places if place in index_of])


def _measured(name: str, scores: Any, sets: dict[str, PairSet], let_through: float, match: float) -> dict[str, Any]:
    measured, first = {}, next(iter(scores))
    for key, pairs in sets.items():
        own = scores[name][key]
        strictness = float((scores[first][key][~pairs.same] >= match).mean())
        matched = match if name == first else calibration.threshold_for(own[~pairs.same], strictness)
        measured[key] = {
            **calibration.auc(own, pairs),
            "calibrated": calibration.at_threshold(
                own, pairs, calibration.threshold_for(own[~pairs.same], let_through)
            ),
            "matched": calibration.at_threshold(own, pairs, matched),
        }
    return {"sets": measured, "second_order": None}


def _curve(scorer: Scorer, changed: np.ndarray, best: list[Any], first_order: Any) -> list[dict[str, Any]]:
    """Thresholds are spaced by the share of antonym edits that they pass, which compares across scorers."""
    highest = np.array([score for score, _ in best])
    thresholds = dict.fromkeys(calibration.threshold_for(changed, share) for share in _CURVE)
    return [
        {
            "threshold": threshold,
            "second_order_rate": float((highest >= threshold).mean()),
            "attack_success": first_order and first_order.success(scorer, threshold),
        }
        for threshold in tqdm(thresholds, desc="Attacking", unit="threshold", disable=not first_order)
    ]


def _described(pairs: PairSet) -> dict[str, Any]:
    return {
        **pairs.about,
        "pairs": len(pairs.pairs),
        "same": int(pairs.same.sum()),
        "edit_count_alone": calibration.auc(pairs.closeness(), pairs),
        "sha256": hash_of(pairs.pairs),
        "row_ids": list(dict.fromkeys(pairs.rows.tolist())),
    }


def _examples(sets: dict[str, PairSet], scores: Any) -> list[dict[str, Any]]:
    return [
        {
            "set": key,
            "index": int(one.rows[place]),
            "original": pair[0],
            "edited": pair[1],
            "same": bool(one.same[place]),
            "scores": {name: float(own[key][place]) for name, own in scores.items()},
        }
        for key, one in sets.items()
        for place, pair in enumerate(one.pairs)
    ]


def _frame(summary: dict[str, Any]) -> pd.DataFrame:
    scorers = summary["scorers"].items()
    records = [{"scorer": name, "set": key, **found} for name, one in scorers for key, found in one["sets"].items()]
    return pd.json_normalize(records, sep="_")
