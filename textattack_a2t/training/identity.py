"""What makes a run the same run, so that resuming with other data or settings is refused."""

import json
from collections.abc import Mapping
from typing import Any

import textattack
import torch

from textattack_a2t.bridge import fingerprints
from textattack_a2t.errors import A2TError, spelled
from textattack_a2t.models.identity import weights_hash
from textattack_a2t.storage import hash_of
from textattack_a2t.training.args import TrainingArgs

Identity = dict[str, Any]  # Each entry is under the name by which a difference in it is reported.

# The arguments that decide the weights. Others, such as those of logging, may change when a run goes on.
_SETTINGS = (
    "num_epochs",
    "num_clean_epochs",
    "attack_epoch_interval",
    "early_stopping_epochs",
    "learning_rate",
    "num_warmup_steps",
    "weight_decay",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "random_seed",
    "parallel",
    "load_best_model_at_end",
    "alpha",
    "query_budget_train",
    "adversarial_mode",
    "consistency_weight",
    "metric_for_best_model",
    "num_robust_eval_examples",
    "mixed_precision",
    "lora_rank",
    "max_clean_cost",
)


def identity_of(trainer: textattack.Trainer, args: TrainingArgs, processes: int, more: Mapping[str, Any]) -> Identity:
    """Return a run's identity, as JSON would give it back. `more` holds any further entries."""
    model = trainer.model_wrapper.model
    identity = {
        **{spelled(name): value for name, value in vars(args).items() if name in _SETTINGS},
        "--gamma": args.num_train_adv_examples,
        "--task-type": trainer.task_type,
        "the number of processes": processes,
        "the number of GPUs": torch.cuda.device_count() if args.parallel else None,
        "the model": name_of(model),
        "--model-max-length": getattr(trainer.model_wrapper.tokenizer, "model_max_length", None),
        **more,
    }
    hashes = {
        "the model's layers": hash_of((name, list(weight.shape)) for name, weight in model.named_parameters()),
        "the frozen weights": weights_hash(_untrained_weights(model, lora=bool(args.lora_rank))),
        "the training data": fingerprints.of_dataset(trainer.train_dataset),
        "the evaluation data": fingerprints.of_dataset(trainer.eval_dataset) if trainer.eval_dataset else "none",
        "the attack or its limits": "none",
    }
    if trainer.attack:
        for part, asset in fingerprints.assets_of(trainer.attack).items():
            if part not in ("preset", "synonyms"):  # The table is compared by its content.
                identity[spelled(part)] = asset
        hashes["the synonyms or stop words"] = fingerprints.of_word_lists(trainer.attack)
        hashes["the weights of the attack's models"] = hash_of(fingerprints.of_models(trainer.attack))
        hashes["the attack or its limits"] = hash_of([fingerprints.described(trainer.attack)])
    identity.update({name: str(digest)[:12] for name, digest in hashes.items()})
    return json.loads(json.dumps(identity, default=str))


def name_of(model: torch.nn.Module) -> str:
    """Return the folder or hub id that a model was loaded from, or else the name of its class."""
    return getattr(model, "name_or_path", type(model).__name__)


def changes_between(before: Identity, now: Identity) -> list[str]:
    """Return a phrase for each entry that has changed. One that the earlier identity lacks is no change."""
    return [f"{name} (was {was}, now {now.get(name)})" for name, was in before.items() if was != now.get(name)]


def check_agreement(identities: list[Identity]) -> None:
    """Refuse processes whose identities differ. Each has its own copy of the rows, and they refer to them by index."""
    first = identities[0]
    differing = [name for name in first if any(other.get(name) != first[name] for other in identities)]
    if differing:
        raise A2TError(
            f"The processes differ in {', '.join(differing)}. Give each the same files and --assets, and seed any "
            "shuffling of the data."
        )


def _untrained_weights(model: Any, *, lora: bool) -> torch.nn.Module:
    """Return the weights that a saved state leaves out. Under LoRA those are all of the body's but its pooler's."""

    def is_under_adapter(name: str) -> bool:
        return lora and name.startswith(f"{model.base_model_prefix}.") and ".pooler." not in name

    return torch.nn.ParameterList(
        weight for name, weight in model.named_parameters() if not weight.requires_grad or is_under_adapter(name)
    )
