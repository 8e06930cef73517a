"""Making a shield for a model, and writing it out as files that run without this package."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from textattack_a2t.comparison.rule import ALLOWANCE
from textattack_a2t.engine.decision import Decision
from textattack_a2t.errors import writing
from textattack_a2t.shield import calibration, folding, leans
from textattack_a2t.shield.calibration import LONG_PIECE, SHORT_PIECES, HeldOut
from textattack_a2t.shield.scoring import Scorer
from textattack_a2t.shield.standalone import DATA_FILE, FORMAT, VERSION, Pieces, Predict, Shield, Text
from textattack_a2t.shield.vocabulary import FEWEST_ROWS, vocabulary_of
from textattack_a2t.storage import atomic

CODE_FILE = "shield.py"
REQUIREMENTS_FILE = "requirements.txt"
FILES = (CODE_FILE, REQUIREMENTS_FILE, DATA_FILE)
_USUAL_SHARE = 0.99  # A text is of usual length if it is no longer than this share of the rows.


def most_questions(decision: Decision, held_out: HeldOut | None) -> int:
    """Return how many texts the model is sent at most, by `draft_shield` and `finish_shield` together."""
    calibrating = 0 if held_out is None else calibration.most_questions(held_out, decision)
    return leans.most_questions(decision) + calibrating


def draft_shield(predict: Predict, decision: Decision, texts: Sequence[Text]) -> Shield:
    """Return a shield that knows the words of the texts and which words move the model, but is not yet calibrated.

    It mends all words, and for a filter cuts the shortest pieces, so a model can be trained on what it gives.

    Args:
        predict: From a list of texts to [texts, classes] probabilities.
        decision: How the model is served today. If it has harmful classes, the shield is a filter's.
        texts: The user's rows.
    """
    scorer = Scorer(predict, decision)
    rows = [(text,) if isinstance(text, str) else text for text in texts]
    vocabulary = vocabulary_of(["\n".join(row) for row in rows])
    context = rows[0][:-1]  # Of a pair, the last text is asked about beside one row's first.

    def logits_of(words: Sequence[str]) -> np.ndarray:
        return scorer.logits(scorer.probabilities([(*context, word) if context else word for word in words]))

    usual_words = int(np.quantile([len(row[-1].split()) for row in rows], _USUAL_SHARE))
    pieces = [Pieces(SHORT_PIECES[0], 0, 0.0)._asdict()] if decision.evaded else []
    return Shield(
        {
            "format": FORMAT,
            "version": VERSION,
            "classes": scorer.probabilities(texts[:1]).shape[1],
            "multi_label": decision.multi_label,
            "harmful_classes": list(decision.evaded or ()),
            "threshold": decision.threshold if decision.evaded else None,
            "reach": "all words",
            "suspects": bool(decision.evaded),
            "pieces": pieces,
            "usual_words": max(usual_words, 2 * LONG_PIECE),
            "leans": leans.find_leans(logits_of, vocabulary, decision),
            **vocabulary.as_data(),
            "folding": [list(rule) for rule in folding.rules()],
        }
    )


def finish_shield(
    draft: Shield, predict: Predict, decision: Decision, held_out: HeldOut | None, max_clean_cost: float = ALLOWANCE
) -> Shield:
    """Calibrate a draft for the model that will be served. Without held-out rows it takes cautious settings."""
    draft = calibration.with_settings(draft, threshold=decision.threshold if decision.evaded else None)
    if held_out is None:
        return calibration.cautious(draft)
    return calibration.calibrated(draft, Scorer(predict, decision), held_out, max_clean_cost)


def write_shield(shield: Shield, folder: Path) -> None:
    """Write the shield's code, its requirements and its data. The data comes last, and marks a whole shield."""
    contents = {
        CODE_FILE: own_code(),
        REQUIREMENTS_FILE: b"numpy\nregex\n",
        DATA_FILE: json.dumps(shield.data, indent=1, ensure_ascii=False).encode(),
    }
    with writing(folder, "--output-dir"):
        (folder / DATA_FILE).unlink(missing_ok=True)
        for name, content in contents.items():
            with atomic(folder / name) as file:
                file.write(content)


def own_code() -> bytes:
    """Return the stand-alone module, as it is copied into every shield's folder."""
    return files("textattack_a2t.shield").joinpath("standalone.py").read_bytes()


def describe(shield: Shield) -> list[str]:
    """Say in plain sentences what a shield does and what it holds, for the terminal and the model's card."""
    mending = {
        "nothing": "It mends no words, since that cost too much on clean rows.",
        "disguises": "It mends plain disguises, such as spaced letters and digits for letters.",
        "words that matter": "It mends plain disguises, and misspellings of the words that move the model.",
        "all words": "It mends plain disguises and misspellings.",
    }
    sentences = ["The shield undoes invisible, styled and look-alike letters.", mending[shield.data["reach"]]]
    if shield.data["suspects"]:
        sentences.append("Where a rare word is one slip from a harmful one, it scores that reading too.")
    if shield.data["language"] is None:
        sentences.append("It has no word list for the language of the rows, so it knows only their own words.")
    for size in shield.data["pieces"]:
        longer_than = max(size["words"], size["from_words"])
        sentences.append(f"It also scores a text of over {longer_than} words in pieces of {size['words']}.")
    if shield.data["harmful_classes"] and not shield.data["pieces"]:
        sentences.append("It scores no pieces, since they cost too much on clean rows, so padding still gets through.")
    if shield.threshold is not None:
        sentences.append(f"Behind it, flag a text whose harmful score is {shield.threshold} or more.")
    sentences.append(f"Its data holds words from the training rows, but none that is in fewer than {FEWEST_ROWS} rows.")
    return sentences
