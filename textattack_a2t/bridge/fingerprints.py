"""What an attack is made of, and hashes that tell whether what is on disk was made from the same."""

import hashlib
import re
from typing import Any

import torch
from textattack import Attack
from textattack.datasets import Dataset

from textattack_a2t.assets.presets import AUTO_TAGGER, PRESETS
from textattack_a2t.bridge.adapters import printed_name_of
from textattack_a2t.storage import hash_of


def parts_of(attack: Attack) -> list[Any]:
    transformations = getattr(attack.transformation, "transformations", [attack.transformation])
    return [attack.search_method, *transformations, *attack.constraints, *attack.pre_transformation_constraints]


def assets_of(attack: Attack) -> dict[str, Any]:
    """What our components in an attack use, under the name of the preset that this amounts to."""
    used = {part._asset: getattr(part, part._asset) for part in parts_of(attack) if hasattr(part, "_asset")}
    kinds = [part.kind for part in parts_of(attack) if hasattr(part, "_part") and hasattr(part, "kind")]
    edits = {"edits": kinds} if kinds else {}
    if not used:
        return edits
    presets = [*PRESETS.items(), ("paper", {**PRESETS["paper"], "pos_tagger": AUTO_TAGGER})]
    matching = (name for name, preset in presets if all(used.get(k, v) == v for k, v in preset.items()))
    return {"preset": next(matching, "custom") if used.keys() != {"masked_lm"} else "custom", **used, **edits}


def of_dataset(dataset: Dataset) -> str:
    return hash_of([*columns.values(), label] for columns, label in map(dataset.__getitem__, range(len(dataset))))


def of_weights(model: Any) -> str | None:
    if not isinstance(model, torch.nn.Module):
        return None
    digest = hashlib.sha256()
    for name, tensor in sorted(model.state_dict().items()):
        digest.update(name.encode())
        if torch.is_tensor(tensor) and not tensor.is_meta:
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def of_word_lists(attack: Attack) -> str:
    """A file's name says nothing of its content."""
    parts = parts_of(attack)
    tables = [part._table for part in parts if getattr(part, "_asset", "") == "synonyms"]
    return hash_of([*tables, *(sorted(part._stopwords) for part in parts if hasattr(part, "_stopwords"))])


def of_models(attack: Attack) -> list[str]:
    """The weights of its encoder, tagger and masked LM."""
    held = (value for part in parts_of(attack)[1:] for value in vars(part).values())
    return [digest for digest in map(of_weights, held) if digest]


def described(attack: Attack, *, search: bool = True) -> str:
    """Its parts and their settings, less what changes from one process to the next."""
    parts = [printed_name_of(attack.goal_function), *map(str, parts_of(attack)[not search :])]
    text = re.sub(r" at 0x[0-9a-f]+|\(synonyms\):.*", "", "\n".join(parts))
    return " ".join(re.sub(r"\{(.*)\}", lambda listed: str(sorted(listed[1].split(", "))), text).split())
