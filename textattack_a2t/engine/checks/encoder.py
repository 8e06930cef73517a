"""Sentence similarity that sees every edit, however long the text."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import torch
from torch.nn.functional import normalize

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks.chunks import Pair, changed_chunks, lowest
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime import Runtime, bert, packed, splicing
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.precision import Unavailable
from textattack_a2t.engine.runtime.tokenizing import keeping_settings

_PROBES = ["A Short one.", " Then a LONGER sentence, which shows how the model pools its tokens. "]
_CLOSE_ENOUGH = 0.99  # The least cosine between a text's exact and low-precision vectors.
_SPECIAL_TOKENS = 4  # The most that a tokenizer adds to one text.


def mean_of_padded(body: Any, batch: list[Tokens]) -> torch.Tensor:
    """Run a transformers model on a padded batch, and return the mean of each row's real tokens: [rows, width]."""
    inputs = Runtime(body).padded(batch, body.config.pad_token_id or 0)
    inputs.pop("token_type_ids", None)  # They are all zero, and some bodies take none.
    real = inputs["attention_mask"][..., None]
    return (body(**inputs)[0].float() * real).sum(1) / real.sum(1)


class Encoder:
    """Cosine similarities from a sentence-transformers model, or from any object with its `encode`."""

    def __init__(self, model: Any, runtime: Runtime | None = None) -> None:
        self.model = model
        self._runtime = runtime or Runtime(model)
        self._tokenizer = getattr(model, "tokenizer", None)
        self._limit = getattr(model, "max_seq_length", None)
        if not callable(self._tokenizer) or not isinstance(self._limit, int):
            self._limit = None  # Static embeddings read everything.
        self._splicer = splicing.Splicer(self._tokenizer)
        self._prompt = _default_prompt(model)
        self._originals: Memo[str, torch.Tensor] = Memo(2**11)
        # A similarity does not depend on the victim, so it serves every model that is attacked on the same rows.
        self._cosines: Memo[tuple[int, int], float] = Memo(2**19)
        self._mean_pooled: bool | None = None
        self._unpadded: dict[object, bool] = {}

    def similarity(self, candidates: Sequence[Candidate]) -> list[float]:
        """Return each candidate's similarity to its original: the lowest cosine of any chunk that holds an edit."""
        chunks: list[list[Pair]] = []
        fits = cache(self.fits)
        for candidate in candidates:
            before = candidate.row.text.joined
            after = "\n".join(candidate.columns)
            if before != after and fits(before) and fits(after):
                chunks.append([(before, after)])
            else:
                chunks.append(changed_chunks(candidate.row.text, candidate.text, fits))
        return lowest(chunks, self.cosines)

    def approximate(self) -> "Encoder":
        """Return the same model at low precision, with caches of its own. Raise `Unavailable` if it is far off."""
        approximate = Encoder(self.model, self._runtime.approximate())
        exact = self.embed(_PROBES)
        approximate._mean_pooled = self._mean_pooled  # Only the exact model can tell.
        if not (approximate.embed(_PROBES) * exact).sum(1).min() > _CLOSE_ENOUGH:
            raise Unavailable("its vectors are far off")
        return approximate

    def forget(self) -> None:
        """Empty the caches."""
        self._splicer.forget()
        self._originals.clear()
        self._cosines.clear()

    def cosines(self, pairs: Sequence[Pair]) -> list[float]:
        """Return the cosine of each pair of whole strings, which the encoder truncates."""
        keys = [(hash(before), hash(after)) for before, after in pairs]  # The texts would take far more memory.
        pair_of = dict(zip(keys, pairs, strict=True))

        def compute(unknown: list[tuple[int, int]]) -> list[float]:
            before = self._originals.get([pair_of[key][0] for key in unknown], self._embed_apart)
            after = self.embed([pair_of[key][1] for key in unknown])
            return (torch.stack(before) * after).sum(1).tolist()

        return self._cosines.get(keys, compute)

    def fits(self, string: str) -> bool:
        """Tell whether the encoder reads all of a string."""
        string = self._prompt + string
        if self._limit is None or len(string.encode(errors="replace")) + _SPECIAL_TOKENS <= self._limit:
            return True  # A token is at least a byte.
        return self._splicer.length(string.strip(), self._limit + 1) <= self._limit

    def embed(self, strings: list[str]) -> torch.Tensor:
        """Return unit vectors on the CPU: [strings, width]."""
        with self._runtime.inferring():
            vectors = self._embed_directly(strings) if self._is_mean_pooled() else self._embed_by_encode(strings)
        if self._runtime.is_low_precision and not vectors.isfinite().all():  # Fewer bits can overflow.
            return Encoder(self.model).embed(strings)
        return vectors

    def _embed_apart(self, strings: list[str]) -> list[torch.Tensor]:
        """Return vectors that share no memory, so that a cached one does not keep its whole batch."""
        return [vector.clone() for vector in self.embed(strings)]

    def _is_mean_pooled(self) -> bool:
        """Tell whether the model just averages a transformer's tokens, so that we can run it in our own batches."""
        if self._mean_pooled is None:
            if self._limit is None or not bert.is_plain(getattr(self.model[0], "auto_model", None)):
                return False
            # One comparison covers other pooling, extra layers, prompts and lower-casing.
            ours = self._embed_directly(_PROBES)
            theirs = self._embed_by_encode(_PROBES)
            self._mean_pooled = ours.shape == theirs.shape and torch.allclose(ours, theirs, atol=1e-5)
        return self._mean_pooled

    def _embed_directly(self, strings: list[str]) -> torch.Tensor:
        """Embed strings with the model's transformer alone, without padding where it allows that."""
        body = self.model[0].auto_model
        rows = self._splicer.tokens([(string.strip(),) for string in strings], self._limit or 0)
        weight = next(body.parameters())
        # The rest of what `supports` looks at does not change between batches.
        state = (weight.device, weight.dtype, torch.is_autocast_enabled("cpu"))
        if state not in self._unpadded:
            self._unpadded[state] = packed.supports(body)
        unpadded = self._unpadded[state]
        run = partial(packed.mean_pool if unpadded else mean_of_padded, body)
        return normalize(self._runtime.stacked(run, rows, packed=unpadded).float()).cpu()

    def _embed_by_encode(self, strings: list[str]) -> torch.Tensor:
        """Embed strings with the model's own `encode`, in batches of about the runtime's number of tokens."""
        tokens_each = min(max(map(len, strings)) // 4 + 2, self._limit or 512)
        rows = max(1, self._runtime.tokens // tokens_each)
        with keeping_settings(self._tokenizer):
            vectors = self.model.encode(strings, batch_size=rows, convert_to_tensor=True, show_progress_bar=False)
        return normalize(vectors.float()).cpu()


def _default_prompt(model: object) -> str:
    """Return the text that a sentence-transformers model puts before every input."""
    prompts = getattr(model, "prompts", {})
    return prompts.get(getattr(model, "default_prompt_name", None)) or ""
