"""LoRA through PEFT."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


@contextmanager
def lora(model: Any, rank: int | None) -> Iterator[Any]:
    """Train only a new adapter of this rank, and the head, during the block. If it ends well, merge the adapter.

    Yields the PEFT model whose adapter can be saved, or None. With no rank, the model is left as it is.
    """
    if rank is None:
        yield None if base_of(model) is model else model
        return
    import peft

    trainable = {name: parameter.requires_grad for name, parameter in model.named_parameters()}
    head = [name for name, child in model.named_children() if child is not model.base_model and [*child.parameters()]]
    if "pooler" in dict(model.base_model.named_children()):  # Many checkpoints lack it, and it is drawn at random.
        head.append(f"{model.base_model_prefix}.pooler")
    inner = [
        f"{model.base_model_prefix}.{name}"
        for name, module in model.base_model.named_modules()
        if type(module).__name__ in ("Linear", "Conv1D") and not name.startswith("pooler")
    ]
    config = peft.LoraConfig(
        task_type="SEQ_CLS", r=rank, lora_alpha=2 * rank, target_modules=inner, modules_to_save=head
    )
    adapted = peft.get_peft_model(model, config)
    try:
        # An adapter names its base, and one that was merged with another adapter has no name.
        yield None if hasattr(model, "holds_an_adapter") else adapted
    except BaseException:
        adapted.unload()
        raise
    else:
        adapted.merge_and_unload()
    finally:
        vars(model).pop("peft_config", None)
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(trainable.get(name, True))


def base_of(model: Any) -> Any:
    """Return the transformers model inside a PEFT model, with the adapter's layers in it. Others are returned as is."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def merged(model: Any) -> Any:
    """Return the model, or if it has adapters, a copy with them merged, which plain transformers can load.

    PEFT's `merge_and_unload` needs its own wrapper, and TextAttack's wrapper takes only the model inside that.
    """
    model = base_of(model)
    if not any(type(module).__module__.startswith("peft.") for module in model.modules()):
        return model
    import peft

    # The copy is made on the CPU, since a GPU may have no room for two.
    weights = {id(p): torch.nn.Parameter(p.detach().to("cpu", copy=True), p.requires_grad) for p in model.parameters()}
    model = copy.deepcopy(model, weights)
    for name, module in reversed(list(model.named_modules())):
        parent, _, child = name.rpartition(".")
        if isinstance(module, peft.tuners.tuners_utils.BaseTunerLayer):
            module.merge()
            setattr(model.get_submodule(parent), child, module.get_base_layer())
        elif isinstance(module, peft.utils.ModulesToSaveWrapper):
            setattr(model.get_submodule(parent), child, module.modules_to_save[module.active_adapters[0]])
    model._hf_peft_config_loaded = False
    return model
