"""Giving a model the folding tokenizer, checked against its answers to the user's rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_a2t.data.dataset import LabelledRow, TableDataset
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.hardening.folding import foldable, folded

FOLDED = ("look-alike", "invisible")
_MOST_NAMED = 12  # Of the spared characters, in the warning.


def fold(wrapper: ModelWrapper, dataset: TableDataset) -> tuple[str, ...]:
    """Replace the wrapper's tokenizer with a folding copy, and return the kinds of edit that it undoes.

    A character is spared if folding it would cost a right answer on these rows.
    """
    original = wrapper.tokenizer
    if not original.is_fast:
        logger.warning(
            "The tokenizer has no tokenizer.json, so only the shield folds look-alike and invisible letters."
        )
        return ()
    rows = [row for row in dataset.rows if any(map(foldable, row.texts))]
    spared: set[str] = set()
    while True:
        tokenizer = folded(original, spared)
        touched = [row for row in rows if _ids(original, row.texts) != _ids(tokenizer, row.texts)]
        lost = _is_right(wrapper.model, original, touched) & ~_is_right(wrapper.model, tokenizer, touched)
        lost_texts = [text for number in np.flatnonzero(lost) for text in touched[number].texts]
        blamed = {character for text in lost_texts for character in _changed(tokenizer, text)} - spared
        if not blamed:
            break
        spared |= blamed
    wrapper.tokenizer = tokenizer
    if touched:
        logger.info(
            f"The tokenizer now folds look-alikes and invisible characters. It reads {len(touched)} of the "
            f"{len(dataset)} training rows differently, and {lost.sum()} of those lose their right answer."
        )
    if spared:
        names = [f"U+{ord(character):04X}" for character in sorted(spared)]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = ["…"]
        logger.warning(f"Folding {' '.join(names)} would have cost right answers, so the tokenizer leaves those.")
    return FOLDED


def _changed(tokenizer: Any, text: str) -> set[str]:
    """Return the characters of a text that the tokenizer folds."""
    normalised = tokenizer.backend_tokenizer.normalizer.normalize_str(text)
    return {character for character in foldable(text) if normalised.count(character) < text.count(character)}


def _ids(tokenizer: Any, texts: Columns) -> list[int]:
    return call_tokenizer(tokenizer, *texts, verbose=False)["input_ids"]


def _is_right(model: Any, tokenizer: Any, rows: Sequence[LabelledRow]) -> np.ndarray:
    """Return, for each row, whether the model answers it rightly with this tokenizer."""
    if not rows:
        return np.zeros(0, bool)
    victim = TransformerVictim(model, tokenizer)
    logits = victim.logits_of([row.texts for row in rows], ["A training row"] * len(rows))
    answers = Decision(victim.multi_label).answers(logits)
    return np.array([answer == row.label for answer, row in zip(answers, rows, strict=True)])
