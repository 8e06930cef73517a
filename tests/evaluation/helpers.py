"""Models that follow a rule, and ways of reading a report."""

import json
import math
import shutil

import pandas as pd
from textattack.models.wrappers import ModelWrapper

from textattack_a2t import robustness
from textattack_a2t.bridge import fingerprints

TYPOS = {"typo": "a2t-evasion^edits=['typo']"}


class Rule(ModelWrapper):
    """Scores from a function of the text."""

    model = None

    def __init__(self, rule):
        self.rule = rule

    def __call__(self, texts):
        return [self.rule(text) for text in texts]


def fooled_by(*words):
    """A model that answers 1, unless the text has one of these words."""
    return Rule(lambda text: [0.8, 0.2] if any(word in text for word in words) else [0.2, 0.8])


def filter_of(odds):
    """A model of the classes fine and rude, from a function that gives a text's log-odds of being rude."""

    def model(texts):
        rude = [1 / (1 + math.exp(-odds(text))) for text in texts]
        return [[1 - score, score] for score in rude]

    model.label_names = ["fine", "rude"]
    return model


def comments(rude, fine):
    """Rows that each start with their number among those of their class."""
    rows = [(f"{number} horrid person", "rude") for number in range(rude)]
    rows += [(f"{number} pleasant person", "fine") for number in range(fine)]
    return pd.DataFrame(rows, columns=["text", "label"])


def number_in(text):
    """The number that a row of `comments` starts with, or 0 for another text."""
    return next((int(word) for word in text.split() if word.isdecimal()), 0)


def misspell(models, data, **options):
    """Evaluate under typos alone, which need no assets."""
    return robustness(models, data, **{"attacks": TYPOS, "aopc_rows": 0, **options})


def trained(files, folder, attack, name="a2t"):
    """Copy the hardened model into a folder, with the training record that the first release wrote."""
    shutil.copytree(files.hardened, folder)
    record = {"attack": name}
    if attack:
        record.update(assets=fingerprints.assets_of(attack), word_lists_sha256=fingerprints.of_word_lists(attack))
    (folder / "training_args.json").write_text(json.dumps(record))
    return folder


def last_model(report):
    return list(report.summary["models"].values())[-1]


def comparison(report):
    return last_model(report)["against_first"]


def untimed(report):
    return [{**example, "seconds": 0} for example in report.examples]


def warned(report, words):
    return [warning for warning in report.summary["warnings"] if words in warning]
