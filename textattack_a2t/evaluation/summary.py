"""From what was measured on each row to the figures of summary.json."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from textattack_a2t.audit.scorers import Scorer
from textattack_a2t.bridge.loggers import shown_new
from textattack_a2t.engine.text import Text
from textattack_a2t.evaluation import threats
from textattack_a2t.evaluation.confidence import blinds, is_fair
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.statistics import difference, estimate, relative_change

_SWAPS_LISTED = 10
_UNTRIED = ("skipped", "not_run")


class _Model:
    """A model's runs as arrays of [runs, rows]."""

    def __init__(self, runs: list[Run], quick: bool, *, first: bool) -> None:
        self.runs, self._first = runs, first
        self.right = np.array([run.right for run in runs])
        self.false_positives = np.array([run.false_positives for run in runs])
        self.outcomes = {name: self.values(name, "outcome") for name in runs[0].lines}
        self.fooled = {name: outcomes == "succeeded" for name, outcomes in self.outcomes.items()}
        self.tried = {name: ~np.isin(outcomes, _UNTRIED) for name, outcomes in self.outcomes.items()}
        self.standing, left = {}, self.right
        for name, fooled in self.fooled.items():
            left = left & ~fooled
            self.standing[name] = left if quick else self.right & ~fooled

    def worst(self, attacks: Iterable[str]) -> np.ndarray:
        """Right, and fooled by no example of these attacks, whichever run it was found against."""
        left = self.right
        for name in attacks:
            left = left & ~self.fooled[name] & ~np.array([run.crossed[name] for run in self.runs])
        return left

    def values(self, attack: str, key: str, dtype: Any = None) -> np.ndarray:
        return np.array([[line.get(key) for line in run.lines[attack]] for run in self.runs], dtype)

    def stacked(self, measure: str, name: str) -> np.ndarray | None:
        # The run that the examples were found against is wrong on all of them, which says nothing of its seeds.
        runs = self.runs[1:] if measure == "transfer" and self._first and len(self.runs) > 1 else self.runs
        parts = [getattr(run, measure).get(name) for run in runs]
        return None if any(part is None for part in parts) else np.array(parts)


def summarise(runs: list[Run], attacks: dict[str, Any], judge: Scorer | None, *, quick: bool) -> dict[str, Any]:
    """By model. Each but the first has `against_first`, with paired differences."""
    names = dict.fromkeys(run.model for run in runs)
    models = {
        name: _Model([run for run in runs if run.model == name], quick, first=name == runs[0].model) for name in names
    }
    first, common = models[runs[0].model], np.all([run.right for run in runs], 0)
    return {
        name: {
            "runs": [_described(run) for run in model.runs],
            "clean_accuracy": estimate(model.right),
            "worst_case_accuracy": estimate(model.worst(attacks)),
            "false_positive_rate": estimate(model.false_positives),
            "attacks": {a: _under_attack(model, a, about, common, judge, quick) for a, about in attacks.items()},
            "threats": {threat: _under_threat(model, names) for threat, names in threats_of(attacks).items()},
            "other_domains": {d: _estimate(model.stacked("domains", d)) for d in runs[0].domains},
            "aopc": estimate(np.array([run.aopc for run in model.runs])),
            "against_first": None if model is first else _compared(first, model, attacks, common, quick),
        }
        for name, model in models.items()
    }


def threats_of(attacks: dict[str, Any]) -> dict[str, list[str]]:
    return threats.grouped({name: about["kinds"] for name, about in attacks.items()})


def _under_threat(model: _Model, names: list[str]) -> dict[str, Any]:
    """A row needs the edits of its shortest example."""
    rows = (lines for run in model.runs for lines in zip(*map(run.lines.__getitem__, names), strict=True))
    wins = ([_edits(line)[0] for line in lines if line["outcome"] == "succeeded"] for lines in rows)
    fewest = [min(edits) for edits in wins if edits]
    return {
        "attacks": names,
        "worst_case_accuracy": estimate(model.worst(names)),
        "median_edits": float(np.median(fewest)) if fewest else None,
    }


def _described(run: Run) -> dict[str, Any]:
    training = {key: run.training.get(key) for key in ("attack", "adversarial_mode", "random_seed")}
    return {
        "source": run.location,
        "weights_sha256": run.weights,
        "training": training if run.training else None,
        "gradients": run.has_gradients,
        "threshold": run.decision.threshold,
        "saturated_rows": run.saturated,
        "rows_without_scores": run.bare,
    }


def _under_attack(
    model: _Model, name: str, about: dict[str, Any], common: np.ndarray, judge: Scorer | None, quick: bool
) -> dict[str, Any]:
    fooled, tried = model.fooled[name], model.tried[name]
    wins = [line for run in model.runs for line in run.lines[name] if line["outcome"] == "succeeded"]
    swaps = Counter(_listed(swap) for line in wins for swap in line["swaps"])
    edits = list(map(_edits, wins))
    scores = model.values(name, "judge_score", float)
    judge = judge if np.isfinite(scores).any() else None
    return {
        "trained_on": any(name in run.seen for run in model.runs),
        "saturated": any(blinds(run, about) for run in model.runs),
        "accuracy": estimate(model.standing[name]),
        "success": estimate(fooled, tried),
        "success_on_common_rows": None if quick else estimate(fooled[:, common]),
        "rows_attacked": int(tried.sum()),
        "outcomes": dict(Counter(model.outcomes[name].ravel().tolist())),
        "queries": _mean(model.values(name, "queries")[tried]),
        "screens": _mean(model.values(name, "screens")[tried]),
        "seconds_per_row": _mean(model.values(name, "seconds")[tried]),
        "words_changed": _mean([changed for changed, _ in edits]),
        "share_of_words_changed": _mean([changed / words for changed, words in edits]),
        "transfer_accuracy": _estimate(model.stacked("transfer", name)),
        "embedding_distance": _estimate(model.stacked("distances", name)),
        "judge_score": estimate(scores, fooled) if judge else None,
        "meaning_changed": estimate(scores < judge.boundary, fooled) if judge and judge.boundary else None,
        "commonest_swaps": [[*swap, count] for swap, count in swaps.most_common(_SWAPS_LISTED)],
    }


def _compared(first: _Model, model: _Model, attacks: dict[str, Any], common: np.ndarray, quick: bool) -> dict[str, Any]:
    runs = [*first.runs, *model.runs]
    fair = [name for name, about in attacks.items() if is_fair(about, runs)]
    unseen = [name for name in fair if not any(name in run.seen for run in runs)]

    def worst(names: list[str]) -> Any:
        whole = not quick or names == list(attacks)[: len(names)]  # Else others have taken rows from these.
        return difference(first.worst(names), model.worst(names)) if names and whole else None

    def stacked(measure: str, name: str) -> Any:
        before, after = first.stacked(measure, name), model.stacked(measure, name)
        return None if before is None or after is None else difference(before, after)

    def under(name: str) -> dict[str, Any]:
        if quick:  # Each model meets an attack with other rows left.
            return {"embedding_distance": stacked("distances", name)}
        successes = [(one.fooled[name], one.tried[name]) for one in (first, model)]
        searched = {
            "accuracy": difference(first.standing[name], model.standing[name]),
            "relative_success": relative_change(*successes),
            "success_on_common_rows": difference(*(fooled[:, common] for fooled, _ in successes)),
        }
        return {
            **(searched if name in fair else dict.fromkeys(searched)),
            "transfer_accuracy": stacked("transfer", name),
            "embedding_distance": stacked("distances", name),
        }

    return {
        "clean_accuracy": difference(first.right, model.right),
        "worst_case_accuracy": worst(fair),
        "false_positive_rate": difference(first.false_positives, model.false_positives),
        "threats": {
            threat: {"worst_case_accuracy": worst([name for name in names if name in fair])}
            for threat, names in threats_of(attacks).items()
        },
        "compared_attacks": fair,
        "unseen_worst_case_accuracy": worst(unseen),
        "unseen_attacks": unseen,
        "attacks": {name: under(name) for name in first.fooled},
        "other_domains": {name: stacked("domains", name) for name in first.runs[0].domains},
        "aopc": difference(*(np.array([run.aopc for run in one.runs]) for one in (first, model))),
    }


def _listed(swap: dict[str, Any]) -> tuple[str, str]:
    shown = shown_new(swap)
    return swap["old"].lower(), shown.lower() if shown == swap["new"] else shown


def _edits(line: dict[str, Any]) -> tuple[int, int]:
    """The words that were swapped, deleted or inserted, and all the words of their columns."""
    edited = [column for column, text in line["original"].items() if text != line["perturbed"][column]]
    before, after = (Text.split([line[side][column] for column in edited]).words for side in ("original", "perturbed"))
    changed = len(line["swaps"])
    if not changed or not all(swap.get("kind") for swap in line["swaps"]):  # Others' swaps leave out insertions.
        changed = max(changed, Levenshtein.distance(before, after))
    return changed, max(1, len(before))


def _estimate(values: np.ndarray | None) -> Any:
    return None if values is None else estimate(values)


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None
