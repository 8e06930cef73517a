"""The `invisible` kind of edit: characters that take no room."""

from collections.abc import Iterable

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, Way, inner, inserted

# A zero-width space, two variation selectors, a word joiner and a soft hyphen. Joiners would change Arabic's shapes.
_HIDDEN = "\u200b\ufe0f\U000e0100\u2060\u00ad"


class Invisible(Respelling):
    """Puts invisible characters inside a word."""

    kind = "invisible"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word with one invisible character, and with one between every two letters."""
        positions = inner(letters) or [1]
        with_one = (inserted(letters, position, hidden) for position in positions for hidden in _HIDDEN)
        throughout = (hidden.join(letters) for hidden in _HIDDEN)
        return with_one, throughout
