"""The card of a saved model, fit to publish: it says how the model was made and how to use it, and names no path."""

import json
import re
from pathlib import Path, PurePath
from typing import Any

import transformers
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.data.labels import classes_of
from textattack_a2t.escapes import visible
from textattack_a2t.report.markdown import escaped
from textattack_a2t.training import adapters

_RUN_FOLDERS = re.compile(r"(best|last)_model|checkpoint-(step|epoch)-\d+|adapter")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SETTINGS = (
    "training_rows",
    "augmentation",
    "learning_rate",
    "per_device_train_batch_size",
    "random_seed",
    "mixed_precision",
    "lora_rank",
)
FOLDING_NOTE = (
    "The tokenizer undoes invisible characters and look-alike letters. Load it with "
    "`PreTrainedTokenizerFast.from_pretrained`, and give it to a pipeline as `tokenizer`. Under transformers 5, a "
    "model's own tokenizer class drops those rules without a warning, and for some models `AutoTokenizer` does too."
)


def model_card(
    wrapper: ModelWrapper, record: dict[str, Any], metrics: list[dict[str, Any]], moment: str, *, hardened: bool
) -> str:
    """Return a model's README.md.

    Args:
        record: The run's training_args.json.
        metrics: The lines of its metrics.jsonl so far.
        moment: Where in the run these weights are from, such as "epoch 3".
        hardened: Whether they have had any adversarial training.
    """
    method = _method(record, metrics) if hardened else "These weights have had no adversarial training."
    parts = [
        _front_matter(wrapper, record["base_model"], hardened=hardened),
        f"# {escaped(public_name(record['base_model']))}, fine-tuned with textattack-a2t",
        *_usage(wrapper, record),
        "## Training",
        escaped(f"The weights are from {moment} of a {record['num_epochs']}-epoch run. {method}"),
        _settings(record),
        _table(metrics),
        "Any validation scores helped to choose these weights, and so flatter them. Before relying on this model, "
        "measure it on test data and under other attacks with `textattack robustness`.",
    ]
    return visible("\n\n".join(filter(None, parts))) + "\n"


def is_hub_id(name: str) -> bool:
    """Return whether a model's name is one on the hub, and not a folder here."""
    return bool(_HUB_ID.fullmatch(name)) and not Path(name).exists()


def public_name(name: str) -> str:
    """Return a hub id as it is, and of a path only the last part that says what it holds."""
    if is_hub_id(name):
        return name
    parts = [part for part in PurePath(name).parts if not _RUN_FOLDERS.fullmatch(part)]
    return PurePath(*parts).name or "A model"


def _front_matter(wrapper: ModelWrapper, base: str, *, hardened: bool) -> str:
    """Return the metadata that the hub reads."""
    lines = ["---", "pipeline_tag: text-classification"]
    if isinstance(adapters.base_of(wrapper.model), transformers.PreTrainedModel):
        lines.append("library_name: transformers")
        if is_hub_id(base) and base != type(wrapper.model).__name__:
            lines.append(f"base_model: {json.dumps(base)}")
    lines.append("tags: [textattack, adversarial-training]" if hardened else "tags: [textattack]")
    return "\n".join([*lines, "---"])


def _usage(wrapper: ModelWrapper, record: dict[str, Any]) -> list[str]:
    """Return the section on a transformers model's labels, threshold and tokenizer. Other models have none."""
    if not isinstance(wrapper.tokenizer, transformers.PreTrainedTokenizerBase):
        return []
    classes = classes_of(wrapper)
    lines = []
    if record["task_type"] == "classification":
        labels = ", ".join(classes.known_as())
        lines.append(escaped(f"Labels, from 0 up: {labels}."))
        threshold = record.get("threshold")
        if record.get("evaded_labels") and threshold is not None:
            harmful = " or ".join(record["evaded_labels"])
            lines.append(escaped(f"Threshold: flag a text as {harmful} from a score of {threshold:.6g}."))
        elif classes.multi_label:
            lines.append(f"Threshold: each label holds from a sigmoid score of {threshold or 0.5:.6g}.")
        else:
            lines.append("Threshold: none. The answer is the likeliest class.")
    if wrapper.tokenizer.model_max_length < transformers.tokenization_utils_base.LARGE_INTEGER:
        lines.append(f"The model reads the first {wrapper.tokenizer.model_max_length:,} tokens of a text.")
    lines.append(FOLDING_NOTE if record.get("folded") else "The tokenizer is that of the base model.")
    return ["## Use", "\n".join(f"- {line}" for line in lines)]


def _method(record: dict[str, Any], metrics: list[dict[str, Any]]) -> str:
    """Return the sentences on the adversarial epochs."""
    start = f"After {record['num_clean_epochs']} clean epochs,"
    attack = public_name(str(record["attack"]).partition("^")[0])
    if record["adversarial_mode"] == "paper":
        return (
            f"{start} it was trained on the examples of {attack} too, as in Yoo and Qi (2021), with "
            f"γ = {record['num_train_adv_examples']} and α = {record['alpha']}."
        )
    if record["adversarial_mode"] == "online":
        return (
            f"{start} every batch was perturbed from one gradient with the synonyms of {attack}, under a consistency "
            f"loss of weight {record['consistency_weight']}."
        )
    kinds = list(record["assets"].get("edits", []))
    if "synonyms" in record["assets"]:
        kinds.insert(0, "synonym")
    method = (
        f"Every batch was edited from one gradient and at random ({', '.join(kinds)}), under a consistency loss of "
        f"weight {record['alpha'] + record['consistency_weight']:g}."
    )
    if record["num_clean_epochs"]:
        method = f"The first {record['num_clean_epochs']} epochs were clean. {method}"
    share = metrics[-1].get("hardened_share") if metrics else None
    if share == 0:
        return f"{method} No blend with the trained weights kept the clean cost, so these are the weights from before."
    if share:
        return (
            f"{method} These weights lie {share:.0%} of the way from those before to those after. Their scores are "
            "calibrated so that a threshold gives about the same false-positive rate as before."
        )
    return method


def _settings(record: dict[str, Any]) -> str:
    """Return a list of the run's main settings and its attack's assets."""
    settings = {name: record.get(name) for name in _SETTINGS}
    for name, asset in record["assets"].items():
        settings[name] = ", ".join(asset) if isinstance(asset, list) else public_name(str(asset))
    settings["learning_rate"] = f"{record['learning_rate']:.3g}"
    given = ((name, value) for name, value in settings.items() if value is not None)
    return "\n".join(f"- {name.replace('_', ' ')}: {escaped(str(value))}" for name, value in given)


def _table(metrics: list[dict[str, Any]]) -> str:
    """Return a table of each epoch's examples and scores."""
    if not metrics:
        return ""
    scores = [name for name, value in metrics[-1].items() if name.startswith(("train_", "eval_")) and value is not None]
    rows = [["epoch", "adversarial examples", *(name.replace("_", " ") for name in scores)]]
    rows.append(["---"] * len(rows[0]))
    for line in metrics:
        figures = ["" if line.get(name) is None else f"{line[name]:.4f}" for name in scores]
        rows.append([str(line["epoch"]), str(line["examples_used"]), *figures])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
