"""a2t-fluent's second opinion: two larger models that read a whole edited sentence once it has fooled the victim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.chunks import Pair, changed_chunks, lowest
from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.batching import Tokens, max_length
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.victims import Victim

MIN_ENTAILMENT = 0.5  # The probability, each way, that one text entails the other.
MAX_LOSS = 4.5  # The log-probability that a text may lose under the language model.
_CHUNK_CHARACTERS = 400  # A longer text is judged in pieces.
# Some corpora space their punctuation, as in "good , but long .", which a language model has seldom seen.
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,.;:!?)])")


class CausalLM:
    """A transformers causal language model, which tells how natural a text is."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self._tokenizer = tokenizer
        self._runtime = Runtime(model)
        self._length = max_length(model, tokenizer)
        self._start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id

    def log_probabilities(self, texts: Sequence[str]) -> list[float]:
        """Return each text's log-probability."""
        tidied = [" " + _SPACE_BEFORE_PUNCTUATION.sub("", text.strip()) for text in texts]
        encoded = call_tokenizer(self._tokenizer, tidied, add_special_tokens=False, verbose=False)["input_ids"]
        rows = [Tokens([self._start, *ids][: self._length]) for ids in encoded]
        with self._runtime.inferring():
            # Each token has a score for the whole vocabulary, so the batches are smaller than usual.
            return self._runtime.stacked(self._summed, rows, fraction=0.25).cpu().tolist()

    def _summed(self, batch: list[Tokens]) -> torch.Tensor:
        """Sum the log-probability of each token after the first, given those before it: [rows]."""
        inputs = self._runtime.padded(batch, self._start)
        ids = inputs["input_ids"]
        real = inputs["attention_mask"]
        logits = self.model(input_ids=ids, attention_mask=real, use_cache=False).logits[:, :-1].float()
        of_next = logits.gather(2, ids[:, 1:, None])[..., 0] - logits.logsumexp(2)
        return (of_next * real[:, 1:]).sum(1)


@dataclass(eq=False)
class SecondOpinion(Check):
    """Requires that the edited text and the original entail each other, and that it is not far less natural."""

    inference: Victim  # A natural language inference model.
    entailment: int  # The number of its class for entailment.
    lm: CausalLM
    batched = True
    on_successes = True

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether both models accept every edited piece of each candidate."""
        chunks = [changed_chunks(candidate.row.text, candidate.text, _fits) for candidate in candidates]
        return [bool(verdict) for verdict in lowest(chunks, self._accepts)]

    def _accepts(self, pairs: list[Pair]) -> list[bool]:
        """Tell whether both models accept each pair of an original piece and its edited form."""
        if not pairs:
            return []
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        log_probability = dict(zip(texts, self.lm.log_probabilities(texts), strict=True))
        both_ways = self.inference.probabilities([*pairs, *((after, before) for before, after in pairs)])
        entailments = both_ways[:, self.entailment].reshape(2, -1).min(0).tolist()
        return [
            entailment >= MIN_ENTAILMENT and log_probability[before] - log_probability[after] <= MAX_LOSS
            for (before, after), entailment in zip(pairs, entailments, strict=True)
        ]


def _fits(text: str) -> bool:
    return len(text) <= _CHUNK_CHARACTERS
