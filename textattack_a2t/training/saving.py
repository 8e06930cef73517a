"""A saved model, and the card that says how it was made."""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from textattack_a2t.errors import writing
from textattack_a2t.escapes import visible
from textattack_a2t.report.rendering import escaped
from textattack_a2t.training import adapters
from textattack_a2t.training.output import write_record


def trained_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    frozen = {name for name, parameter in model.named_parameters() if not parameter.requires_grad}
    return {name: tensor for name, tensor in model.state_dict().items() if name not in frozen}


def save_model(folder: Path, wrapper: Any, adapted: Any, record: dict[str, Any], card: str) -> None:
    """The folder is replaced only once its successor is whole."""
    partial, old = (folder.with_name(f".{stage}-{folder.name}") for stage in ("partial", "old"))
    with writing(folder, "--output-dir"):
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)
        partial.mkdir()
        try:
            _write(partial, wrapper, adapted)
        except (SafetensorError, RuntimeError) as error:  # This is how they report a full disk.
            raise OSError(str(error)) from error
        write_record(partial, record)
        (partial / "README.md").write_text(card, encoding="utf-8")
        if folder.exists():
            folder.rename(old)
        partial.rename(folder)
        shutil.rmtree(old, ignore_errors=True)


def _write(folder: Path, wrapper: Any, adapted: Any) -> None:
    model = adapters.merged(wrapper.model)
    if hasattr(model, "save_pretrained"):
        model.save_pretrained(folder)
    else:
        torch.save({name: tensor.cpu() for name, tensor in model.state_dict().items()}, folder / "pytorch_model.bin")
    if isinstance(model, transformers.PreTrainedModel):
        wrapper.tokenizer.save_pretrained(folder)
    if adapted is not None:
        adapted.save_pretrained(folder / "adapter", save_embedding_layers=False)
        for part in (model.config, wrapper.tokenizer):  # The classes' names, and the length.
            part.save_pretrained(folder / "adapter")


def model_card(record: dict[str, Any], metrics: list[dict[str, Any]], moment: str, *, hardened: bool) -> str:
    """`moment` is where in the run these weights are from."""
    if not hardened:
        method = "These weights have had no adversarial training."
    elif record["adversarial_mode"] == "online":
        method = (
            f"After {record['num_clean_epochs']} clean epochs, every batch was perturbed from one gradient with the "
            f"synonyms of {record['attack']}, under a consistency loss of weight {record['consistency_weight']}."
        )
    elif record["adversarial_mode"] == "broad":
        kinds = ["synonym"] * ("synonyms" in record["assets"]) + record["assets"].get("edits", [])
        weight = record["alpha"] + record["consistency_weight"]
        method = (
            f"After {record['num_clean_epochs']} clean epochs, every batch was edited from one gradient and at random "
            f"({', '.join(kinds)}), under a consistency loss of weight {weight:g}."
        )
        if metrics and (share := metrics[-1].get("hardened_share")):
            method += f" The weights lie {share:.0%} of the way from those before that to those after."
    else:
        method = (
            f"After {record['num_clean_epochs']} clean epochs, it was trained on the examples of {record['attack']} "
            f"too, as in Yoo and Qi (2021), with γ = {record['num_train_adv_examples']} and α = {record['alpha']}."
        )
    settings = ("learning_rate", "per_device_train_batch_size", "random_seed", "mixed_precision", "lora_rank")
    facts = {name: record.get(name) for name in ("training_rows", "augmentation", *settings)} | record["assets"]
    scores = [name for name in (metrics[-1] if metrics else ()) if name.startswith(("train_", "eval_"))]
    table = [["epoch", "adversarial examples", *scores], ["---"] * (2 + len(scores))]
    for line in metrics:
        table.append(
            [line["epoch"], line["examples_used"], *("" if line[s] is None else f"{line[s]:.4f}" for s in scores)]
        )
    parts = [
        "---\npipeline_tag: text-classification\ntags: [textattack" + ", adversarial-training" * hardened + "]\n---",
        f"# {escaped(record['base_model'])}, fine-tuned with textattack-a2t",
        escaped(f"The weights are from {moment} of a run of {record['num_epochs']} epochs. {method}"),
        "\n".join(f"- {name.replace('_', ' ')}: {escaped(str(v))}" for name, v in facts.items() if v is not None),
        "\n".join(f"| {' | '.join(str(cell).replace('_', ' ') for cell in row)} |" for row in table) if metrics else "",
        "Any validation scores helped to choose these weights, and so flatter them. Before relying on this model, "
        "measure it on test data and under other attacks with `textattack robustness`.",
    ]
    return visible("\n\n".join(filter(None, parts))) + "\n"
