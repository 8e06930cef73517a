"""Sentence similarity that sees every edit, however long the text."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch
from torch.nn.functional import normalize

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks.chunks import Pair, changed_chunks, lowest
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime import Runtime, packed, splicing
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.precision import Unavailable

_PROBES = ["A Short one.", " Then a LONGER sentence, which shows how the model pools its tokens. "]
_CLOSE_ENOUGH = 0.99  # The cosine between a text's exact and approximate vectors.


def mean_of_padded(body: Any, batch: list[Tokens]) -> torch.Tensor:
    inputs = Runtime(body).padded(batch, body.config.pad_token_id or 0)
    inputs.pop("token_type_ids", None)  # All zero, and some bodies take none.
    real = inputs["attention_mask"][..., None]
    return (body(**inputs)[0].float() * real).sum(1) / real.sum(1)


class Encoder:
    """Cosine similarities from a sentence-transformers model."""

    def __init__(self, model: Any, runtime: Runtime | None = None) -> None:
        self.model, self._runtime = model, runtime or Runtime(model)
        self._tokenizer = getattr(model, "tokenizer", None)
        self._limit = getattr(model, "max_seq_length", None)
        if not callable(self._tokenizer) or not isinstance(self._limit, int):
            self._limit = None  # Static embeddings read everything.
        self._splicer = splicing.Splicer(self._tokenizer)
        prompt = getattr(model, "prompts", {}).get(getattr(model, "default_prompt_name", None))
        self._prompt = prompt or ""
        self._originals: Memo[str, torch.Tensor] = Memo(2**11)
        # A similarity does not depend on the victim, so it serves every model that is attacked on the same rows.
        self._cosines: Memo[tuple[int, int], float] = Memo(2**19)
        self._mean_pooled: bool | None = None
        self._unpadded: dict[object, bool] = {}

    def similarity(self, candidates: Sequence[Candidate]) -> list[float]:
        """To the original: the lowest cosine of any chunk that holds an edit."""
        chunks: list[list[Pair]] = []
        fits = cache(self.fits)
        for candidate in candidates:
            before, after = candidate.row.text.joined, "\n".join(candidate.columns)
            whole = before != after and fits(before) and fits(after)
            chunks.append([(before, after)] if whole else changed_chunks(candidate.row.text, candidate.text, fits))
        return lowest(chunks, self.cosines)

    def approximate(self) -> "Encoder":
        """The same model in fewer bits, with caches of its own."""
        rough = Encoder(self.model, self._runtime.approximate())
        exact, rough._mean_pooled = self.embed(_PROBES), self._mean_pooled
        if not (rough.embed(_PROBES) * exact).sum(1).min() > _CLOSE_ENOUGH:
            raise Unavailable("its vectors are far off")
        return rough

    def forget(self) -> None:
        self._splicer.forget()
        self._originals.clear()
        self._cosines.clear()

    def cosines(self, pairs: Sequence[Pair]) -> list[float]:
        """Of whole strings, which the encoder truncates."""
        by_key = [((hash(pair[0]), hash(pair[1])), pair) for pair in pairs]  # The texts would take far more memory.
        pair_of = dict(by_key)

        def compute(keys: list[tuple[int, int]]) -> list[float]:
            before = self._originals.get(
                [pair_of[key][0] for key in keys], lambda t: [*map(torch.clone, self.embed(t))]
            )
            after = self.embed([pair_of[key][1] for key in keys])
            return (torch.stack(before) * after).sum(1).tolist()

        return self._cosines.get([key for key, _ in by_key], compute)

    def fits(self, string: str) -> bool:
        string = self._prompt + string
        if self._limit is None or len(string.encode(errors="replace")) + 4 <= self._limit:
            return True
        return self._splicer.length(string.strip(), self._limit + 1) <= self._limit

    def embed(self, strings: list[str]) -> torch.Tensor:
        """Unit vectors, [strings, width]."""
        with self._runtime.inferring():
            vectors = self._embed_directly(strings) if self._is_mean_pooled() else self._embed_plain(strings)
        return (
            Encoder(self.model).embed(strings) if self._runtime.is_rough and not vectors.isfinite().all() else vectors
        )

    def _is_mean_pooled(self) -> bool:
        if self._mean_pooled is None:
            if self._limit is None or not packed.is_plain(getattr(self.model[0], "auto_model", None)):
                return False
            # One comparison covers other pooling, extra layers, prompts and lower-casing.
            ours, theirs = self._embed_directly(_PROBES), self._embed_plain(_PROBES)
            self._mean_pooled = ours.shape == theirs.shape and torch.allclose(ours, theirs, atol=1e-5)
        return self._mean_pooled

    def _embed_directly(self, strings: list[str]) -> torch.Tensor:
        body = self.model[0].auto_model
        rows = self._splicer.tokens([(string.strip(),) for string in strings], self._limit or 0)
        weight = next(body.parameters())  # The rest of what `supports` looks at does not change between batches.
        state = weight.device, weight.dtype, torch.is_autocast_enabled("cpu")
        if state not in self._unpadded:
            self._unpadded[state] = packed.supports(body)
        unpadded = self._unpadded[state]
        run = partial(packed.mean_pool if unpadded else mean_of_padded, body)
        return normalize(self._runtime.stacked(run, rows, packed=unpadded).float()).cpu()

    def _embed_plain(self, strings: list[str]) -> torch.Tensor:
        tokens_each = min(max(map(len, strings)) // 4 + 2, self._limit or 512)
        rows = max(1, self._runtime.tokens // tokens_each)
        vectors = self.model.encode(strings, batch_size=rows, convert_to_tensor=True, show_progress_bar=False)
        return normalize(vectors.float()).cpu()
