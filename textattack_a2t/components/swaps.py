"""The paper's two ways of proposing words."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_a2t.assets.models import load_masked_lm
from textattack_a2t.assets.presets import MASKED_LM, choose
from textattack_a2t.assets.settings import setting
from textattack_a2t.assets.synonyms import load_table
from textattack_a2t.components.span_text import source_of
from textattack_a2t.engine.synonyms import NEIGHBOURS
from textattack_a2t.engine.text import fold, is_word, match_case
from textattack_a2t.errors import A2TError


class SynonymSwap(WordSwap):
    """Replaces a word with its neighbours from a table, in its letter case.

    Args:
        synonyms: `wordnet`, `counter-fitted`, a mapping `{word: [neighbours]}`, or a file: such a table as JSON, or
            word vectors as text. Neighbours that are not one word are dropped.
        assets: `auto`, `paper` or `portable`, which supplies the table if none is given.
        stock_conventions: Replace a word of mixed case with one in lower case.
    """

    def __init__(
        self,
        synonyms: str | Path | Mapping[str, list[str]] | None = None,
        *,
        max_candidates: int = NEIGHBOURS,
        assets: str | None = None,
        stock_conventions: bool = False,
    ) -> None:
        super().__init__()
        self.max_candidates = _positive(max_candidates)
        source = choose("synonyms", synonyms, assets)
        self.synonyms = f"a table of {len(source)} words" if isinstance(source, Mapping) else str(source)
        self._table = load_table(source)
        self._stock = stock_conventions

    def _get_replacement_words(self, word: str) -> list[str]:
        key = fold(word)
        if self._stock and not (word[1:].islower() or (word.isupper() and len(word) > 1)):
            word = key
        usable = (other for other in self._table.get(key, ()) if is_word(other) and fold(other) != key)
        return list(dict.fromkeys(match_case(other, word) for other in usable))[: self.max_candidates]

    def extra_repr_keys(self) -> list[str]:
        return ["synonyms", "max_candidates"]


class MaskedLMSwap(WordSwap):
    """Replaces a word with the whole words that a masked language model finds likeliest in its place.

    Args:
        masked_lm: A hub id or a folder. By default `google-bert/bert-base-uncased`.
    """

    def __init__(self, masked_lm: str | Path | None = None, *, max_candidates: int = NEIGHBOURS) -> None:
        super().__init__()
        self.max_candidates = _positive(max_candidates)
        self.masked_lm = str(setting("masked_lm", masked_lm, MASKED_LM))
        self._lm = load_masked_lm(self.masked_lm)
        self._model = self._lm.model  # `Attack.cuda_` moves the modules that it finds as attributes.

    def _propose(self, slots: Sequence[tuple[AttackedText, int]]) -> list[list[AttackedText]]:
        words = self._lm.fill([(source_of(text), index) for text, index in slots], self.max_candidates)
        return [
            [text.replace_word_at_index(index, word) for word in its_words]
            for (text, index), its_words in zip(slots, words, strict=True)
        ]

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        proposals = self._propose([(current_text, index) for index in sorted(indices_to_modify)])
        return [text for texts in proposals for text in texts]

    def extra_repr_keys(self) -> list[str]:
        return ["masked_lm", "max_candidates"]


def _positive(max_candidates: int) -> int:
    if max_candidates < 1:
        raise A2TError(f"max_candidates is {max_candidates}. Give 1 or more.")
    return max_candidates
