"""Ways of scoring how much of a text's meaning an edit keeps. A higher score means more."""

import math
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
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.chunks import Pair, changed_chunks, lowest
from textattack_a2t.engine.checks.english import Swap, swaps_in
from textattack_a2t.engine.checks.fit import Fits
from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime.batching import max_length
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import A2TError
from textattack_a2t.models.identity import weights_hash

KINDS = "encoder[:MODEL], bertscore[:MODEL], nli[:MODEL], fit[:MODEL] or use[:LOCATION]"
_BLOCK = 256
_NLI_TOKENS = 128  # Inference models are trained on sentences, and overlook an edit in more.

Score = Callable[[list[Pair]], Sequence[float]]


class Scorer:
    """Scores pairs of an original and an edited text, and remembers the scores.

    Args:
        name: Its name in reports.
        score: Scores a list of pairs.
        model: The torch model behind it, whose weights are hashed for the report.
        boundary: The score below which the scorer itself holds the meaning to have changed, if it has one.
    """

    def __init__(self, name: str, score: Score, model: object = None, *, boundary: float | None = None) -> None:
        self.name = name
        self.boundary = boundary
        self.weights = weights_hash(model)
        self._score = score
        self._known: Memo[Pair, float] = Memo(2**17)

    def score(self, pairs: Sequence[Pair], progress: Callable[[int], Any] = lambda _: None) -> list[float]:
        """Return a score for each (original, edited). `progress` is told how many are done after each block."""
        scores: list[float] = []
        for first in range(0, len(pairs), _BLOCK):
            block = pairs[first : first + _BLOCK]
            scores += map(float, self._known.get(block, self._score))
            progress(len(block))
        if not np.isfinite(scores).all():
            raise A2TError(f"The scorer {self.name} gives NaN or infinite scores. Check its weights, or leave it out.")
        return scores


def load_scorer(spec: Any, flag: str) -> Scorer:
    """Load a scorer from KIND[:MODEL], or make one of a TextAttack constraint that has a score."""
    if isinstance(spec, FitsInContext):
        return _fit(spec, type(spec).__name__, None)
    if isinstance(spec, Constraint):
        return Scorer(type(spec).__name__, partial(_constraint_scores, spec))
    kind, _, model = str(spec).partition(":")
    if kind == "encoder":
        return _encoder(model or str(choose("sentence_encoder", None, None)))
    if kind == "bertscore":
        return _bertscore(model or MASKED_LM, flag)
    if kind == "nli":
        return _entailment(model or NLI_MODEL, flag)
    if kind == "fit":
        fit = FitsInContext(model or None)
        return _fit(fit, f"fit:{fit.masked_lm}", fit.min_acceptance)
    if kind == "use":
        return _use(model or models.use_location())
    raise A2TError(f"There is no scorer {str(spec)!r}. Give {flag} {KINDS}.")


def _encoder(name: str) -> Scorer:
    """Return the scorer that gives a sentence encoder's cosine."""
    encoder = models.load_encoder(name)
    return Scorer(f"encoder:{name}", lambda pairs: lowest(_chunks(pairs, encoder.fits), encoder.cosines), encoder.model)


def _fit(fit: FitsInContext, name: str, boundary: float | None) -> Scorer:
    """Return the scorer that gives a2t-fluent's estimate that people accept the swaps."""
    return Scorer(name, partial(_acceptance, fit._part()), fit._model, boundary=boundary)


def _chunks(pairs: list[Pair], fits: Callable[[str], bool]) -> list[list[Pair]]:
    """Return for each pair the chunks in which its texts differ, each short enough that it `fits`."""
    return [changed_chunks(Text.split([before]), Text.split([after]), fits) for before, after in pairs]


def _chunked(score: Score, tokenizer: Any, tokens: int) -> Score:
    """Return a function that scores texts of any length, by the worst of their changed chunks of so many tokens."""

    def fits(text: str) -> bool:
        return len(text) < 20 * tokens and len(call_tokenizer(tokenizer, text, verbose=False)["input_ids"]) <= tokens

    return lambda pairs: lowest(_chunks(pairs, fits), lambda chunks: score(chunks) if chunks else [])


def _acceptance(check: Fits, pairs: list[Pair]) -> list[float]:
    """Return the probability that people accept each pair's worst swap, or 0 if words were not swapped one for one."""
    swaps = [_swaps_between(before, after) for before, after in pairs]
    probabilities = iter(check.acceptance([swap for its_swaps in swaps for swap in its_swaps or ()]))
    scores = []
    for its_swaps in swaps:
        if its_swaps is None:
            scores.append(0.0)
        else:
            scores.append(min([next(probabilities) for _ in its_swaps], default=1.0))
    return scores


def _swaps_between(original: str, edited: str) -> list[Swap] | None:
    """Return the swaps that turn one text into the other, or None if they differ in their number of words."""
    before = Text.split([original])
    after = Text.split([edited])
    if len(before.words) != len(after.words):
        return None
    edits = [before.edit(index, new) for index, new in enumerate(after.words) if new != before.words[index]]
    return swaps_in(Candidate(Row(before, ["text"])).plus(*edits))


def _entailment(name: str, flag: str) -> Scorer:
    """Return the scorer that gives the lower of the two probabilities that one text entails the other."""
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

    tokens = min(_NLI_TOKENS, victim.max_length // 2)
    return Scorer(f"nli:{name}", _chunked(score, tokenizer, tokens), model, boundary=0.5)


def _bertscore(name: str, flag: str) -> Scorer:
    """Return the scorer that gives BERTScore's F1 without idf weights, as TextAttack's constraint does."""
    from bert_score.utils import bert_cos_score_idf, model2layers

    with models.loading("BERTScore model", name, flag), models.quiet(), torch.random.fork_rng(devices=[]):
        config = models.cache_first(transformers.AutoConfig.from_pretrained, name)
        # The layer that BERTScore's authors chose, or else three quarters of the way up.
        chosen = model2layers.get(name) or model2layers.get(name.rpartition("/")[2])
        config.num_hidden_layers = chosen or math.ceil(0.75 * config.num_hidden_layers)
        model = models.cache_first(transformers.AutoModel.from_pretrained, name, config=config).to(utils.device)
        tokenizer = models.cache_first(transformers.AutoTokenizer.from_pretrained, name)
    tokenizer.model_max_length = max_length(model, tokenizer)
    weights = defaultdict(lambda: 1.0, {tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0})

    def score(pairs: list[Pair]) -> list[float]:
        # The library cannot score an empty text.
        before = [text if text.strip() else "." for text, _ in pairs]
        after = [text if text.strip() else "." for _, text in pairs]
        return bert_cos_score_idf(model, before, after, tokenizer, weights, device=utils.device)[:, 2].tolist()

    return Scorer(f"bertscore:{name}", _chunked(score, tokenizer, tokenizer.model_max_length), model)


def _use(location: str) -> Scorer:
    """Return the scorer that gives the Universal Sentence Encoder's cosine."""
    encode = models.load_use(location)

    def score(pairs: list[Pair]) -> list[float]:
        encoded = encode([text for pair in pairs for text in pair])
        vectors = torch.tensor((encoded["outputs"] if isinstance(encoded, dict) else encoded).numpy())
        return torch.cosine_similarity(vectors[::2], vectors[1::2]).tolist()

    return Scorer(f"use:{location}", score)


def _constraint_scores(constraint: Constraint, pairs: list[Pair]) -> list[float]:
    """Return a TextAttack constraint's scores, which it leaves on each text or gives from `_sim_score`."""
    scores = []
    for before, group in groupby(pairs, key=lambda pair: pair[0]):
        reference = AttackedText(before)
        edited = [AttackedText(after) for _, after in group]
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
