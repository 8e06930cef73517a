"""New texts from old ones, with no victim: the two defences that the paper compares A2T with.

The paper names no settings for them. These are the ones in its authors' code.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from textattack_a2t.engine.edits.masked_lm import MaskedLM
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer, keeping_settings
from textattack_a2t.engine.text import match_case

NOISE = 0.15  # The share of the tokens that SSMBA chooses.
MASKED = 0.8  # The share of those that it masks.
RANDOM = 0.1  # The share of those that it replaces at random.
TEMPERATURE = 0.8
SENTENCE_TOKENS = 128
_SENTENCES = 32  # In a batch.
_BETWEEN_SENTENCES = re.compile(r"((?:\s*<br\s*/?>)+\s*|\s*\n\s*|(?<=[.!?])\s+)")
# Some corpora space their punctuation, as in "good , but long .", and T5 then writes an unrelated sentence.
_LOOSE_SPACE = re.compile(r"(?<=\S) (?=[,.;:!?)]+(?:\s|$))|(?<=\() ")


class Rewriter(Protocol):
    """Makes new texts from old ones with some `models`."""

    models: list[Any]

    def rewrite(self, texts: Sequence[str], seed: int) -> list[str]:
        """Return one sample for each text, which may equal it."""


class _Hole(NamedTuple):
    """A corrupted token: its text's number, its characters, its position, and the random number that samples it."""

    text: int
    start: int
    end: int
    token: int
    draw: float


class Ssmba:
    """Corrupt some tokens, and sample each anew from a masked LM (Ng et al., 2020). The rest is kept."""

    def __init__(self, lm: MaskedLM) -> None:
        self._lm = lm
        self.models = [lm.model]
        tokenizer = lm.tokenizer
        ordinary = (number for token, number in tokenizer.get_vocab().items() if not token.startswith("[unused"))
        self._usable = np.array(sorted(set(ordinary) - set(tokenizer.all_special_ids)))

    def rewrite(self, texts: Sequence[str], seed: int) -> list[str]:
        """Return one sample for each text, which may equal it."""
        draw = np.random.default_rng(seed)
        tokenizer = self._lm.tokenizer
        encoded = call_tokenizer(
            tokenizer, list(texts), truncation=True, max_length=self._lm.length, return_overflowing_tokens=True
        )
        rows = []
        holes = {}
        for number, piece in zip(encoded["overflow_to_sample_mapping"], encoded.encodings, strict=True):
            row = Tokens(list(piece.ids))
            rows.append(row)
            holes[id(row)] = [
                _Hole(number, piece.offsets[token][0], piece.offsets[token][1], token, draw.random())
                for token in self._corrupt(row.ids, piece.special_tokens_mask, draw)
            ]

        def run(batch: list[Tokens]) -> list[list[tuple[_Hole, int]]]:
            places = [(number, hole) for number, row in enumerate(batch) for hole in holes[id(row)]]
            logits = self._lm.logits_at(batch, [number for number, _ in places], [hole.token for _, hole in places])
            sums = logits.cpu()[:, self._usable].double().softmax(1).cumsum(1).numpy()
            found: list[list[tuple[_Hole, int]]] = [[] for _ in batch]
            for (number, hole), its_sums in zip(places, sums, strict=True):
                found[number].append((hole, int(self._usable[its_sums[:-1].searchsorted(hole.draw)])))
            return found

        with self._lm.runtime.inferring():
            corrupted = [row for row in rows if holes[id(row)]]
            sampled = self._lm.runtime.in_batches(run, corrupted)
        new = list(texts)
        for hole, token in sorted((pair for pairs in sampled for pair in pairs), reverse=True):
            text = new[hole.text]
            word = tokenizer.decode([token]).strip().removeprefix("##")
            old = text[hole.start : hole.end].lstrip()
            new[hole.text] = text[: hole.end - len(old)] + match_case(word, old) + text[hole.end :]
        return new

    def _corrupt(self, ids: list[int], special: Sequence[int], draw: np.random.Generator) -> list[int]:
        """Corrupt `ids` in place, and return the positions to sample. A chosen token may also be left alone."""
        places = [place for place, is_special in enumerate(special) if not is_special]
        changed = []
        for place in draw.permutation(places)[: int(NOISE * len(places) + draw.random())].tolist():
            fate = draw.random()
            if fate < MASKED + RANDOM:
                ids[place] = self._lm.tokenizer.mask_token_id if fate < MASKED else int(draw.choice(self._usable))
                changed.append(place)
        return changed


class Translator(NamedTuple):
    """A sequence-to-sequence model that translates in one direction."""

    model: Any
    tokenizer: Any
    direction: str  # Which a T5 model has to be told.

    def translate(self, sentences: list[str]) -> list[str]:
        """Return a sampled translation of each sentence."""
        prompt = f"translate {self.direction}: " if "t5" in self.model.config.model_type else ""
        order = sorted(range(len(sentences)), key=lambda i: len(sentences[i]))
        found: dict[int, str] = {}
        for first in range(0, len(order), _SENTENCES):
            batch = order[first : first + _SENTENCES]
            options = {"padding": True, "truncation": True, "max_length": SENTENCE_TOKENS, "return_tensors": "pt"}
            inputs = call_tokenizer(self.tokenizer, [prompt + sentences[i] for i in batch], **options).to(
                self.model.device
            )
            outputs = self.model.generate(
                input_ids=inputs["input_ids"],
                attention_mask=inputs["attention_mask"],
                do_sample=True,
                temperature=TEMPERATURE,
                max_new_tokens=2 * inputs["input_ids"].shape[1],
            )
            found.update(zip(batch, self.tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True))
        return [found[i].strip() for i in range(len(sentences))]


class BackTranslation:
    """Translates each sentence into another language and back. One that is too long, or is lost, stays as it is."""

    def __init__(self, there: Translator, back: Translator) -> None:
        self._there = there
        self._back = back
        self.models = [there.model, back.model]

    def rewrite(self, texts: Sequence[str], seed: int) -> list[str]:
        """Return one sample for each text, which may equal it."""
        parts = list(map(_BETWEEN_SENTENCES.split, texts))
        places = [(its, n) for its in parts for n in range(0, len(its), 2) if self._is_translatable(its[n])]
        with torch.random.fork_rng(), torch.no_grad():
            torch.manual_seed(seed)
            new = self._back.translate(self._there.translate([_LOOSE_SPACE.sub("", its[n]) for its, n in places]))
        for (its, n), sentence in zip(places, new, strict=True):
            its[n] = sentence or its[n]
        return list(map("".join, parts))

    def _is_translatable(self, sentence: str) -> bool:
        room = SENTENCE_TOKENS - 8  # For a prompt.
        with keeping_settings(self._there.tokenizer):
            tokens = self._there.tokenizer.tokenize(sentence[: 99 * room])
        return any(map(str.isalpha, sentence)) and len(tokens) <= room
