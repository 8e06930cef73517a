"""Giving a model the folding tokenizer, checked against its answers to the user's rows."""

from typing import Any

import numpy as np
from textattack.shared import logger

from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.hardening.folding import foldable, folded

FOLDED = ("look-alike", "invisible")
_NAMED = 12


def fold(wrapper: Any, dataset: TableDataset) -> tuple[str, ...]:
    """The kinds of edit that are now undone. A character whose folding costs a right answer is spared."""
    original = wrapper.tokenizer
    if not original.is_fast:
        logger.warning("The tokenizer has no tokenizer.json, so look-alikes and invisible characters are not folded.")
        return ()
    rows = [(texts, label) for texts, label, _ in dataset._dataset if any(map(foldable, texts))]
    spared: set[str] = set()
    while True:
        wrapper.tokenizer = tokenizer = folded(original, spared)
        touched = [(texts, label) for texts, label in rows if _ids(original, texts) != _ids(tokenizer, texts)]
        before, after = (_right(wrapper.model, one, touched) for one in (original, tokenizer))
        lost = [text for (texts, _), gone in zip(touched, before & ~after, strict=True) if gone for text in texts]
        if not (blamed := {one for text in lost for one in _changed(tokenizer, text)} - spared):
            break
        spared |= blamed
    logger.info(
        f"The tokenizer now folds look-alikes and invisible characters. It reads {len(touched)} of the {len(dataset)} "
        f"training rows differently, and {(before & ~after).sum()} of those lose their right answer."
    )
    if spared:
        named = " ".join(f"U+{ord(one):04X}" for one in sorted(spared)[:_NAMED]) + " …" * (len(spared) > _NAMED)
        logger.warning(f"Folding {named} would have cost right answers, so an attacker can still use those.")
    return FOLDED


def _changed(tokenizer: Any, text: str) -> set[str]:
    normalised = tokenizer.backend_tokenizer.normalizer.normalize_str(text)
    return {one for one in foldable(text) if normalised.count(one) < text.count(one)}


def _ids(tokenizer: Any, texts: Columns) -> list[int]:
    return tokenizer(*texts, verbose=False)["input_ids"]


def _right(model: Any, tokenizer: Any, rows: list[tuple[Columns, Any]]) -> np.ndarray:
    if not rows:
        return np.zeros(0, bool)
    victim, (texts, labels) = TransformerVictim(model, tokenizer), zip(*rows, strict=True)
    answers = Decision(victim.multi_label).answers(victim.logits_of(list(texts), ["A training row"] * len(rows)))
    return np.array([answer == label for answer, label in zip(answers, labels, strict=True)])
