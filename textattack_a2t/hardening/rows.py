"""Which rows train, which choose the blend, and which are reported on."""

import random
from collections.abc import Iterable
from typing import NamedTuple

from textattack.shared import logger

from textattack_a2t.data.dataset import TableDataset, with_rows
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError

FEWEST = 10
_HELD_SHARE, _MOST_HELD = 0.2, 2000
_TUNING = range(300, 2001)  # With fewer rows, chance would choose the blend.


class Parts(NamedTuple):
    train: TableDataset
    tuning: TableDataset | None
    test: TableDataset
    doubt: str  # Why the model may know the test rows already.


def divided(whole: TableDataset, evaluation: TableDataset | None, *, fine_tuned: bool) -> Parts:
    """The same rows whatever the seed, so that runs can be compared. Copies of a text stay together."""
    texts, doubt = _shuffled(whole), ""
    if len(texts) < FEWEST:
        raise A2TError(f"There are only {len(texts)} different texts to train on. Give {FEWEST} at the very least.")
    if evaluation is None:
        held = set(texts[: min(int(_HELD_SHARE * len(texts)), _MOST_HELD)])
        whole, evaluation = _only(whole, set(texts) - held), _only(whole, held)
        logger.info(f"There is no evaluation file, so {len(evaluation)} rows are held out.")
        if fine_tuned:
            doubt = (
                "The model may have learnt the held-out rows before, so the figures from before may be flattered, and "
                "nothing was tuned on them. Give --eval-dataset-from-file rows that it has never seen."
            )
    elif shared := len({*texts} & {*texts_of(evaluation)}):
        doubt = f"{shared} of the evaluation texts are training texts too, which may flatter both models."
        if shared > len(evaluation) / 10:
            return Parts(whole, None, evaluation, f"{doubt} Nothing was tuned on them.")
        return Parts(whole, *_halves(evaluation), doubt)
    return Parts(whole, None, evaluation, doubt) if doubt else Parts(whole, *_halves(evaluation), doubt)


def in_order_of(train: TableDataset, evaluation: TableDataset) -> TableDataset:
    """With a pair's texts as the training rows have them."""
    if [name.casefold() for name in evaluation.input_columns[::-1]] != [
        name.casefold() for name in train.input_columns
    ]:
        return evaluation
    turned = with_rows(evaluation, [(texts[::-1], *rest) for texts, *rest in evaluation._dataset])
    turned.input_columns = train.input_columns
    return turned


def with_guesses(parts: Parts, unlabelled: Iterable[Columns], victim: Victim) -> TableDataset:
    """The training rows, and other texts under the model's own answers."""
    known = {text for part in (parts.train, parts.tuning, parts.test) if part for text in texts_of(part)}
    new = [text for text in dict.fromkeys(unlabelled) if text not in known]
    if not new:
        return parts.train
    answers = Decision(victim.multi_label).answers(victim.logits_of(new, ["An unlabelled text"] * len(new)))
    logger.info(f"{len(new)} unlabelled texts are trained on too, with the model's answers as their labels.")
    first = max(parts.train.places) + 1
    return with_rows(
        parts.train, [*parts.train._dataset, *zip(new, answers, range(first, first + len(new)), strict=True)]
    )


def texts_of(dataset: TableDataset) -> list[Columns]:
    return [row[0] for row in dataset._dataset]


def _halves(evaluation: TableDataset) -> tuple[TableDataset | None, TableDataset]:
    texts = _shuffled(evaluation)
    tuning = set(texts[: min(len(texts) // 2, _TUNING[-1])])
    if len(tuning) not in _TUNING:
        return None, evaluation
    logger.info(f"{len(tuning)} of the evaluation texts choose the blend, and the report draws on the others.")
    return _only(evaluation, tuning), _only(evaluation, set(texts) - tuning)


def _shuffled(dataset: TableDataset) -> list[Columns]:
    texts = list(dict.fromkeys(texts_of(dataset)))
    return random.Random(0).sample(texts, len(texts))


def _only(dataset: TableDataset, texts: set[Columns]) -> TableDataset:
    return with_rows(dataset, [row for row in dataset._dataset if row[0] in texts])
