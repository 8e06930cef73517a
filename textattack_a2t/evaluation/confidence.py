"""Scores so near to 0 and 1 that a search learns nothing from them, which passes for robustness."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.engine.decision import Decision
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.store import STOCK
from textattack_a2t.models.victims import TEXTATTACK_BATCH_SIZE

FAIR_SHARE = 0.05  # Of the rows.
_COARSE = 2**-18  # Below this, float32 leaves 1 − P(y) no more than 64 values, and so candidates tie.


def saturation(run: Run, logits: np.ndarray, texts: list[tuple[str, ...]]) -> tuple[float, float]:
    """The shares of rows on which 1 − P(y) is too coarse to rank by, and on which a wrapper returns just 0 and 1."""
    shares = Decision(run.classes.multi_label).shares(logits)
    flat = np.minimum(shares, 1 - shares).max(1) < _COARSE
    bare = 0
    if isinstance(run.source, ModelWrapper):  # Large logits give the same probabilities, so it is asked itself.
        asked = [text[0] if len(text) == 1 else text for text, is_flat in zip(texts, flat, strict=True) if is_flat]
        for start in range(0, len(asked), TEXTATTACK_BATCH_SIZE):
            with torch.no_grad():
                raw = run.source(batch := asked[start : start + TEXTATTACK_BATCH_SIZE])
            scores = np.asarray(raw.float().cpu() if torch.is_tensor(raw) else raw).reshape(len(batch), -1)
            bare += int(np.isin(scores, (0, 1)).all(1).sum())
    coarse = run.right.any() and run.decision == Decision()  # Our own goals give every search float64.
    return float(flat[run.right].mean()) if coarse else 0.0, bare / len(texts)


def blinds(run: Run, attack: dict[str, Any]) -> bool:
    """Our searches go by log-odds, which need only that there are scores. The others go by 1 − P(y)."""
    return run.bare >= FAIR_SHARE or (run.saturated >= FAIR_SHARE and attack["search"] == STOCK)


def is_fair(attack: dict[str, Any], runs: Sequence[Run]) -> bool:
    """Whether an attack's figures compare these runs. Those that give no scores at all are on equal terms."""
    return all(run.bare == 1 for run in runs) or not any(blinds(run, attack) for run in runs)
