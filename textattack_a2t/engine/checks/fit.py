"""How likely people are to accept a word in another's place, from a masked language model and a few fitted weights."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.checks.english import Swap, swaps_in
from textattack_a2t.engine.decision import sigmoid
from textattack_a2t.engine.edits.masked_lm import MaskedLM
from textattack_a2t.engine.edits.synonyms import Table
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.splicing import Splicer
from textattack_a2t.engine.text import Text, fold

FEATURES = (
    *("bias", "cosine", "sense", "paired_rank", "masked_loss", "predictable", "tone"),
    *("in_table", "both_ways", "two_steps", "means", "contrasted"),
)
# A word that is contrasted with another, as hours are to days, is its fellow and not its synonym.
_PATTERNS = ('" {0} " means " {1} " .', "{} , not {} .")
_REACH, _SENSE_TOKENS = 8, 6  # Words and tokens on each side.
_FIXED = 6.0  # A word that fits so much better than the new one, in log-probability, is part of a fixed phrase.
_TOGETHER = 1.5  # Times the least acceptance, which several swaps must reach together.
_UNRELATED = 0.5  # A cosine under which a word that no table knows is not worth a pass.
_FLOOR = -16.0  # A log-probability, for words that are not one token too.
_TONES = (
    ("good", "great", "excellent", "wonderful", "enjoyable", "beautiful", "love", "success"),
    ("bad", "terrible", "poor", "awful", "boring", "ugly", "hate", "failure"),
)


class Reading(NamedTuple):
    """The log-probability of each token in one word's place."""

    masked: torch.Tensor
    paired: torch.Tensor  # With the whole sentence in view beside the masked one, which keeps its meaning in mind.


class Reader:
    def __init__(self, lm: MaskedLM, encoder: Encoder, table: Table, synsets: Table) -> None:
        self.lm, self._encoder, self._table, self._synsets = lm, encoder, table, synsets
        self._splicer = Splicer(lm.tokenizer)
        self._readings: Memo[tuple[str, str, str], Reading] = Memo(2**9)
        self._vectors: Memo[str, torch.Tensor] = Memo(2**14)
        self._patterns: Memo[str, list[torch.Tensor]] = Memo(2**9)
        self._senses: Memo[tuple[str, str, str], torch.Tensor] = Memo(2**12)
        good, bad = (encoder.embed(list(words)).mean(0) for words in _TONES)
        self._tone = torch.nn.functional.normalize(good - bad, dim=0)

    def read(self, places: Sequence[tuple[Text, int]]) -> list[Reading]:
        return self._readings.get([_around(*place) for place in places], self._read)

    def features(self, swaps: Sequence[Swap]) -> np.ndarray:
        """[swaps, FEATURES], which are NaN for words that are plainly unrelated."""
        pairs = [(fold(text.words[index]), fold(new)) for text, index, new in swaps]
        vectors = self._vectors.get([w for pair in pairs for w in pair], lambda new: list(self._encoder.embed(new)))
        found, known = np.full((len(swaps), len(FEATURES)), np.nan), {}
        for n, (old, new) in enumerate(pairs):
            before, after = vectors[2 * n : 2 * n + 2]
            ways = (new in self._table.get(old, ())) + (old in self._table.get(new, ()))
            near = {old, *self._table.get(old, ()), *self._synsets.get(old, ())}
            related = [ways > 0, ways > 1, not near.isdisjoint([new, *self._synsets.get(new, ())])]
            if (cosine := float(before @ after)) >= _UNRELATED or ways:
                known[n] = cosine, abs(float((after - before) @ self._tone)), related
        windows = [_around(*swaps[n][:2]) for n in known]
        readings = self._readings.get(windows, self._read)
        patterns = self._patterns.get([pairs[n][0] for n in known], self._in_patterns)
        edited = [(left, swaps[n][2], right) for n, (left, _, right) in zip(known, windows, strict=True)]
        senses = self._senses.get([*windows, *edited], self._sense)
        for place, (n, (cosine, tone, related)) in enumerate(known.items()):
            (old, new), (masked, paired) = pairs[n], readings[place]
            own, rank = self._at(masked, old), int((paired > self._at(paired, new)).sum())
            found[n] = [
                *(1, cosine, float(senses[place] @ senses[len(known) + place]), np.log1p(rank)),
                *(max(0, own - self._at(masked, new)), np.exp(own), tone, *related),
                *(self._at(scores, new) for scores in patterns[place]),
            ]
        return found

    def forget(self) -> None:
        for memo in (self._readings, self._vectors, self._patterns, self._senses):
            memo.clear()

    def _at(self, scores: torch.Tensor, word: str) -> float:
        token = self.lm.token_of(word)
        return _FLOOR if token is None else max(_FLOOR, float(scores[token]))

    def _read(self, windows: list[tuple[str, str, str]]) -> list[Reading]:
        mask, texts = self.lm.tokenizer.mask_token, []
        for left, word, right in windows:
            masked = left.replace(mask, "") + mask + right
            texts += [(masked,), (masked, left + word + right)]
        scores = self._filled(texts)
        return list(map(Reading, scores[::2], scores[1::2]))

    def _in_patterns(self, words: list[str]) -> list[list[torch.Tensor]]:
        mask, count = self.lm.tokenizer.mask_token, len(_PATTERNS)
        scores = self._filled([(pattern.format(word, mask),) for word in words for pattern in _PATTERNS])
        return [scores[first : first + count] for first in range(0, len(scores), count)]

    def _filled(self, texts: Sequence[tuple[str, ...]]) -> list[torch.Tensor]:
        mask = self.lm.tokenizer.mask_token_id
        rows = self._splicer.tokens(texts, self.lm.length)
        rows = [row._replace(focus=row.ids.index(mask) if mask in row.ids else 0) for row in rows]
        return [row.log_softmax(0).half() for row in self.lm.logits(rows)]

    def _sense(self, windows: list[tuple[str, str, str]]) -> list[torch.Tensor]:
        rows, spans = [], []
        for left, word, right in windows:
            parts = self._splicer.tokens([(left.rstrip(),), (" " + word,), (right,)], 10**9)
            (first, *before, _), (_, *own, last), (_, *after, _) = (part.ids for part in parts)
            before, own = [first, *before[-_SENSE_TOKENS:]], own[:_SENSE_TOKENS]
            rows.append(Tokens([*before, *own, *after[:_SENSE_TOKENS], last]))
            spans.append(slice(len(before), len(before) + max(1, len(own))))
        means = (states[span].mean(0) for states, span in zip(self.lm.middle(rows), spans, strict=True))
        return [torch.nn.functional.normalize(mean, dim=0) for mean in means]


@dataclass(eq=False)
class Fits(Check):
    reader: Reader
    weights: Mapping[str, float]
    least: float
    batched = on_words = True

    def acceptance(self, swaps: Sequence[Swap]) -> np.ndarray:
        features = self.reader.features(swaps)
        odds = features @ [self.weights[name] for name in FEATURES]
        return sigmoid(np.where(features[:, FEATURES.index("masked_loss")] <= _FIXED, odds, -99))

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """A reader must accept every swap, so each further one has to be better."""
        swaps = [swaps_in(candidate, candidate.edits) for candidate in candidates]
        shares = iter(self.acceptance([swap for its in swaps for swap in its]))
        together = [math.prod([next(shares) for _ in its]) for its in swaps]
        return [
            share >= self.least * (_TOGETHER if len(its) > 1 else 1) for share, its in zip(together, swaps, strict=True)
        ]

    def forget(self) -> None:
        self.reader.forget()


def _around(text: Text, index: int) -> tuple[str, str, str]:
    column, start, end = text.span(index)
    near = [
        i
        for i in range(max(0, index - _REACH - 1), min(len(text.words), index + _REACH + 2))
        if text.column_of[i] == column
    ]
    first = text.span(near[1])[1] if near[0] < index - _REACH else 0
    last = text.span(near[-1])[1] if near[-1] > index + _REACH else None
    return text.columns[column][first:start][-200:], text.words[index], text.columns[column][end:last][:200]
