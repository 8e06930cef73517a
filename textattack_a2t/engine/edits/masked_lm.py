"""A masked language model, and the kind of edit that takes its words from one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.runtime import Runtime, packed
from textattack_a2t.engine.runtime.batching import Tokens, max_length
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.text import Text, fold, is_word, match_case

Place = tuple[Text, int]  # A text, and the index of one of its words.
# Punctuation and word pieces are among the likeliest tokens, so more are looked at than are kept.
_TOKENS_PER_WORD_KEPT = 25
_CHARACTERS_PER_TOKEN = 8  # At most, so that text further from the mask need not be tokenised.


class MaskedLM:
    """A transformers masked language model with its tokenizer. Scores over the vocabulary stay on its device."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.length = max_length(model, tokenizer)
        self.runtime = Runtime(model)
        self._words: dict[tuple[int, bool], str | None] = {}
        self._tokens: dict[str, int | None] = {}

    def fill(self, places: Sequence[Place], count: int) -> list[list[str]]:
        """Return, for each word, the `count` other whole words that are likeliest in its place, in its letter case."""
        if not places:
            return []
        rows = [self._masked(text, index) for text, index in places]
        with self.runtime.inferring():
            tokens = self.runtime.stacked(lambda batch: _best_tokens(self._at_focus(batch), count), rows)
        return self._words_for(places, tokens, count)

    def likeliest(self, scores: torch.Tensor, places: Sequence[Place], count: int) -> list[list[str]]:
        """Return the same as `fill`, from scores that are at hand: [places, vocabulary]."""
        return self._words_for(places, _best_tokens(scores.float(), count), count)

    def log_probabilities(self, rows: list[Tokens]) -> torch.Tensor:
        """Return each token's log-probability at each row's focus: [rows, vocabulary], in half precision."""
        with self.runtime.inferring():
            return self.runtime.stacked(lambda batch: self._at_focus(batch).float().log_softmax(1).half(), rows)

    def middle_states(self, rows: list[Tokens]) -> list[torch.Tensor]:
        """Return each row's hidden states, [tokens, width], halfway through the layers, where senses show best."""
        body = self.model.base_model
        depth = max(1, self.model.config.num_hidden_layers // 2)
        unpadded = packed.supports(self.model)

        def run(batch: list[Tokens]) -> Sequence[torch.Tensor]:
            if unpadded:
                return packed.hidden(body, batch, depth)
            inputs = self.runtime.padded(batch, self.tokenizer.pad_token_id)
            return list(body(**inputs, output_hidden_states=True).hidden_states[depth].float())

        with self.runtime.inferring():
            return self.runtime.in_batches(run, rows, packed=unpadded)

    def logits_at(self, batch: list[Tokens], rows: list[int], positions: list[int]) -> torch.Tensor:
        """Return the logits at some tokens of one batch, each given by its row and position: [tokens, vocabulary]."""
        # Projecting every token onto the vocabulary would take gigabytes, so the others are dropped before the head.
        head = self.model.get_output_embeddings()
        hook = None
        if isinstance(head, torch.nn.Linear):
            hook = head.register_forward_pre_hook(lambda _, inputs: inputs[0][rows, positions][:, None])
        try:
            logits = self.model(**self.runtime.padded(batch, self.tokenizer.pad_token_id))[0]
        finally:
            if hook:
                hook.remove()
        return logits[:, 0] if logits.shape[1] == 1 else logits[rows, positions]

    def token_of(self, word: str) -> int | None:
        """Return a word's token, or None unless it is exactly one."""
        if word not in self._tokens:
            ids = call_tokenizer(self.tokenizer, " " + word, add_special_tokens=False)["input_ids"]
            self._tokens[word] = ids[0] if len(ids) == 1 and ids[0] != self.tokenizer.unk_token_id else None
        return self._tokens[word]

    def _at_focus(self, batch: list[Tokens]) -> torch.Tensor:
        """Return the logits at each row's focus, [rows, vocabulary], without any spare rows of the model's table."""
        if packed.supports(self.model):
            logits = packed.fill_mask(self.model, batch)
        else:
            logits = self.logits_at(batch, list(range(len(batch))), [row.focus for row in batch])
        return logits[:, : len(self.tokenizer)]

    def _masked(self, text: Text, index: int) -> Tokens:
        """Mask one word, and return as many of the tokens around it as the model reads."""
        reach = _CHARACTERS_PER_TOKEN * self.length
        start = text.starts[index]
        end = start + len(text.words[index])
        left = text.joined[max(0, start - reach) : start]
        right = text.joined[end : end + reach]
        mask = self.tokenizer.mask_token
        ids = call_tokenizer(self.tokenizer, left + mask + right, verbose=False)["input_ids"]
        masks = [position for position, token in enumerate(ids) if token == self.tokenizer.mask_token_id]
        focus = masks[left.count(mask)]  # The user's own text may spell out the mask token.
        if len(ids) <= self.length:
            return Tokens(ids, focus=focus)
        inner = self.length - 2
        first = min(max(1, focus - inner // 2), len(ids) - 1 - inner)
        return Tokens([ids[0], *ids[first : first + inner], ids[-1]], focus=focus - first + 1)

    def _words_for(self, places: Sequence[Place], tokens: torch.Tensor, count: int) -> list[list[str]]:
        """Fetch each place's best tokens, [places, tokens], from the device, and return the whole words among them."""
        best = tokens.cpu().tolist()
        return [self._whole_words(ids, *place, count) for ids, place in zip(best, places, strict=True)]

    def _whole_words(self, ids: list[int], text: Text, index: int, count: int) -> list[str]:
        """Return the first `count` of these tokens that are whole words, other than the word that they replace."""
        column, start, _ = text.span(index)
        after_space = text.columns[column][start - 1 : start] == " "
        original = text.words[index]
        words: dict[str, None] = {}
        for token in ids:
            word = self._word(token, after_space)
            if word and fold(word) != fold(original):
                words[match_case(word, original)] = None
                if len(words) == count:
                    break
        return list(words)

    def _word(self, token: int, after_space: bool) -> str | None:
        """Return a token's text if it is a whole word: one that, written in that place, gives the token back."""
        if (token, after_space) not in self._words:
            word = self.tokenizer.decode([token]).strip()
            forms = [" " + word] if after_space else [" " + word, word]
            whole = is_word(word)
            if whole:
                whole = [token] in call_tokenizer(self.tokenizer, forms, add_special_tokens=False)["input_ids"]
            self._words[token, after_space] = word if whole else None
        return self._words[token, after_space]


def _best_tokens(scores: torch.Tensor, words: int) -> torch.Tensor:
    """Return the ids of enough of each row's best tokens to find so many whole words among them."""
    return scores.topk(min(words * _TOKENS_PER_WORD_KEPT, scores.shape[1])).indices


@dataclass(eq=False)
class Infills(Proposer):
    """Offers the words that a masked language model finds likeliest, as A2T-MLM does."""

    lm: MaskedLM
    most: int
    kind = "masked-lm"
    batched = True

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with each of the model's words for that place."""
        words = self.lm.fill([(candidate.text, place) for candidate, place in slots], self.most)
        return list(map(self.replacing, slots, words))
