"""Ways of scoring how much of a text's meaning an edit keeps. A higher score means more."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
import transformers
from textattack.constraints import Constraint
from textattack.shared import AttackedText, utils

from textattack_a2t.assets import models
from textattack_a2t.assets.presets import MASKED_LM, NLI_MODEL, choose
from textattack_a2t.attacks.components.fluent import FitsInContext
from textattack_a2t.bridge import fingerprints
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.chunks import Pair, changed_chunks, lowest
from textattack_a2t.engine.checks.english import Swap, swaps_in
from textattack_a2t.engine.checks.fit import Fits
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime.batching import max_length
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import A2TError
from textattack_a2t.options.attack import Options

KINDS = "encoder[:MODEL], bertscore[:MODEL], nli[:MODEL], fit[:MODEL] or use[:LOCATION]"
_BLOCK = 256
_NLI_TOKENS = 128  # Inference models are trained on sentences, and overlook an edit in more.

Score = Callable[[list[Pair]], Sequence[float]]


class Scorer:
    """`boundary` is the score below which the scorer itself holds the meaning to have changed, if it has one."""

    def __init__(self, name: str, score: Score, model: Any = None, *, boundary: float | None = None) -> None:
        self.name, self.boundary, self._score, self.weights = name, boundary, score, fingerprints.of_weights(model)
        self._known: Memo[Pair, float] = Memo(2**17)

    def score(self, pairs: Sequence[Pair], progress: Callable[[int], Any] = lambda _: None) -> list[float]:
        """For each (original, edited)."""
        scores: list[float] = []
        for first in range(0, len(pairs), _BLOCK):
            block = pairs[first : first + _BLOCK]
            scores += map(float, self._known.get(block, self._score))
            progress(len(block))
        if not np.isfinite(scores).all():
            raise A2TError(f"The scorer {self.name} gives NaN or infinite scores. Check its weights, or leave it out.")
        return scores


def load_scorer(spec: Any, flag: str) -> Scorer:
    """From KIND[:MODEL], or a TextAttack constraint that has a score."""
    if isinstance(spec, FitsInContext):
        return Scorer(type(spec).__name__, partial(_acceptance, spec._part()), spec._model)
    if isinstance(spec, Constraint):
        return Scorer(type(spec).__name__, lambda pairs: _constraint_scores(spec, pairs))
    kind, _, model = str(spec).partition(":")
    if kind == "encoder":
        encoder = models.load_encoder(model := model or str(choose("sentence_encoder", None, None)))
        return Scorer(
            f"encoder:{model}", lambda pairs: lowest(_chunks(pairs, encoder.fits), encoder.cosines), encoder.model
        )
    if kind == "bertscore":
        return Scorer(f"bertscore:{model or MASKED_LM}", *_bertscore(model or MASKED_LM, flag))
    if kind == "nli":
        return Scorer(f"nli:{model or NLI_MODEL}", *_entailment(model or NLI_MODEL, flag), boundary=0.5)
    if kind == "fit":
        fit = FitsInContext(model or None, Options.of().sentence_encoder)
        return Scorer(
            f"fit:{fit.masked_lm}", partial(_acceptance, fit._part()), fit._model, boundary=fit.min_acceptance
        )
    if kind == "use":
        return Scorer(f"use:{model or models.use_location()}", _use(model or None))
    raise A2TError(f"There is no scorer {str(spec)!r}. Give {flag} {KINDS}.")


def _chunks(pairs: list[Pair], fits: Callable[[str], bool]) -> list[list[Pair]]:
    return [changed_chunks(Text.split([before]), Text.split([after]), fits) for before, after in pairs]


def _chunked(score: Score, tokenizer: Any, tokens: int) -> Score:
    def fits(text: str) -> bool:
        return len(text) < 20 * tokens and len(tokenizer(text, verbose=False)["input_ids"]) <= tokens

    return lambda pairs: lowest(_chunks(pairs, fits), lambda chunks: score(chunks) if chunks else [])


def _acceptance(check: Fits, pairs: list[Pair]) -> list[float]:
    """That of the worst swap, or 0 where words were not swapped one for one."""
    swaps: list[list[Swap] | None] = []
    for before, after in ((Text.split([one]), Text.split([other])) for one, other in pairs):
        changed = [(i, new) for i, (old, new) in enumerate(zip(before.words, after.words, strict=False)) if old != new]
        candidate = Candidate(Row(before, ["text"])).plus(*(before.edit(*one) for one in changed))
        swaps.append(swaps_in(candidate) if len(before.words) == len(after.words) else None)
    shares = iter(check.acceptance([swap for its in swaps for swap in its or ()]))
    return [0.0 if its is None else min([next(shares) for _ in its], default=1.0) for its in swaps]


def _entailment(name: str, flag: str) -> tuple[Score, Any]:
    """The lower of the two probabilities that one text entails the other."""
    with models.loading("inference model", name, flag), torch.random.fork_rng(devices=[]):
        model = models.cache_first(transformers.AutoModelForSequenceClassification.from_pretrained, name)
        tokenizer = models.cache_first(transformers.AutoTokenizer.from_pretrained, name)
        victim = TransformerVictim(model.to(utils.device), tokenizer)
        classes = [n for n, label in model.config.id2label.items() if label.lower().startswith("entail")]
        if not classes:
            raise ValueError("none of its classes is named entailment")

    def score(pairs: list[Pair]) -> list[float]:
        both = victim.probabilities([*pairs, *((after, before) for before, after in pairs)])
        return both[:, classes[0]].reshape(2, -1).min(0).tolist()

    return _chunked(score, tokenizer, min(_NLI_TOKENS, victim.max_length // 2)), model


def _bertscore(name: str, flag: str) -> tuple[Score, Any]:
    """F1 without idf weights, as in TextAttack's constraint, from the layer that BERTScore's authors chose."""
    from bert_score.utils import bert_cos_score_idf, model2layers

    with models.loading("BERTScore model", name, flag), models.quiet(), torch.random.fork_rng(devices=[]):
        config = models.cache_first(transformers.AutoConfig.from_pretrained, name)
        chosen = model2layers.get(name) or model2layers.get(name.rpartition("/")[2])
        config.num_hidden_layers = chosen or -(-3 * config.num_hidden_layers // 4)
        model = models.cache_first(transformers.AutoModel.from_pretrained, name, config=config).to(utils.device)
        tokenizer = models.cache_first(transformers.AutoTokenizer.from_pretrained, name)
    tokenizer.model_max_length = max_length(model, tokenizer)
    weights = defaultdict(lambda: 1.0, {tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0})

    def score(pairs: list[Pair]) -> list[float]:
        before, after = ([text if text.strip() else "." for text in side] for side in zip(*pairs, strict=True))
        return bert_cos_score_idf(model, before, after, tokenizer, weights, device=utils.device)[:, 2].tolist()

    return _chunked(score, tokenizer, tokenizer.model_max_length), model


def _use(location: str | None) -> Score:
    encode = models.load_use(location)

    def score(pairs: list[Pair]) -> list[float]:
        encoded = encode([text for pair in pairs for text in pair])
        vectors = torch.tensor((encoded["outputs"] if isinstance(encoded, dict) else encoded).numpy())
        return torch.cosine_similarity(vectors[::2], vectors[1::2]).tolist()

    return score


def _constraint_scores(constraint: Constraint, pairs: list[Pair]) -> list[float]:
    """Constraints judge the edits of one text at a time, and leave each score on its text or return it."""
    scores = []
    for before, group in groupby(pairs, key=lambda pair: pair[0]):
        reference, edited = AttackedText(before), [AttackedText(after) for _, after in group]
        for text in edited:
            changed = reference.all_words_diff(text) or {0}
            text.attack_attrs.update(newly_modified_indices=changed, modified_indices=changed)
        constraint._check_constraint_many(edited, reference)
        for text in edited:
            if "similarity_score" not in text.attack_attrs and not hasattr(constraint, "_sim_score"):
                raise A2TError(
                    f"{type(constraint).__name__} gives no score. Audit a constraint that sets `similarity_score` "
                    "in a text's `attack_attrs`, or has a `_sim_score` method."
                )
            known = text.attack_attrs.get("similarity_score")
            scores.append(float(constraint._sim_score(reference, text) if known is None else known))
    return scores
