"""Choosing and loading the two models of a2t-fluent's second opinion."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from textattack.shared import utils

from textattack_a2t.assets.models import cache_first, loading, quiet
from textattack_a2t.assets.presets import CAUSAL_LM, NLI_MODEL
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.engine.checks.second_opinion import CausalLM, SecondOpinion
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import A2TError

_FLAG = "--second-opinion"


def chosen_models(given: str | Sequence[str | Path] | None, *, by_default: bool) -> list[str]:
    """Return the names of the entailment model and the language model, or no names if no opinion is to be asked.

    Args:
        given: The value of `--second-opinion`.
        by_default: Whether to ask our two models if that was left out.
    """
    if given is None:
        return [NLI_MODEL, CAUSAL_LM] if by_default else []
    names = [str(given)] if isinstance(given, str | Path) else list(map(str, given))
    if names == ["none"]:
        return []
    if len(names) != 2:
        raise A2TError(
            f"{_FLAG} is {names}. Give an entailment model and a causal language model, such as {NLI_MODEL} "
            f"{CAUSAL_LM}, or give none."
        )
    return names


def second_opinion(inference_name: str, lm_name: str) -> CheckAdapter:
    """Return the constraint that asks these two models, each a hub id or a folder, about every success."""
    with loading("entailment model", inference_name, _FLAG):
        classifier, its_tokenizer = _load(transformers.AutoModelForSequenceClassification, inference_name)
        labels = classifier.config.id2label
        entailment = [number for number, label in labels.items() if label.lower().startswith("entail")]
        if not entailment:
            raise ValueError("none of its classes is named entailment")
    with loading("causal language model", lm_name, _FLAG):
        lm, tokenizer = _load(transformers.AutoModelForCausalLM, lm_name)
        if tokenizer.bos_token_id is None and tokenizer.eos_token_id is None:
            raise ValueError("it has no token with which a text begins")
    check = SecondOpinion(TransformerVictim(classifier, its_tokenizer), entailment[0], CausalLM(lm, tokenizer))
    models = {"_inference_model": classifier, "_lm": lm}  # `Attack.cuda_` moves the modules that it finds.
    return CheckAdapter.of(check, "SecondOpinion", models, second_opinion=[inference_name, lm_name])


def _load(auto_class: Any, name: str) -> tuple[Any, Any]:
    """Load a model and its tokenizer, leaving torch's random state as it was. An untrained head is refused."""
    with torch.random.fork_rng(devices=[]), quiet():
        model, report = cache_first(auto_class.from_pretrained, name, output_loading_info=True)
    if report["missing_keys"]:
        raise ValueError("it was not trained for that")
    return model.to(utils.device), cache_first(transformers.AutoTokenizer.from_pretrained, name)
