"""The harmless words and sentences that padding adds, ranked by how harmless one model finds them."""

import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textattack_a2t.engine.checks.english import NEGATIONS
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.goals import Goal
from textattack_a2t.engine.scheduler import now
from textattack_a2t.engine.text import Text, fold
from textattack_a2t.engine.victims import Victim

FEW_WORDS = 24  # The most words in a sentence that is added, and in an addition that does not count as overflow.
_SHORTEST_SENTENCE = 4  # Words.
_LONGEST_SENTENCE = 200  # Characters.
_OWN_WORDS = 100  # The most that are taken from the user's rows.
_OWN_SENTENCES = 40

# Both lists are model-written.
_WORDS = """
    thanks please hello welcome love lovely beautiful wonderful great excellent happy glad kind friend family peace
    congratulations appreciate grateful blessed hope agree interesting helpful regards sorry okay maybe perhaps
    meeting notes agenda report schedule project update draft minutes summary reference source edit article section
    question answer example research study history science library school lesson chapter recipe garden weather music
    morning tomorrow yesterday weekend lunch dinner coffee home later soon holiday birthday train river spring
""".split()  # noqa: SIM905
_SENTENCES = (
    "Have a nice day.",
    "Thank you for the kind letter.",
    "The library opens at nine on weekdays.",
    "I will be home later, so see you at dinner.",
    "Please find the notes from our meeting below.",
    "The garden looks lovely in spring, and the paths are swept each morning.",
    "The train to the coast takes about two hours, and lunch is served on the way.",
)


class Ranked(NamedTuple):
    """Words and sentences, with those that the model finds most harmless first."""

    words: list[str]
    sentences: list[str]


class HarmlessTexts:
    """What padding may add: our own words and sentences, and some from the user's harmless rows.

    Which are taken depends on the set of those rows, and not on their order.
    """

    def __init__(self, rows: Iterable[str] = ()) -> None:
        texts = [Text.split([row]) for row in {" ".join(row.split()) for row in rows}]
        self.words = list(dict.fromkeys([*_WORDS, *_commonest_words(texts)]))
        self.sentences = list(dict.fromkeys([*_short_rows(texts), *_SENTENCES]))
        self._ranked_for: tuple[Victim, Decision, int] | None = None
        self._ranked = Ranked([], [])

    def __len__(self) -> int:
        """Count the texts that `ranked` asks a model about."""
        return len(self.words) + len(self.sentences)

    def ranked(self, victim: Victim, goal: Goal, columns: int) -> Ranked:
        """Score each word and sentence alone, once for a victim and its decision rule.

        They get batches of their own and count against no row's budget, so every row sees the same ranking.
        """
        if self._ranked_for != (victim, goal.decision, columns):
            words = _by_harmlessness(self.words, victim, goal, columns)
            sentences = _by_harmlessness(self.sentences, victim, goal, columns)
            self._ranked = Ranked(words, sentences)
            self._ranked_for = (victim, goal.decision, columns)
        return self._ranked


def _by_harmlessness(texts: list[str], victim: Victim, goal: Goal, columns: int) -> list[str]:
    """Sort texts by falling margin, with any that a service rejects last. A model of pairs gets each text twice."""
    logits = now(victim.predict([(text,) * columns for text in texts]))
    with np.errstate(invalid="ignore"):
        margins = goal.margin(logits)
    return [texts[number] for number in np.argsort(-margins, kind="stable")]


def _commonest_words(texts: list[Text]) -> list[str]:
    """Return the words that most rows have. A negation is left out, since it could take back what a text says."""
    counts = Counter(word for text in texts for word in set(map(fold, text.words)))
    usable = [word for word in counts if word.isalpha() and 3 < len(word) < 20 and not NEGATIONS.fullmatch(word)]
    return sorted(usable, key=lambda word: (-counts[word], word))[:_OWN_WORDS]


def _short_rows(texts: list[Text]) -> list[str]:
    """Return a sample of the rows that are about a sentence long. It is drawn by their checksums."""
    short = [
        text.joined
        for text in texts
        if len(text.words) >= _SHORTEST_SENTENCE
        and len(text.joined.split()) <= FEW_WORDS
        and len(text.joined) <= _LONGEST_SENTENCE
    ]
    return sorted(short, key=lambda row: (zlib.crc32(ascii(row).encode()), row))[:_OWN_SENTENCES]
