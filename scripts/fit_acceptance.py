"""Report on a2t-fluent's weights, or fit them: `python -m scripts.fit_acceptance SWORDS_FILE [--write]`.

SWORDS is by Lee, Donahue, Jia, Iyabor and Liang (2021), and was labelled by crowd workers.
"""

import argparse
import json
import zlib
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from textattack import Attack
from textattack.models.wrappers import ModelWrapper

import textattack_a2t as a2t
from textattack_a2t.assets.acceptance import FITTED
from textattack_a2t.assets.models import sharing
from textattack_a2t.audit.swords import Rated, rated_words
from textattack_a2t.bridge.span_text import SpanText
from textattack_a2t.data.sources import read_source
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.grammar import forms
from textattack_a2t.engine.checks.reader import FEATURES
from textattack_a2t.engine.text import fold


class NoModel(ModelWrapper):
    """Lets a recipe be built where only its swaps are wanted, and no victim is asked."""

    model = None

    def __call__(self, texts: list[str]) -> np.ndarray:
        raise NotImplementedError


def is_held_out(rated: Rated) -> bool:
    """Tell whether a word is in the held-out third. The split is by lemma, so that no word is on both sides."""
    word = fold(rated.text.words[rated.place])
    lemma = min(forms(word).values(), default=word)
    return zlib.crc32(lemma.encode()) % 3 == 0


def allowed(attack: Attack, rated: Rated) -> list[str]:
    """Return the words that an attack proposes for a rated word, and that its constraints allow."""
    text = SpanText.of(Candidate(Row(rated.text, ["text"])))
    edited = attack.get_transformations(text, text, indices_to_modify=[rated.place])
    return [one.words[rated.place] for one in edited]


def fitted_weights(attack: Attack, words: list[Rated]) -> dict[str, float]:
    """Fit the acceptance model on the swaps that a2t-fluent proposes and its rules allow.

    Raters saw a thesaurus's words and those that people had offered, so one that they never saw counts as refused.
    """
    grammar, fit, _ = attack.constraints
    attack.constraints = [grammar]
    rows = []
    labels = []
    for rated in words:
        new = allowed(attack, rated)
        rows += list(fit.reader.features([(rated.text, rated.place, word) for word in new]))
        labels += [rated.label(word) is True for word in new]
    related = np.isfinite(rows).all(1)
    features = np.array(rows)[related, 1:]  # The first is the bias.
    accepted = np.array(labels)[related]
    mean = features.mean(0)
    spread = features.std(0)
    model = LogisticRegression(C=0.3).fit((features - mean) / spread, accepted)
    weights = model.coef_[0] / spread
    bias = model.intercept_[0] - weights @ mean
    auc = roc_auc_score(accepted, features @ weights)
    print(f"{len(accepted)} swaps, {accepted.sum()} accepted. AUC {auc:.2f} on those.")
    return dict(zip(FEATURES, np.round([bias, *weights], 3).tolist(), strict=True))


def report(name: str, attack: Attack, words: list[Rated]) -> None:
    """Print a line of the table: how many of the swaps that an attack allows the raters accepted."""
    labels = [rated.label(word) for rated in words for word in allowed(attack, rated)]
    accepted = labels.count(True)
    unlabelled = labels.count(None)
    share = accepted / (len(labels) - unlabelled)
    print(f"| {name} | {len(labels)} | {unlabelled / len(labels):.0%} | {accepted} | {share:.0%} |")


def main() -> None:
    """Print the table for the held-out words, or with `--write` fit the weights on the others and save them."""
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("data", help="The SWORDS file.")
    flags.add_argument("--write", action="store_true", help="Fit the weights and save them, and report nothing.")
    args = flags.parse_args()
    words = list(rated_words(read_source(args.data)))
    with sharing():
        fluent = a2t.A2TFluent.build(NoModel(), second_opinion="none")
        if args.write:
            weights = fitted_weights(fluent, [rated for rated in words if not is_held_out(rated)])
            file = Path(a2t.__file__).parent / "assets" / "acceptance.json"
            file.write_text(json.dumps({**FITTED, "weights": weights}, indent=1) + "\n")
            return
        held_out = list(filter(is_held_out, words))
        print(f"| On {len(held_out)} words | Swaps allowed | With no label | Accepted | Of the labelled |")
        report("a2t", a2t.A2T.build(NoModel(), assets="portable"), held_out)
        report("--strict", a2t.A2T.build(NoModel(), assets="portable", strict=True), held_out)
        report("a2t-fluent", fluent, held_out)


if __name__ == "__main__":
    main()
