"""Sentence similarity that sees every edit, however long the text."""

import hashlib
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import normalize

from textattack_a2t.engine import packed
from textattack_a2t.engine.batching import evaluating, in_batches, token_budget, tokens_of
from textattack_a2t.engine.chunks import Pair, lowest_over_chunks
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.text import Text

_PROBES = ["A Short one.", " Then a LONGER sentence, which shows how the model pools its tokens. "]


class Encoder:
    """Cosine similarities from a sentence-transformers model."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self._tokenizer = getattr(model, "tokenizer", None)
        self._limit = getattr(model, "max_seq_length", None)
        if not callable(self._tokenizer) or not isinstance(self._limit, int):
            self._limit = None  # Static embeddings read everything.
        prompt = getattr(model, "prompts", {}).get(getattr(model, "default_prompt_name", None))
        self._prompt = prompt or ""
        self._lengths: Memo[str, int] = Memo(2**10)
        self._originals: Memo[str, torch.Tensor] = Memo(2**11)
        # A similarity does not depend on the victim, so it serves every model that is attacked on the same rows.
        self._cosines: Memo[bytes, float] = Memo(2**19)
        self._mean_pooled: bool | None = None

    def similarity(self, pairs: Sequence[tuple[Text, Text]]) -> list[float]:
        """For each (original, edited), the lowest cosine of any chunk that holds an edit."""
        return lowest_over_chunks(pairs, self._fits, self.cosines)

    def forget(self) -> None:
        self._originals.clear()
        self._cosines.clear()

    def cosines(self, pairs: Sequence[Pair]) -> list[float]:
        """Of whole strings, which the encoder truncates."""
        by_key = [(hashlib.blake2b(ascii(pair).encode(), digest_size=12).digest(), pair) for pair in pairs]
        pair_of = dict(by_key)

        def compute(keys: list[bytes]) -> list[float]:
            before = self._originals.get(
                [pair_of[key][0] for key in keys], lambda t: [*map(torch.clone, self.embed(t))]
            )
            after = self.embed([pair_of[key][1] for key in keys])
            return (torch.stack(before) * after).sum(1).tolist()

        return self._cosines.get([key for key, _ in by_key], compute)

    def _fits(self, string: str) -> bool:
        string = self._prompt + string
        if self._limit is None or len(string.encode(errors="replace")) + 4 <= self._limit:
            return True
        count = self._lengths.get([string], lambda s: [len(self._tokenize(s, verbose=False)["input_ids"][0])])[0]
        return count <= self._limit

    def _tokenize(self, strings: list[str], **options: Any) -> Any:
        assert self._tokenizer is not None
        return self._tokenizer([string.strip() for string in strings], return_attention_mask=False, **options)

    def embed(self, strings: list[str]) -> torch.Tensor:
        """Unit vectors, [strings, width]."""
        body = getattr(self.model[0], "auto_model", None)
        if body is not None and packed.supports(body):
            if self._mean_pooled is None:
                # One comparison covers other pooling, extra layers, prompts and lower-casing.
                ours, theirs = self._embed_packed(body, _PROBES), self._embed_plain(_PROBES)
                self._mean_pooled = ours.shape == theirs.shape and torch.allclose(ours, theirs, atol=1e-5)
            if self._mean_pooled:
                return self._embed_packed(body, strings)
        return self._embed_plain(strings)

    def _embed_packed(self, body: Any, strings: list[str]) -> torch.Tensor:
        rows = tokens_of(self._tokenize(strings, truncation=True, max_length=self._limit))
        with evaluating(body), torch.no_grad():
            vectors = in_batches(lambda batch: packed.mean_pool(body, batch), rows, max_tokens=token_budget(body))
        return normalize(torch.stack(vectors))

    def _embed_plain(self, strings: list[str]) -> torch.Tensor:
        tokens_each = min(max(map(len, strings)) // 4 + 2, self._limit or 512)
        rows = max(1, token_budget(self.model) // tokens_each)
        vectors = self.model.encode(strings, batch_size=rows, convert_to_tensor=True, show_progress_bar=False)
        return normalize(vectors.float()).cpu()
