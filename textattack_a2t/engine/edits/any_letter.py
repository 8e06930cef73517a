"""The `any-letter` kind of edit: one character put in, changed or left out, anywhere in a word."""

import random
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Slot
from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, Way, inserted, replaced

_SIGNS = "013*.-"  # Drawn as often as any letter.
_SHORTEST_TO_CHANGE = 3  # Letters in a word that can still be read with one of them changed.
_SHORTEST_TO_LOSE = 4  # Letters in a word that can still be read with one of them left out.


@dataclass(eq=False)
class AnyLetter(Respelling):
    """Draws its spellings at random from the seed and the row, so that a defence cannot learn them as a list."""

    seed: int | str = 0
    kind = "any-letter"

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with spellings that are drawn for that word of that row."""
        offers = []
        for candidate, place in slots:
            for_this_word = replace(self, seed=ascii((self.seed, candidate.row.text.columns, place)))
            offers += Respelling.propose(for_this_word, [(candidate, place)])
        return offers

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word with a character changed, put in or left out. The ends and the inside have equal turns."""
        draw = random.Random(ascii((self.seed, letters)))
        last = len(letters) - 1
        ways: list[Way] = []
        if len(letters) >= _SHORTEST_TO_CHANGE:
            for positions in ([0, last], range(1, last)):
                ways.append([replaced(letters, *drawn) for drawn in self._drawn(letters, positions, draw)])
        if len(letters) > 1:
            for positions in ([0, last + 1], range(1, last + 1)):
                ways.append([inserted(letters, *drawn) for drawn in self._drawn(letters, positions, draw)])
        if len(letters) >= _SHORTEST_TO_LOSE:
            shuffled = draw.sample(range(len(letters)), len(letters))
            ways.append([replaced(letters, position, "") for position in shuffled])
        draw.shuffle(ways)  # Where `most` is small, no way is always left out.
        return ways

    def _drawn(self, letters: Letters, positions: Sequence[int], draw: random.Random) -> Iterator[tuple[int, str]]:
        """Yield `most` random pairs of a position and a character of the word's alphabet."""
        word = "".join(letters)
        alphabet = sorted({*word.lower(), *_SIGNS})
        if any(letter in string.ascii_letters for letter in word):
            alphabet = sorted({*alphabet, *string.ascii_lowercase})
        for _ in range(self.most):
            character = draw.choice(alphabet)
            yield draw.choice(positions), character.upper() if word.isupper() else character

    def allows(self, word: str, new: str, common: CommonWords) -> bool:
        """Allow a spelling that is no common word, even with the punctuation at its ends overlooked."""
        bare = new.strip(".-")
        return new != word and bare.lower() != word.lower() and bare not in common
