"""Which rows are trained on, which tune the blend and the shield, and which are reported on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from textattack.shared import logger

from textattack_a2t.data.dataset import TableDataset, Texts
from textattack_a2t.data.splits import distinct_texts, hold_out_texts, split_by_texts
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.training.broad import is_harmful

FEWEST_TEXTS = 10
_HELD_SHARE = 0.2  # Of the texts, when there is no evaluation file.
_MOST_HELD = 2000
_WANTED_HARMFUL = 100  # Among the held-out texts: enough to show a change of about ten points.
_MOST_HARMFUL_SHARE = 0.4  # Of the harmful texts, that may be held out to get so many.
_FEWEST_TUNING = 150  # With fewer, chance would choose the blend.
_MOST_TUNING = 2000
_FEWEST_CALIBRATING = 50

ASK_FOR_ROWS = (
    "The model may have learnt these rows already, so they cannot show what hardening costs on new texts. No cost is "
    "measured and nothing is tuned, and the settings stay cautious. To have both, give --eval-dataset-from-file "
    f"{2 * _FEWEST_TUNING} or more labelled rows that the model has never seen."
)


@dataclass(frozen=True)
class Parts:
    """The rows, divided by their use. Copies of a text are always in the same part.

    Attributes:
        tuning: Rows that no model has learnt, to choose the blend and the shield on. None if there are too few.
        test: The rows of the report.
        test_was_learnt: Whether the original model may have been trained on those.
        notes: What the report must say about the rows.
    """

    training: TableDataset
    tuning: TableDataset | None
    test: TableDataset
    test_was_learnt: bool = False
    notes: Sequence[str] = ()

    @property
    def calibrating(self) -> TableDataset:
        """The rows on which a threshold is matched. Rows that hardening trains on match it least well."""
        if self.tuning:
            return self.tuning
        return self.test if len(self.test) >= _FEWEST_CALIBRATING else self.training


def divided(
    whole: TableDataset, evaluation: TableDataset | None, *, fine_tuned: bool, harmful: Sequence[int] = ()
) -> Parts:
    """Divide the rows, in the same way whatever the run's seed.

    Args:
        whole: The rows of the training file.
        evaluation: Those of the evaluation file, if there is one.
        fine_tuned: Whether the model is a classifier already, and so may have learnt the training file.
        harmful: Classes of which enough rows must be held out.
    """
    count = len(distinct_texts(whole))
    if count < FEWEST_TEXTS:
        raise A2TError(
            f"There are only {count} different texts in {whole.name}. Give {FEWEST_TEXTS} at the very least."
        )
    if evaluation is None:
        training, held = split_by_texts(whole, _texts_to_hold_out(whole, harmful))
        held.name = f"{whole.name} that were held out"
        logger.info(f"There is no evaluation file, so {len(held)} rows are held out for the report.")
        if fine_tuned:
            return Parts(training, None, held, test_was_learnt=True)
        return _with_tuning(training, held, [])

    unseen, shared = split_by_texts(evaluation, set(whole.texts))
    if not shared:
        return _with_tuning(whole, evaluation, [])
    overlap = f"{len(shared)} of the {len(evaluation)} evaluation rows are training rows too"
    if len(unseen) < max(FEWEST_TEXTS, len(evaluation) / 10):
        return Parts(whole, None, evaluation, test_was_learnt=True, notes=[f"{overlap}."])
    return _with_tuning(whole, unseen, [f"{overlap}, and are left out."])


def with_guesses(parts: Parts, unlabelled: Iterable[Texts], victim: Victim) -> TableDataset:
    """Return the training rows, followed by any new unlabelled texts under the model's own answers."""
    known = {texts for part in (parts.training, parts.tuning, parts.test) if part for texts in part.texts}
    new = [texts for texts in dict.fromkeys(unlabelled) if texts not in known]
    if not new:
        return parts.training
    answers = Decision(victim.multi_label).answers(victim.logits_of(new, ["An unlabelled text"] * len(new)))
    logger.info(f"{len(new)} unlabelled texts are trained on too, with the model's answers as their labels.")
    first = max(parts.training.source_indices) + 1
    guessed = zip(new, answers, range(first, first + len(new)), strict=True)
    return parts.training.with_rows([*parts.training.rows, *guessed])


def _texts_to_hold_out(whole: TableDataset, harmful: Sequence[int]) -> set[Texts]:
    """Return a fifth of the texts, and more harmful ones if that fifth has too few."""
    texts = distinct_texts(whole)
    held = set(texts[: min(int(_HELD_SHARE * len(texts)), _MOST_HELD)])
    harmful_texts = {row.texts for row in whole.rows if is_harmful(row.label, harmful)}
    wanted = min(_WANTED_HARMFUL, int(_MOST_HARMFUL_SHARE * len(harmful_texts)))
    # The harmful texts that are held already come first in this order.
    return held.union([one for one in texts if one in harmful_texts][:wanted])


def _with_tuning(training: TableDataset, unseen: TableDataset, notes: list[str]) -> Parts:
    """Give half of the unseen texts to tuning and the rest to the report, if that leaves enough to tune on."""
    count = min(len(distinct_texts(unseen)) // 2, _MOST_TUNING)
    if count < _FEWEST_TUNING:
        too_few = (
            f"The {len(unseen)} evaluation rows are too few to tune on as well, so the settings stay cautious and "
            f"--max-clean-cost is checked only here. {2 * _FEWEST_TUNING} rows would do."
        )
        if len(unseen) >= _FEWEST_CALIBRATING:
            too_few += " Any trained model's scores were calibrated on these same rows."
        return Parts(training, None, unseen, notes=[*notes, too_few])
    logger.info(f"{count} of the evaluation texts are used for tuning, and the report draws on the others.")
    test, tuning = hold_out_texts(unseen, count)
    test.name = f"{unseen.name} that were not used for tuning"
    return Parts(training, tuning, test, notes=notes)
