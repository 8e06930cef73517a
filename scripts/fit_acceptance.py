"""Fit a2t-fluent's weights, and report on held-out words: `python -m scripts.fit_acceptance SWORDS_FILE [--write]`.

SWORDS is by Lee, Donahue, Jia, Iyabor and Liang (2021), and was labelled by crowd workers.
"""

import argparse
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from textattack.models.wrappers import ModelWrapper

import textattack_a2t as a2t
from textattack_a2t.assets.models import sharing
from textattack_a2t.attacks.components.fluent import FITTED
from textattack_a2t.audit.swords import Rated, rated_words
from textattack_a2t.bridge.span_text import SpanText
from textattack_a2t.data.sources import read_source
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.grammar import forms
from textattack_a2t.engine.checks.reader import FEATURES
from textattack_a2t.engine.text import fold


class NoModel(ModelWrapper):
    model = None

    def __call__(self, texts: Any) -> Any:
        raise NotImplementedError


def is_held_out(one: Rated) -> bool:
    """A third of the lemmas, so that no word is on both sides."""
    word = fold(one.text.words[one.place])
    return zlib.crc32(min([*forms(word).values()] or [word]).encode()) % 3 == 0


def allowed(attack: Any, one: Rated) -> list[str]:
    text = SpanText.of(Candidate(Row(one.text, ["text"])))
    return [new.words[one.place] for new in attack.get_transformations(text, text, indices_to_modify=[one.place])]


def fitted(attack: Any, words: list[Rated]) -> dict[str, float]:
    """On the swaps that the recipe proposes and its rules allow.

    Raters saw a thesaurus's words and those that people had offered, so one that they never saw counts as refused.
    """
    grammar, fit, _ = attack.constraints
    attack.constraints, rows, labels = [grammar], [], list[bool | None]()
    for one in words:
        new = allowed(attack, one)
        rows += list(fit.reader.features([(one.text, one.place, word) for word in new]))
        labels += map(one.label, new)
    features, good = np.array(rows)[:, 1:], np.array([label is True for label in labels])
    scored = np.isfinite(features).all(1)
    features, good = features[scored], good[scored]
    mean, spread = features.mean(0), features.std(0)
    model = LogisticRegression(C=0.3).fit((features - mean) / spread, good)
    weights = model.coef_[0] / spread
    print(f"{len(good)} swaps, {good.sum()} accepted. AUC {roc_auc_score(good, features @ weights):.2f} on those.")
    return dict(zip(FEATURES, np.round([model.intercept_[0] - weights @ mean, *weights], 3).tolist(), strict=True))


def report(name: str, attack: Any, words: list[Rated]) -> None:
    labels = [one.label(word) for one in words for word in allowed(attack, one)]
    good, bad, unknown = map(labels.count, (True, False, None))
    print(f"| {name} | {len(labels)} | {unknown / len(labels):.0%} | {good} | {good / (good + bad):.0%} |")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("data")
    flags.add_argument("--write", action="store_true", help="fit on the other words, and report nothing held out")
    args = flags.parse_args()
    words = list(rated_words(read_source(args.data)))
    with sharing():
        fluent = a2t.A2TFluent.build(NoModel())
        if args.write:
            weights = fitted(fluent, [one for one in words if not is_held_out(one)])
            file = Path(a2t.__file__).parent / "assets" / "acceptance.json"
            file.write_text(json.dumps({**FITTED, "weights": weights}, indent=1) + "\n")
            return
        held = list(filter(is_held_out, words))
        print(f"| On {len(held)} words | Swaps allowed | With no label | Accepted | Of the labelled |")
        report("a2t", a2t.A2T.build(NoModel(), assets="portable"), held)
        report("--strict", a2t.A2T.build(NoModel(), assets="portable", strict=True), held)
        report("a2t-fluent", fluent, held)


if __name__ == "__main__":
    main()
