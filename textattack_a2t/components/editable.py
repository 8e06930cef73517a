"""Which words an attack may touch."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from textattack import Attack
from textattack.constraints import PreTransformationConstraint
from textattack.constraints.pre_transformation import InputColumnModification
from textattack.shared import AttackedText

from textattack_a2t.assets.settings import setting
from textattack_a2t.assets.stop_words import load_stop_words
from textattack_a2t.engine.text import fold, has_letter
from textattack_a2t.errors import A2TError
from textattack_a2t.plugin.stopwords import ENGLISH


class KeepStopWords(PreTransformationConstraint):
    """Leaves stop words, in any letter case, and numbers.

    Args:
        stop_words: Words, a file of them, one of NLTK's languages, or `none`. By default, NLTK's English list.
    """

    def __init__(self, stop_words: str | Path | Iterable[str] | None = None) -> None:
        self._stopwords = frozenset(map(fold, load_stop_words(setting("stop_words", stop_words, ENGLISH))))
        self.stop_words = len(self._stopwords)  # The command line finds a flag's user by this name.

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        return {
            i for i, word in enumerate(current_text.words) if has_letter(word) and fold(word) not in self._stopwords
        }


class AttackColumns(PreTransformationConstraint):
    """Confines edits to some columns.

    Args:
        columns: By default the last one, such as a pair's hypothesis.
    """

    def __init__(self, columns: str | Sequence[str] | None = None) -> None:
        columns = setting("attack_columns", columns)
        self.columns = [columns] if isinstance(columns, str) else list(columns) if columns else None

    def among(self, names: Sequence[str]) -> list[str]:
        """The columns to edit, of a row that has these."""
        if unknown := [column for column in self.columns or () if column not in names]:
            raise A2TError(f"Cannot attack the column {unknown[0]!r}. Give --attack-columns some of {list(names)}.")
        return self.columns or list(names[-1:])

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        names = current_text.column_labels
        editable = self.among(names)
        owners = (name for name, words in zip(names, current_text.words_per_input, strict=True) for _ in words)
        return {i for i, name in enumerate(owners) if name in editable}

    def extra_repr_keys(self) -> list[str]:
        return ["columns"] if self.columns else []


def confine(attack: Attack, columns: Sequence[str] | None, *, pairs: bool) -> None:
    """Stock recipes protect a pair's first column only if it is named "premise", and some not even then."""
    constraints = attack.pre_transformation_constraints
    if (columns or pairs) and not any(isinstance(constraint, AttackColumns) for constraint in constraints):
        constraints[:] = [
            *(c for c in constraints if not isinstance(c, InputColumnModification)),
            AttackColumns(columns),
        ]


class EditCap(PreTransformationConstraint):
    """Allows max(`min_edits`, ⌈`max_modification_rate` × words⌉) edits.

    The words counted are those of the attacked columns that the victim reads, stop words included.
    """

    _rounded: Any = staticmethod(math.ceil)

    def __init__(
        self,
        max_modification_rate: float | None = None,
        *,
        min_edits: int = 4,
        columns: str | Sequence[str] | None = None,
    ) -> None:
        self.max_modification_rate = setting("max_modification_rate", max_modification_rate, 0.1)
        if not 0 <= self.max_modification_rate <= 1:
            raise A2TError(
                f"--max-modification-rate is {self.max_modification_rate}. Give a share from 0 to 1, like 0.1."
            )
        self.min_edits = min_edits
        self._columns = AttackColumns(columns)

    def _cap(self, text: AttackedText) -> int:
        counted = self._columns._get_modifiable_indices(text) - getattr(text, "unread", set())
        return max(self.min_edits, self._rounded(round(self.max_modification_rate * len(counted), 9)))

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        spent = len(current_text.attack_attrs["modified_indices"]) >= self._cap(current_text)
        return set() if spent else set(range(current_text.num_words))

    def extra_repr_keys(self) -> list[str]:
        return ["max_modification_rate", "min_edits"]


class LiteralEditCap(EditCap):
    """Never more than that share of the words, so a short text may allow no edit at all."""

    _rounded = staticmethod(math.floor)
