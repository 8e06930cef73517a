"""The paper's two constraints on a candidate: part of speech and sentence similarity."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from textattack.constraints import Constraint
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of_word_swaps

from textattack_a2t.assets.models import load_encoder
from textattack_a2t.assets.presets import choose
from textattack_a2t.assets.settings import setting
from textattack_a2t.assets.taggers import load_tagger
from textattack_a2t.components.span_text import source_of
from textattack_a2t.engine.encoder import Encoder
from textattack_a2t.engine.memo import Memo
from textattack_a2t.errors import A2TError

Pairs = Sequence[tuple[AttackedText, AttackedText]]  # (candidate, reference)


class BatchedConstraint(Constraint):
    """A constraint that can judge the candidates of many rows in one call."""

    _worth_batching = True

    @abstractmethod
    def _accept(self, pairs: Pairs) -> list[bool]: ...

    def _forget(self) -> None:
        """Empty the caches. Which texts share a batch depends on them, and with it the last digits of a score."""

    def _check_constraint_many(self, transformed_texts: list[AttackedText], reference_text: AttackedText) -> list[Any]:
        verdicts = self._accept([(text, reference_text) for text in transformed_texts])
        return [text for text, accepted in zip(transformed_texts, verdicts, strict=True) if accepted]

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return self._accept([(transformed_text, reference_text)])[0]


class SentenceSimilarity(BatchedConstraint):
    """Requires a cosine similarity to the original text. In a long text, each chunk with an edit must reach it.

    Args:
        sentence_encoder: Any sentence-transformers model, as a hub id, a folder or an object.
        min_similarity: By default 0.9.
        assets: `auto`, `paper` or `portable`, which supplies the encoder if none is given.
        stock_conventions: Compare from the first word to the last, and let the encoder truncate.
    """

    def __init__(
        self,
        sentence_encoder: Any = None,
        min_similarity: float | None = None,
        *,
        assets: str | None = None,
        stock_conventions: bool = False,
    ) -> None:
        super().__init__(compare_against_original=True)
        self.min_similarity = setting("min_similarity", min_similarity, 0.9)
        if not -1 <= self.min_similarity <= 1:
            raise A2TError(f"--min-similarity is {self.min_similarity}. Give a cosine from -1 to 1, like 0.9.")
        model = choose("sentence_encoder", sentence_encoder, assets)
        if hasattr(model, "encode") and not isinstance(model, str):
            self.sentence_encoder, self._encoder = type(model).__name__, Encoder(model)
        else:
            self.sentence_encoder, self._encoder = str(model), load_encoder(str(model))
        self._model = self._encoder.model  # `Attack.cuda_` moves the modules that it finds as attributes.
        self._stock = stock_conventions

    def _accept(self, pairs: Pairs) -> list[bool]:
        if self._stock:
            scores = self._encoder.cosines([(_trimmed(reference), _trimmed(text)) for text, reference in pairs])
        else:
            scores = self._encoder.similarity([(source_of(reference), source_of(text)) for text, reference in pairs])
        for (text, _), score in zip(pairs, scores, strict=True):
            text.attack_attrs["similarity_score"] = score
        return [score >= self.min_similarity for score in scores]

    def _forget(self) -> None:
        self._encoder.forget()

    def extra_repr_keys(self) -> list[str]:
        return ["sentence_encoder", "min_similarity"]


def _trimmed(text: AttackedText) -> str:
    return text.text_window_around_index(0, float("inf"))


class SamePartOfSpeech(BatchedConstraint):
    """Requires a new word to get the old one's universal tag, among four words before it and three after.

    Args:
        pos_tagger: `portable`, `nltk`, `flair`, `none`, or a Flair model's hub id or file.
        assets: `auto`, `paper` or `portable`, which supplies the tagger if none is given.
        stock_conventions: Where a word occurs twice in that window, read the tag of the first.
    """

    def __init__(
        self, pos_tagger: str | None = None, *, assets: str | None = None, stock_conventions: bool = False
    ) -> None:
        super().__init__(compare_against_original=True)
        self.pos_tagger = str(choose("pos_tagger", pos_tagger, assets))
        self._tagger = load_tagger(self.pos_tagger)
        self._model = self._tagger.model
        self._worth_batching = self._model is not None
        self._tags: Memo[tuple[str, ...], list[str]] = Memo(2**14)
        self._stock = stock_conventions

    def _accept(self, pairs: Pairs) -> list[bool]:
        windows = [
            (number, *self._window(reference.words, index, word))
            for number, (text, reference) in enumerate(pairs)
            for index in text.attack_attrs["newly_modified_indices"]
            if index < min(reference.num_words, text.num_words)
            for word in (reference.words[index], text.words[index])
        ]
        tagged = self._tags.get([words for _, words, _ in windows], self._tagger.tag)
        tags = [its_tags[slot] for its_tags, (_, _, slot) in zip(tagged, windows, strict=True)]
        refused = {windows[i][0] for i in range(0, len(tags), 2) if not self._agree(tags[i], tags[i + 1])}
        return [number not in refused for number in range(len(pairs))]

    def _forget(self) -> None:
        self._tags.clear()

    def _agree(self, old: str, new: str) -> bool:
        return old == new

    def _window(self, words: list[str], index: int, word: str) -> tuple[tuple[str, ...], int]:
        before = words[max(0, index - 4) : index]
        window = (*before, word, *words[index + 1 : index + 4])
        return window, window.index(word) if self._stock else len(before)

    def check_compatibility(self, transformation: Any) -> bool:
        return transformation_consists_of_word_swaps(transformation)

    def extra_repr_keys(self) -> list[str]:
        return ["pos_tagger"]
