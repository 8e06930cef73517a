"""Attacks as others built them, with their assets loaded and their queries answered in our batches."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from textattack import Attack
from textattack.constraints.semantics.sentence_encoders import UniversalSentenceEncoder
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText, logger
from textattack.transformations import WordSwapMaskedLM

from textattack_a2t.assets.models import load_use
from textattack_a2t.assets.presets import preset_asked, preset_used
from textattack_a2t.attacks import catalog
from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.fingerprints import parts_of
from textattack_a2t.bridge.running import uses_our_search
from textattack_a2t.bridge.span_text import columns_of
from textattack_a2t.engine.scheduler import now
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.evaluation.variants import build_variant
from textattack_a2t.models.victims import victim_of

BASELINE_BUDGET = 5000
_PROBE = "The film was good, and the cast was great."
Builder = Callable[[ModelWrapper], Attack]


def as_built(build: Builder, wrapper: ModelWrapper) -> tuple[Attack, dict[str, str]]:
    attack = build(wrapper)
    if not isinstance(attack, Attack) or not isinstance(attack.goal_function, UntargetedClassification):
        raise A2TError("Each of --attacks must be an untargeted attack on a classifier. Leave out those that are not.")
    if not uses_our_search(attack):
        lend_victim(attack)
    return attack, {}


def lend_victim(attack: Attack) -> None:
    """Answer another search's queries as ours are answered: in length-sorted batches, without needless padding."""
    goal = attack.goal_function
    if part_of(goal):  # Ours asks the victim itself.
        return
    victim = victim_of(goal.model)

    def call(texts: list[AttackedText]) -> Sequence[torch.Tensor]:
        if not texts:
            return []
        logits = now(victim.predict([columns_of(text) for text in texts]))
        if not np.isfinite(logits).all():
            raise A2TError(f"The model's outputs are NaN or infinite on {texts[0].text!r:.80}. Check its weights.")
        return list(torch.from_numpy(logits).float().softmax(1))  # As stock rounds them, since that decides ties.

    goal._call_model_uncached = call


def baseline(name: str, build: Builder) -> Callable[[ModelWrapper], tuple[Attack, dict[str, str]]]:
    recipe, unchanged = catalog.recipe_class(name, "--attacks"), True

    def built(wrapper: ModelWrapper) -> tuple[Attack, dict[str, str]]:
        nonlocal unchanged
        if unchanged and preset_used(None) == "paper":
            try:
                if hasattr(sys.modules[recipe.__module__], "UniversalSentenceEncoder"):
                    load_use()
                return _tried(name, lambda: as_built(build, wrapper))
            except A2TError as error:
                if preset_asked(None) == "paper":
                    raise
                logger.warning(f"{name} runs as a variant. {error}")
                unchanged = False
        return _tried(name, lambda: build_variant(recipe, lambda: as_built(build, wrapper)[0]))

    return built


def _tried(name: str, build: Callable[[], tuple[Attack, dict[str, str]]]) -> tuple[Attack, dict[str, str]]:
    """TextAttack's parts load their assets at first use, which must not be an hour into the run."""
    try:
        attack, replaced = build()
        for part in parts_of(attack):
            if isinstance(part, UniversalSentenceEncoder):
                part.model = load_use(part._tfhub_url if "large" in part._tfhub_url else None)
            elif isinstance(part, WordSwapMaskedLM):
                part._encode_text = functools.partial(_unpadded, part)
        text = AttackedText(_PROBE)
        attack.get_transformations(text, original_text=text, indices_to_modify=[3])
        attack.clear_cache()
    except A2TError:
        raise
    except Exception as error:  # TextAttack's downloads raise the base class.
        raise A2TError(
            f"Cannot set up {name}: {brief(error)}. Get what it needs, try --assets portable, or leave it out."
        ) from error
    attack.goal_function.query_budget = min(attack.goal_function.query_budget, BASELINE_BUDGET)
    return attack, replaced


def _unpadded(swap: WordSwapMaskedLM, texts: Any) -> Any:
    inputs = swap._lm_tokenizer(texts, max_length=swap.max_length, truncation=True, padding=True, return_tensors="pt")
    return inputs.to(swap._language_model.device)
