"""Labels to train on, from a file that under --evade may say only where that one label holds."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from textattack.shared import logger

from textattack_a2t.data.columns import Columns
from textattack_a2t.data.dataset import TableDataset, classified, with_rows
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError
from textattack_a2t.hardening.rows import texts_of
from textattack_a2t.models.victims import victim_of


def labelled(table: Table, columns: Columns, names: Sequence[str] | None, wrapper: Any, evade: Any) -> TableDataset:
    """What the file leaves open takes the model's own answer."""
    classes = classes_of(wrapper)
    if evade is None:
        return classified(table, columns, names, classes)
    marked = classified(table, columns, names, classes, evade)
    number, holds = marked.evade, [row[1] for row in marked._dataset]
    if 0 not in holds:
        raise A2TError(f"Every row of {table.name} is {evade!r}, so the model would learn to flag all. Add other rows.")
    with suppress(A2TError):
        whole = classified(table, columns, names, classes)
        labels = [row[1] for row in whole._dataset]
        # One label on every row of a multi-label model's is a column of yes and no, misread as class numbers.
        plausible = not classes.multi_label or any(sum(label) != 1 for label in labels)
        if plausible and holds == [label[number] if classes.multi_label else label == number for label in labels]:
            return whole
    if classes.size != 2 or classes.multi_label:
        logger.info(f"{table.name} says only where {evade!r} holds, so the model's answers stand for its other labels.")
    logits = victim_of(wrapper).logits_of(texts_of(marked), [table.name] * len(marked))
    logits[:, number] = np.where(holds, np.inf, -np.inf)
    labels = [*map(tuple, (logits > 0).astype(int).tolist())] if classes.multi_label else logits.argmax(1).tolist()
    whole = with_rows(marked, [(row[0], label, row[2]) for row, label in zip(marked._dataset, labels, strict=True)])
    whole.evade, whole.label_names = None, marked.classes and marked.classes.names
    return whole
