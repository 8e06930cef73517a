"""The strict preset's constraints."""

from textattack_a2t.assets.synonyms import ANTONYMS, load_table
from textattack_a2t.attacks.components.constraints import SentenceSimilarity
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.engine.checks.english import PlainEnglish
from textattack_a2t.engine.checks.similarity import SimilarWords

MIN_SIMILARITY = 0.93
MIN_WORD_SIMILARITY = 0.5


class StrictWords(CheckAdapter):
    strict, _asset = True, "strict"

    def __init__(self) -> None:
        super().__init__()
        self._antonyms = load_table(ANTONYMS)

    def _part(self) -> PlainEnglish:
        return PlainEnglish(self._antonyms)

    def extra_repr_keys(self) -> list[str]:
        return []


class CloseWords(CheckAdapter):
    def __init__(self, sentences: SentenceSimilarity) -> None:
        super().__init__()
        self._encoder, self.min_word_similarity = sentences._encoder, MIN_WORD_SIMILARITY

    def _part(self) -> SimilarWords:
        return SimilarWords(self._encoder, self.min_word_similarity)

    def extra_repr_keys(self) -> list[str]:
        return ["min_word_similarity"]
