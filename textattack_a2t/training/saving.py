"""Saving a model so that plain transformers can load it."""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.errors import writing
from textattack_a2t.training import adapters
from textattack_a2t.training.output import write_record


def trained_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Return the model's state, less the parameters that are not being trained."""
    untrained = {name for name, parameter in model.named_parameters() if not parameter.requires_grad}
    return {name: tensor for name, tensor in model.state_dict().items() if name not in untrained}


def save_model(folder: Path, wrapper: ModelWrapper, adapted: Any, record: dict[str, Any], card: str) -> None:
    """Write a model with its tokenizer, record and card. A folder that is there is replaced once the new one is whole.

    `adapted` is a PEFT model whose adapter is saved too, or None.
    """
    partial = folder.with_name(f".partial-{folder.name}")
    old = folder.with_name(f".old-{folder.name}")
    with writing(folder, "--output-dir"):
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)
        partial.mkdir()
        try:
            _write_weights(partial, wrapper, adapted)
        except (SafetensorError, RuntimeError) as error:  # This is how they report a full disk.
            raise OSError(str(error)) from error
        write_record(partial, record)
        (partial / "README.md").write_text(card, encoding="utf-8")
        if adapted is not None:  # PEFT's own card holds the base model's path.
            (partial / "adapter" / "README.md").write_text(card, encoding="utf-8")
        if folder.exists():
            folder.rename(old)
        partial.rename(folder)
        shutil.rmtree(old, ignore_errors=True)


def _write_weights(folder: Path, wrapper: ModelWrapper, adapted: Any) -> None:
    model = adapters.merged(wrapper.model)
    if hasattr(model, "save_pretrained"):  # TextAttack's LSTM and CNN have it too.
        model.save_pretrained(folder)
    else:
        torch.save({name: tensor.cpu() for name, tensor in model.state_dict().items()}, folder / "pytorch_model.bin")
    if isinstance(model, transformers.PreTrainedModel):
        wrapper.tokenizer.save_pretrained(folder)
    if adapted is not None:
        adapted.save_pretrained(folder / "adapter", save_embedding_layers=False)
        model.config.save_pretrained(folder / "adapter")  # For the classes' names.
        wrapper.tokenizer.save_pretrained(folder / "adapter")
