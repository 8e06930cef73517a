"""LoRA through PEFT."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


@contextmanager
def lora(model: Any, rank: int | None) -> Iterator[Any]:
    """Within the block only an adapter and the head train. If it ends well, the adapter is merged into the model."""
    if rank is None:
        yield model if hasattr(model, "get_base_model") else None
        return
    import peft

    trainable = {name: parameter.requires_grad for name, parameter in model.named_parameters()}
    head = [name for name, child in model.named_children() if child is not model.base_model and [*child.parameters()]]
    if getattr(model.base_model, "pooler", None) is not None:  # Many checkpoints lack it, and it is drawn at random.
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
    """The transformers model, with its adapter's layers in it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def merged(model: Any) -> Any:
    """The model, or if it has adapters, a copy that plain transformers can load."""
    model = base_of(model)
    if not any(type(module).__module__.startswith("peft.") for module in model.modules()):
        return model
    # The copy is made on the CPU, since a GPU may have no room for two.
    weights = {id(p): torch.nn.Parameter(p.detach().to("cpu", copy=True), p.requires_grad) for p in model.parameters()}
    model = copy.deepcopy(model, weights)
    for name, module in reversed(list(model.named_modules())):
        parent, _, child = name.rpartition(".")
        if hasattr(module, "get_base_layer"):
            module.merge()
            setattr(model.get_submodule(parent), child, module.get_base_layer())
        elif hasattr(module, "original_module") and hasattr(module, "modules_to_save"):
            setattr(model.get_submodule(parent), child, module.modules_to_save[module.active_adapters[0]])
    model._hf_peft_config_loaded = False
    return model
