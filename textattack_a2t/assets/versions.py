"""Reading under one major version of transformers what the other has saved.

Each version passes over the other's settings in silence, and the model then gives other answers. So a setting is
translated, or the model is refused.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import transformers

IS_VERSION_5 = int(transformers.__version__.partition(".")[0]) >= 5

_GENERIC_TOKENIZERS = ("TokenizersBackend", "PreTrainedTokenizerFast")
_WITHOUT_TOKEN_TYPES = ["input_ids", "attention_mask"]
# Version 5 keeps relative positions in other families, but no longer reads the setting in these.
_ABSOLUTE_ONLY_IN_5 = ("albert", "bert", "camembert", "electra", "roberta", "xlm-roberta")


class Untranslatable(ValueError):
    """A setting has no equivalent in the installed version of transformers."""


def translate_config(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the content of a config.json with whatever the installed version needs added. Nothing is taken out."""
    if IS_VERSION_5:
        positions = settings.get("position_embedding_type") or "absolute"
        if settings.get("model_type") in _ABSOLUTE_ONLY_IN_5 and positions != "absolute":
            raise Untranslatable(f"position_embedding_type {positions!r}")
        return dict(settings)
    for key, part in settings.items():
        if isinstance(part, dict) and part.get("rope_parameters") and "rope_theta" not in part:
            raise Untranslatable(f"{key}.rope_parameters")
    family = settings.get("model_type")
    if not settings.get("rope_parameters") or family not in transformers.CONFIG_MAPPING:
        return dict(settings)  # A model that brings its own code reads its own settings.
    added = _modernbert_settings(settings) if family == "modernbert" else _rotary_settings(settings)
    return {**added, **settings}


def _rotary_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return version 4's settings for `rope_parameters` that are the same in every layer, as in Llama and Qwen2."""
    rope = dict(settings["rope_parameters"])
    if "rope_theta" not in rope:
        raise Untranslatable("rope_parameters")
    added = {"rope_theta": rope.pop("rope_theta")}
    rotated_part = rope.pop("partial_rotary_factor", None)
    known = inspect.signature(transformers.CONFIG_MAPPING[settings["model_type"]].__init__).parameters
    if rotated_part is not None and (rotated_part != 1 or "partial_rotary_factor" in known):
        added["partial_rotary_factor"] = rotated_part
    if rope.get("rope_type", "default") != "default":
        from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

        if rope["rope_type"] not in ROPE_INIT_FUNCTIONS:
            raise Untranslatable(f"rope_type {rope['rope_type']!r}")
        added["rope_scaling"] = rope
    if not added.keys() <= known.keys():
        raise Untranslatable("rope_parameters")
    return added


def _modernbert_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return version 4's settings for ModernBERT, whose global and local layers each have a θ of their own."""
    added = {}
    for layer_type, key in (("full_attention", "global_rope_theta"), ("sliding_attention", "local_rope_theta")):
        rope = settings["rope_parameters"].get(layer_type) or {}
        if "rope_theta" not in rope or rope.get("rope_type", "default") != "default":
            raise Untranslatable("rope_parameters")
        added[key] = rope["rope_theta"]
    if settings.get("layer_types"):
        is_global = [layer_type == "full_attention" for layer_type in settings["layer_types"]]
        # Version 4 can only make every nth layer global, from the first.
        period = [*is_global, True].index(True, 1)
        if is_global != [layer % period == 0 for layer in range(len(is_global))]:
            raise Untranslatable("layer_types")
        added["global_attn_every_n_layers"] = period
    return added


def generic_tokenizer_options(settings: Mapping[str, Any], family: Callable[[], str | None]) -> dict[str, Any] | None:
    """Return the options with which to load a tokenizer straight from its tokenizer.json, or None for the usual way.

    Version 4 needs this for all that version 5 has saved, since it lacks some of the classes and others would rebuild
    parts of the tokenizer. Version 5 needs it for a generic tokenizer, which it may replace with the family's own.

    Args:
        settings: The content of its tokenizer_config.json.
        family: Returns the `model_type` of its model.
    """
    class_name = settings.get("tokenizer_class") or ""
    if "auto_map" in settings:
        return None
    if IS_VERSION_5:
        return {} if class_name in _GENERIC_TOKENIZERS else None
    if settings.get("backend") != "tokenizers" and class_name != "TokenizersBackend":
        return None
    options: dict[str, Any] = {"model_input_names": _WITHOUT_TOKEN_TYPES}
    family_class = getattr(transformers, f"{class_name.removesuffix('Fast')}Fast", None)
    if family_class is not None and class_name not in _GENERIC_TOKENIZERS:
        options["padding_side"] = family_class.padding_side
        # Version 5 gives ALBERT no token types, and lets DistilBERT ignore those of BERT's tokenizer.
        if class_name != "AlbertTokenizer" and family() != "distilbert":
            options["model_input_names"] = family_class.model_input_names
    options = {key: settings.get(key, value) for key, value in options.items()}
    if isinstance(settings.get("extra_special_tokens"), list):
        options["additional_special_tokens"] = settings["extra_special_tokens"]
        options["extra_special_tokens"] = {}
    return options
