"""Which words an attack may touch."""

from collections.abc import Sequence

from textattack import Attack
from textattack.constraints.pre_transformation import InputColumnModification

from textattack_a2t.assets.stop_words import load_phrases, load_stop_words
from textattack_a2t.bridge.adapters import GuardAdapter
from textattack_a2t.engine.checks.guards import Cap, InColumns, Phrases, StopWords
from textattack_a2t.engine.text import fold
from textattack_a2t.options.attack import Options, Words
from textattack_a2t.options.flags import given
from textattack_a2t.plugin.stopwords import ENGLISH


class KeepStopWords(GuardAdapter):
    """Leaves stop words, in any letter case, and numbers.

    Args:
        stop_words: Words, a file of them, one of NLTK's languages, or `none`. By default, NLTK's English list.
    """

    def __init__(self, stop_words: Words | None = None) -> None:
        self._stopwords = frozenset(
            map(fold, load_stop_words(given(Options.of(stop_words=stop_words).stop_words, ENGLISH)))
        )
        self.stop_words = len(self._stopwords)  # The command line finds a flag's user by this name.

    def _part(self) -> StopWords:
        return StopWords(self._stopwords)


class KeepPhrases(GuardAdapter):
    def __init__(self, phrases: Words) -> None:
        self.protect = load_phrases(phrases)
        self._guard = Phrases.of(self.protect)

    def _part(self) -> Phrases:
        return self._guard

    def extra_repr_keys(self) -> list[str]:
        return ["protect"]


class AttackColumns(GuardAdapter):
    """Confines edits to some columns.

    Args:
        columns: By default the last one, such as a pair's hypothesis.
    """

    def __init__(self, columns: str | Sequence[str] | None = None) -> None:
        columns = Options.of(attack_columns=columns).attack_columns
        self.columns = [columns] if isinstance(columns, str) else list(columns) if columns else None

    def among(self, names: Sequence[str]) -> list[str]:
        return self._part().among(names)

    def _part(self) -> InColumns:
        return InColumns(self.columns)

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
    if (phrases := Options.of().protect) and not any(isinstance(c, KeepPhrases) for c in constraints):
        constraints.append(KeepPhrases(phrases))


class EditCap(GuardAdapter):
    """Allows max(`min_edits`, ⌈`max_modification_rate` × words⌉) edits.

    The words counted are those of the attacked columns that the victim reads, stop words included.
    """

    _literal = False

    def __init__(
        self,
        max_modification_rate: float | None = None,
        *,
        min_edits: int = 4,
        columns: str | Sequence[str] | None = None,
    ) -> None:
        self.max_modification_rate = given(
            Options.of(max_modification_rate=max_modification_rate).max_modification_rate, 0.1
        )
        self.min_edits = min_edits
        self._columns = AttackColumns(columns)

    def _part(self) -> Cap:
        return Cap(self.max_modification_rate, self.min_edits, self._columns._part(), self._literal)

    def extra_repr_keys(self) -> list[str]:
        return ["max_modification_rate", "min_edits"]


class LiteralEditCap(EditCap):
    """Never more than that share of the words, so a short text may allow no edit at all."""

    _literal = True
