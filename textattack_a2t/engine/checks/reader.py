"""The features by which a2t-fluent judges a swap, from a masked language model, a sentence encoder and WordNet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.checks.english import Swap
from textattack_a2t.engine.edits.masked_lm import MaskedLM, Place
from textattack_a2t.engine.edits.synonyms import Table
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.splicing import Splicer
from textattack_a2t.engine.runtime.transfers import upload
from textattack_a2t.engine.text import Text, fold

FEATURES = (
    "bias",  # Always 1.
    "cosine",  # Between the two words on their own.
    "sense",  # The cosine between the model's states for the two words in the sentence.
    "paired_rank",  # The log of the new word's rank, where the model sees the original sentence too.
    "masked_loss",  # How much less likely the new word is than the old, in log-probability.
    "predictable",  # The old word's probability in its place.
    "tone",  # How far the swap moves between good and bad.
    "in_table",  # Whether either word is the other's synonym.
    "both_ways",  # Whether each is the other's.
    "two_steps",  # Whether they share a synonym.
    "means",  # The new word's log-probability in the first pattern below.
    "contrasted",  # The same in the second.
)
# The second detects related words that are not synonyms, such as hours and days.
_PATTERNS = ('" {old} " means " {mask} " .', "{old} , not {mask} .")
_GOOD = ["good", "great", "excellent", "wonderful", "enjoyable", "beautiful", "love", "success"]
_BAD = ["bad", "terrible", "poor", "awful", "boring", "ugly", "hate", "failure"]
_WINDOW_WORDS = 8  # On each side of a word.
_WINDOW_CHARACTERS = 200
_SENSE_TOKENS = 6  # On each side of a word, for its sense.
_UNRELATED = 0.5  # The cosine under which a word that no table lists is not worth a pass of the model.
_FLOOR = -16.0  # The lowest log-probability, which a word of several tokens gets too.
_SWAPS_AT_ONCE = 256  # Each takes a few copies of the vocabulary's scores.


class Window(NamedTuple):
    """A word, and the text on each side of it."""

    left: str
    word: str
    right: str


class _Pair(NamedTuple):
    """A swap, with its words in the form under which they are looked up."""

    old: str
    new: str
    before: Window
    after: Window


class Reader:
    """Reads words in their sentences. It caches the model's scores on its device, and fetches only what it needs."""

    def __init__(self, lm: MaskedLM, encoder: Encoder, table: Table, synsets: Table) -> None:
        self._lm = lm
        self._encoder = encoder
        self._table = table
        self._synsets = synsets
        self._splicer = Splicer(lm.tokenizer)
        self._readings: Memo[Window, torch.Tensor] = Memo(2**9)
        self._patterns: Memo[str, torch.Tensor] = Memo(2**9)
        self._senses: Memo[Window, torch.Tensor] = Memo(2**12)
        self._vectors: Memo[str, torch.Tensor] = Memo(2**14)
        self._tone = normalize(encoder.embed(_GOOD).mean(0) - encoder.embed(_BAD).mean(0), dim=0)

    def likeliest(self, places: Sequence[Place], count: int) -> list[list[str]]:
        """Return the likeliest words for each place, where the model sees the original sentence beside the masked."""
        if not places:
            return []
        readings = self._readings.get([_window(*place) for place in places], self._read)
        return self._lm.likeliest(torch.stack([paired for _, paired in readings]), places, count)

    def features(self, swaps: Sequence[Swap]) -> np.ndarray:
        """Return [swaps, FEATURES]. The row of two words that are plainly unrelated is NaN."""
        pairs = []
        for text, index, new in swaps:
            window = _window(text, index)
            pairs.append(_Pair(fold(window.word), fold(new), window, window._replace(word=new)))
        of_words = self._features_of_words(pairs)
        related = [number for number, one in enumerate(of_words) if one["cosine"] >= _UNRELATED or one["in_table"]]
        in_context = self._features_in_context([pairs[number] for number in related])
        table = np.full((len(swaps), len(FEATURES)), np.nan)
        for number, others in zip(related, in_context, strict=True):
            features = {"bias": 1.0, **of_words[number], **others}
            table[number] = [features[name] for name in FEATURES]
        return table

    def forget(self) -> None:
        """Empty the caches."""
        for memo in (self._readings, self._patterns, self._senses, self._vectors):
            memo.clear()

    def _features_of_words(self, pairs: list[_Pair]) -> list[dict[str, float]]:
        """Return the features that need no sentence."""
        words = [word for pair in pairs for word in (pair.old, pair.new)]
        vectors = self._vectors.get(words, lambda unknown: list(self._encoder.embed(unknown)))
        features = []
        for (old, new, _, _), old_vector, new_vector in zip(pairs, vectors[::2], vectors[1::2], strict=True):
            forwards = new in self._table.get(old, ())
            backwards = old in self._table.get(new, ())
            near_old = {old, *self._table.get(old, ()), *self._synsets.get(old, ())}
            features.append(
                {
                    "cosine": float(old_vector @ new_vector),
                    "tone": abs(float((new_vector - old_vector) @ self._tone)),
                    "in_table": forwards or backwards,
                    "both_ways": forwards and backwards,
                    "two_steps": not near_old.isdisjoint([new, *self._synsets.get(new, ())]),
                }
            )
        return features

    def _features_in_context(self, pairs: list[_Pair]) -> list[dict[str, float]]:
        """Return the features that come from the masked language model. One number for each leaves its device."""
        if not pairs:
            return []
        readings = self._readings.get([pair.before for pair in pairs], self._read)
        patterns = self._patterns.get([pair.old for pair in pairs], self._read_patterns)
        senses = self._senses.get([*(pair.before for pair in pairs), *(pair.after for pair in pairs)], self._sense)
        cosines = (torch.stack(senses[: len(pairs)]) * torch.stack(senses[len(pairs) :])).sum(1)
        blocks = []
        for first in range(0, len(pairs), _SWAPS_AT_ONCE):
            some = slice(first, first + _SWAPS_AT_ONCE)
            blocks.append(self._reduced(pairs[some], torch.stack(readings[some]), torch.stack(patterns[some])))
        numbers = torch.cat([cosines[:, None], torch.cat(blocks)], 1).cpu().tolist()
        return [
            {
                "sense": sense,
                "paired_rank": np.log1p(rank),
                "masked_loss": max(0, old - new),
                "predictable": np.exp(old),
                "means": means,
                "contrasted": contrasted,
            }
            for sense, rank, old, new, means, contrasted in numbers
        ]

    def _reduced(self, pairs: list[_Pair], readings: torch.Tensor, patterns: torch.Tensor) -> torch.Tensor:
        """Reduce scores, each [pairs, 2, vocabulary], to [pairs, 5].

        The five are the new word's paired rank, both words' masked scores, and the new word's in each pattern.
        """
        old = self._tokens([pair.old for pair in pairs], readings.device)
        new = self._tokens([pair.new for pair in pairs], readings.device)
        masked, paired = readings.unbind(1)
        means, contrasted = patterns.unbind(1)
        rank = (paired > _scores_of(new, paired)).sum(1, keepdim=True)
        scores = [_scores_of(old, masked), _scores_of(new, masked), _scores_of(new, means), _scores_of(new, contrasted)]
        return torch.cat([rank.float(), torch.cat(scores, 1).float()], 1)

    def _tokens(self, words: list[str], device: torch.device) -> torch.Tensor:
        """Return each word's token, [words, 1], or -1 for a word that is not exactly one."""
        tokens = map(self._lm.token_of, words)
        return upload(np.array([[-1 if token is None else token] for token in tokens]), device)

    def _read(self, windows: list[Window]) -> list[torch.Tensor]:
        """Return log-probabilities for each word's place, [2, vocabulary]: masked, and paired with the original."""
        mask = self._lm.tokenizer.mask_token
        texts: list[tuple[str, ...]] = []
        for left, word, right in windows:
            masked = left.replace(mask, "") + mask + right
            texts += [(masked,), (masked, left + word + right)]
        return self._filled_in_twos(texts)

    def _read_patterns(self, words: list[str]) -> list[torch.Tensor]:
        """Return log-probabilities for the mask in both patterns around each word, [2, vocabulary]."""
        mask = self._lm.tokenizer.mask_token
        return self._filled_in_twos([(pattern.format(old=word, mask=mask),) for word in words for pattern in _PATTERNS])

    def _filled_in_twos(self, texts: Sequence[tuple[str, ...]]) -> list[torch.Tensor]:
        """Return the log-probabilities at the first mask of each text, two texts to a tensor."""
        mask = self._lm.tokenizer.mask_token_id
        rows = self._splicer.tokens(texts, self._lm.length)
        rows = [row._replace(focus=row.ids.index(mask) if mask in row.ids else 0) for row in rows]
        # Copies, so that a cached tensor does not keep its whole batch in memory.
        return [two.clone() for two in self._lm.log_probabilities(rows).split(2)]

    def _sense(self, windows: list[Window]) -> list[torch.Tensor]:
        """Return a unit vector for each word in its window: the mean of its tokens' states."""
        rows = []
        spans = []
        for left, word, right in windows:
            tokens = self._splicer.tokens([(left.rstrip(),), (" " + word,), (right,)], 10**9)
            # Each of the three is between the tokenizer's two special tokens.
            opening, *before, _ = tokens[0].ids
            _, *own, closing = tokens[1].ids
            _, *after, _ = tokens[2].ids
            before = [opening, *before[-_SENSE_TOKENS:]]
            own = own[:_SENSE_TOKENS]
            rows.append(Tokens([*before, *own, *after[:_SENSE_TOKENS], closing]))
            spans.append(slice(len(before), len(before) + max(1, len(own))))
        states = self._lm.middle_states(rows)
        own_states = [its_states[span] for its_states, span in zip(states, spans, strict=True)]
        # The padding is zero, and a unit vector is the same for the sum as for the mean.
        return list(normalize(torch.nn.utils.rnn.pad_sequence(own_states, batch_first=True).float().sum(1)))


def _scores_of(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    """Return each row's score for its token, [rows, 1], and at least the floor. The token -1 gets the floor."""
    return scores.gather(1, tokens.clamp(min=0)).clamp(min=_FLOOR).masked_fill(tokens < 0, _FLOOR)


def _window(text: Text, index: int) -> Window:
    """Return a word with up to eight words of its column on each side."""
    column, start, end = text.span(index)
    first = 0
    last = None
    if index - _WINDOW_WORDS > 0 and text.column_of[index - _WINDOW_WORDS - 1] == column:
        _, first, _ = text.span(index - _WINDOW_WORDS)
    if index + _WINDOW_WORDS + 1 < len(text.words) and text.column_of[index + _WINDOW_WORDS + 1] == column:
        _, last, _ = text.span(index + _WINDOW_WORDS + 1)
    left = text.columns[column][first:start]
    right = text.columns[column][end:last]
    return Window(left[-_WINDOW_CHARACTERS:], text.words[index], right[:_WINDOW_CHARACTERS])
