"""A tokenizer that applies the shield's folding rules, in a form that tokenizer.json can hold."""

from collections.abc import Collection

from tokenizers import Regex, Tokenizer, normalizers
from transformers import PreTrainedTokenizerFast

from textattack_a2t.shield.folding import foldable, rules

__all__ = ["foldable", "folded"]

_KEPT = ("model_max_length", "padding_side", "truncation_side", "model_input_names", "clean_up_tokenization_spaces")


def folded(tokenizer: PreTrainedTokenizerFast, spared: Collection[str] = ()) -> PreTrainedTokenizerFast:
    """Return a copy of the tokenizer that folds every character but the `spared`.

    The copy has the generic class, since a model's own may load vocab.txt or build a normaliser of its own, in silence.
    """
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    folding = [normalizers.Replace(Regex(rule.pattern), rule.replacement) for rule in rules(spared)]
    backend.normalizer = normalizers.Sequence([*folding, *_own_steps(backend.normalizer)])
    settings = {name: getattr(tokenizer, name) for name in _KEPT}
    # The generic class would otherwise switch a byte-level tokenizer's leading space off.
    settings["add_prefix_space"] = getattr(backend.pre_tokenizer, "add_prefix_space", False)
    return PreTrainedTokenizerFast(tokenizer_object=backend, **settings, **tokenizer.special_tokens_map)


def _own_steps(normalizer: normalizers.Normalizer | None) -> list[normalizers.Normalizer]:
    """List a normaliser's steps, less the rules of an earlier hardening, each of which names the Latin script."""
    if normalizer is None:
        return []
    steps = list(normalizer) if isinstance(normalizer, normalizers.Sequence) else [normalizer]
    return [step for step in steps if b"{Latin}" not in step.__getstate__()]
