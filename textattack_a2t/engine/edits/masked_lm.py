"""Replacement words from a masked language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.runtime import Runtime, packed
from textattack_a2t.engine.runtime.batching import Tokens, max_length
from textattack_a2t.engine.text import Text, fold, is_word, match_case

# Punctuation and word pieces are among the likeliest tokens, so more are looked at than are kept.
_TOKENS_PER_WORD_KEPT = 25


class MaskedLM:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.length = max_length(model, tokenizer)
        self.runtime = Runtime(model)
        self._words: dict[tuple[int, bool], str | None] = {}
        self._tokens: dict[str, int | None] = {}

    def fill(self, slots: Sequence[tuple[Text, int]], count: int) -> list[list[str]]:
        """For each (text, word index), the likeliest other whole words, in the original's letter case."""
        found = self.logits([self._mask(text, index) for text, index in slots], count * _TOKENS_PER_WORD_KEPT)
        return [self._whole_words(ids.tolist(), *slot, count) for ids, slot in zip(found, slots, strict=True)]

    def logits(self, rows: list[Tokens], best: int = 0) -> list[torch.Tensor]:
        """At each row's focus. With `best`, only the ids of that many tokens, which take less memory."""
        fast = packed.supports(self.model)

        def run(batch: list[Tokens]) -> list[torch.Tensor]:
            places = list(range(len(batch))), [row.focus for row in batch]
            logits = packed.fill_mask(self.model, batch) if fast else self.logits_at(batch, *places)
            logits = logits[:, : len(self.tokenizer)]
            return list((logits.topk(min(best, logits.shape[1])).indices if best else logits.float()).cpu())

        with self.runtime.inferring():
            return self.runtime.in_batches(run, rows)

    def middle(self, rows: list[Tokens]) -> list[torch.Tensor]:
        """Each row's [tokens, width] halfway through the layers, where a word's sense shows best."""
        body, depth = self.model.base_model, max(1, self.model.config.num_hidden_layers // 2)
        fast = packed.supports(self.model)

        def run(batch: list[Tokens]) -> Sequence[torch.Tensor]:
            if fast:
                return packed.hidden(body, batch, depth)
            inputs = self.runtime.padded(batch, self.tokenizer.pad_token_id)
            return list(body(**inputs, output_hidden_states=True).hidden_states[depth].float().cpu())

        with self.runtime.inferring():
            return self.runtime.in_batches(run, rows, packed=fast)

    def likeliest(self, scores: torch.Tensor, text: Text, index: int, count: int) -> list[str]:
        ids = scores.float().topk(min(count * _TOKENS_PER_WORD_KEPT, len(scores))).indices
        return self._whole_words(ids.tolist(), text, index, count)

    def token_of(self, word: str) -> int | None:
        """None unless it is one token."""
        if word not in self._tokens:
            ids = self.tokenizer(" " + word, add_special_tokens=False)["input_ids"]
            self._tokens[word] = ids[0] if len(ids) == 1 and ids[0] != self.tokenizer.unk_token_id else None
        return self._tokens[word]

    def _mask(self, text: Text, index: int) -> Tokens:
        """The text around the slot, as much as the model reads."""
        joined, start, reach = text.joined, text.starts[index], 8 * self.length
        end = start + len(text.words[index])
        left, mask = joined[max(0, start - reach) : start], self.tokenizer.mask_token
        ids = self.tokenizer(left + mask + joined[end : end + reach], verbose=False)["input_ids"]
        # The user's own text may spell out the mask token.
        focus = [i for i, token in enumerate(ids) if token == self.tokenizer.mask_token_id][left.count(mask)]
        if len(ids) <= self.length:
            return Tokens(ids, focus=focus)
        inner = self.length - 2
        first = min(max(1, focus - inner // 2), len(ids) - 1 - inner)
        return Tokens([ids[0], *ids[first : first + inner], ids[-1]], focus=focus - first + 1)

    def logits_at(self, batch: list[Tokens], rows: list[int], focus: list[int]) -> torch.Tensor:
        """[places, vocabulary], for each row number and position."""
        # Projecting every token onto the vocabulary would take gigabytes.
        head = self.model.get_output_embeddings()
        handle = None
        if isinstance(head, torch.nn.Linear):
            handle = head.register_forward_pre_hook(lambda _, inputs: inputs[0][rows, focus][:, None])
        try:
            logits = self.model(**self.runtime.padded(batch, self.tokenizer.pad_token_id))[0]
        finally:
            if handle:
                handle.remove()
        return logits[:, 0] if logits.shape[1] == 1 else logits[rows, focus]

    def _whole_words(self, ids: list[int], text: Text, index: int, count: int) -> list[str]:
        column, start, _ = text.span(index)
        spaced, original = text.columns[column][start - 1 : start] == " ", text.words[index]
        words: dict[str, None] = {}
        for token in ids:
            word = self._word(token, spaced)
            if word and fold(word) != fold(original):
                words[match_case(word, original)] = None
                if len(words) == count:
                    break
        return list(words)

    def _word(self, token: int, spaced: bool) -> str | None:
        """A token is a whole word if its text, in the slot, gives that token back. This holds for any tokenizer."""
        if (token, spaced) not in self._words:
            word = self.tokenizer.decode([token]).strip()
            forms = [" " + word] if spaced else [" " + word, word]
            whole = is_word(word) and [token] in self.tokenizer(forms, add_special_tokens=False)["input_ids"]
            self._words[token, spaced] = word if whole else None
        return self._words[token, spaced]


@dataclass(eq=False)
class Infills(Proposer):
    lm: MaskedLM
    most: int
    kind, batched = "masked-lm", True

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        words = self.lm.fill([(candidate.text, place) for candidate, place in slots], self.most)
        return list(map(self.replacing, slots, words))
