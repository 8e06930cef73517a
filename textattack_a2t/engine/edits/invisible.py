"""Characters that take no room."""

from collections.abc import Iterable

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, changed, inner

# A zero-width space, two variation selectors, a word joiner and a soft hyphen. Joiners would change Arabic's shapes.
_HIDDEN = "\u200b\ufe0f\U000e0100\u2060\u00ad"


class Invisible(Respelling):
    kind = "invisible"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Iterable[str]]:
        return (
            (changed(letters, place, one, 0) for place in inner(letters) or [1] for one in _HIDDEN),
            (one.join(letters) for one in _HIDDEN),
        )
