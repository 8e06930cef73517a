"""Which words an attack may touch, how many of them, and how long the text may become."""

from collections.abc import Sequence

from textattack import Attack
from textattack.constraints.pre_transformation import InputColumnModification

from textattack_a2t.assets.stop_words import load_phrases, load_stop_words
from textattack_a2t.bridge.adapters import CheckAdapter, GuardAdapter, part_of
from textattack_a2t.engine.checks.guards import Cap, InColumns, Phrases, StopWords
from textattack_a2t.engine.checks.length import ShortEnough
from textattack_a2t.engine.text import fold
from textattack_a2t.options.attack import Options, Words
from textattack_a2t.options.flags import given
from textattack_a2t.plugin.stopwords import ENGLISH

MODIFICATION_RATE = 0.1  # The paper's.
MIN_EDITS = 4  # As in TextAttack's a2t.


class KeepStopWords(GuardAdapter, printed_name="KeepStopWords"):
    """Keeps stop words, in any letter case, and numbers from being edited.

    Args:
        stop_words: Words, a file of them, one of NLTK's languages, or `none`. By default, NLTK's English list.
    """

    def __init__(self, stop_words: Words | None = None) -> None:
        source = given(Options.of(stop_words=stop_words).stop_words, ENGLISH)
        self._stopwords = frozenset(map(fold, load_stop_words(source)))
        self.stop_words = len(self._stopwords)  # The command line finds a flag's user by this name.

    def _part(self) -> StopWords:
        return StopWords(self._stopwords)


class AttackColumns(GuardAdapter, printed_name="AttackColumns"):
    """Confines edits to some columns.

    Args:
        columns: By default the last one, such as a pair's hypothesis.
    """

    def __init__(self, columns: str | Sequence[str] | None = None) -> None:
        columns = Options.of(attack_columns=columns).attack_columns
        if isinstance(columns, str):
            columns = [columns]
        self.columns = list(columns) if columns else None

    def among(self, names: Sequence[str]) -> list[str]:
        """Return the columns to edit, in a row whose columns have these names."""
        return self._part().among(names)

    def _part(self) -> InColumns:
        return InColumns(self.columns)

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["columns"] if self.columns else []


class EditCap(GuardAdapter, printed_name="EditCap"):
    """Allows max(`min_edits`, ⌈`max_modification_rate` × words⌉) edits.

    The words counted are those of the attacked columns that the victim reads, stop words included.
    """

    def __init__(
        self,
        max_modification_rate: float | None = None,
        *,
        min_edits: int = MIN_EDITS,
        columns: str | Sequence[str] | None = None,
    ) -> None:
        options = Options.of(max_modification_rate=max_modification_rate)
        self.max_modification_rate = given(options.max_modification_rate, MODIFICATION_RATE)
        self.min_edits = min_edits
        self._columns = AttackColumns(columns)

    def _part(self) -> Cap:
        return Cap(self.max_modification_rate, self.min_edits, self._columns._part())

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["max_modification_rate", "min_edits"]


def literal_edit_cap(rate: float, columns: Sequence[str] | None) -> GuardAdapter:
    """Return a cap that never allows more than this share of the words, so a short text may allow no edit at all."""
    cap = Cap(rate, least=0, columns=InColumns(columns), literal=True)
    return GuardAdapter.of(cap, "LiteralEditCap", max_modification_rate=rate, min_edits=0)


def keep_phrases(phrases: Words) -> GuardAdapter:
    """Return the constraint behind `--protect`, which keeps these phrases from being edited."""
    loaded = load_phrases(phrases)
    return GuardAdapter.of(Phrases.of(loaded), "KeepPhrases", protect=loaded)


def confine(attack: Attack, columns: Sequence[str] | None, *, pairs: bool) -> None:
    """Make any attack heed `--attack-columns` and `--protect`, and leave a pair's first column by default.

    Stock recipes protect that column only if it is named "premise", and some not even then.
    """
    guards = attack.pre_transformation_constraints
    if (columns or pairs) and not any(isinstance(guard, AttackColumns) for guard in guards):
        guards[:] = [guard for guard in guards if not isinstance(guard, InputColumnModification)]
        guards.append(AttackColumns(columns))
    phrases = Options.of().protect
    if phrases and not any(isinstance(part_of(guard), Phrases) for guard in guards):
        guards.append(keep_phrases(phrases))


def limit_length(attack: Attack, max_characters: int | None) -> None:
    """Keep any attack from writing a text of more than `max_characters`. With None, it does nothing."""
    limits = [part.max_characters for part in map(part_of, attack.constraints) if isinstance(part, ShortEnough)]
    if max_characters is None or any(limit <= max_characters for limit in limits):
        return
    constraint = CheckAdapter.of(ShortEnough(max_characters), "MaxCharacters", max_characters=max_characters)
    attack.constraints.insert(0, constraint)  # The cheapest check comes first.
