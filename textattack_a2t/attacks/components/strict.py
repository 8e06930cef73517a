"""The constraints that the strict preset adds."""

from textattack_a2t.assets.synonyms import ANTONYMS, load_table
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.checks.english import PlainEnglish
from textattack_a2t.engine.checks.similarity import SimilarWords

MIN_SIMILARITY = 0.93
MIN_WORD_SIMILARITY = 0.5


def strict_words() -> CheckAdapter:
    """Return the constraint that refuses antonyms, negations, names, foreign words and broken grammar."""
    return CheckAdapter.of(PlainEnglish(load_table(ANTONYMS)), "StrictWords", {"strict": True, "_asset": "strict"})


def close_words(encoder: Encoder) -> CheckAdapter:
    """Return the constraint that a new word, on its own, must be similar to the old one."""
    check = SimilarWords(encoder, MIN_WORD_SIMILARITY)
    return CheckAdapter.of(check, "CloseWords", min_word_similarity=MIN_WORD_SIMILARITY)
