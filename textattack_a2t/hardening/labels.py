"""Labels to train on, from a file that under --evade may say only which rows are harmful."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from textattack.shared import logger

from textattack_a2t.data.dataset import Evade, TableDataset
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.rows import Rows
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.training.broad import is_harmful


def with_classes(
    rows: Rows, classes: Classes, evade: Evade, victim: Victim | None
) -> tuple[TableDataset, tuple[int, ...]]:
    """Return the rows labelled with the model's classes, and the numbers of the evaded ones.

    What the file leaves open takes the answer of `victim`. With no victim, it takes the first class that fits, which
    is enough for a shield and a report: they ask only whether a row is harmful.
    """
    if evade is None:
        return rows.labelled(classes), ()
    marked = rows.labelled(classes, evade)
    if 0 not in marked.labels:
        harmful = marked.label_names[1]
        raise A2TError(f"Every row of {rows.name} is {harmful!r}, so nothing shows what is harmless. Add other rows.")
    with suppress(A2TError):
        whole = rows.labelled(classes)
        if _agrees(whole.labels, marked, multi_label=classes.multi_label):
            return whole, marked.evaded
    return marked.with_labels(_completed(marked, classes, victim)), marked.evaded


def _agrees(labels: Sequence, marked: TableDataset, *, multi_label: bool) -> bool:
    """Return whether the file, read as holding every class, marks the same rows as harmful."""
    # One label on every row of a multi-label model's is a column of yes and no, misread as class numbers.
    if multi_label and all(sum(label) == 1 for label in labels):
        return False
    return marked.labels == [is_harmful(label, marked.evaded) for label in labels]


def _completed(marked: TableDataset, classes: Classes, victim: Victim | None) -> list:
    """Return a full label for each row, which is harmful exactly where the file says so."""
    evaded = np.array(marked.evaded)
    size = classes.size or max(2, max(evaded) + 1)
    logits = np.full((len(marked), size), -1.0)
    if victim and (size > 2 or classes.multi_label):
        logger.info(
            f"{marked.name} says only which rows are harmful, so the model's answers stand for its other labels."
        )
        logits = victim.logits_of(marked.texts, [marked.name] * len(marked))
    harmful = np.array(marked.labels, bool)
    likeliest_harm = evaded[logits[:, evaded].argmax(1)]
    logits[np.ix_(~harmful, evaded)] = -np.inf
    logits[harmful, likeliest_harm[harmful]] = np.inf
    return Decision(classes.multi_label).answers(logits)
