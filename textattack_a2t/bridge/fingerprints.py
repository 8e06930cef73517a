"""What an attack is made of, and hashes that tell whether what is on disk was made from the same.

Stored files hold these hashes and descriptions, so how they are made must not change.
"""

import re
from typing import Any

from textattack import Attack
from textattack.datasets import Dataset

from textattack_a2t.assets.presets import AUTO_TAGGER, PRESETS
from textattack_a2t.bridge.adapters import Printed, printed_name_of
from textattack_a2t.models.identity import weights_hash
from textattack_a2t.storage import hash_of


def parts_of(attack: Attack) -> list[Any]:
    """List an attack's search method, and then its transformations and constraints."""
    transformations = getattr(attack.transformation, "transformations", [attack.transformation])
    return [attack.search_method, *transformations, *attack.constraints, *attack.pre_transformation_constraints]


def assets_of(attack: Attack) -> dict[str, Any]:
    """Return the assets that our components use, the preset that they amount to, and the kinds of evasive edit."""
    parts = parts_of(attack)
    used = {part._asset: getattr(part, part._asset) for part in parts if hasattr(part, "_asset")}
    assets = {"preset": _preset_of(used), **used} if used else {}
    kinds = [part.kind for part in parts if isinstance(part, Printed) and hasattr(part, "kind")]
    if kinds:
        assets["edits"] = kinds
    return assets


def _preset_of(used: dict[str, Any]) -> str:
    """Return the first preset that agrees with all the assets that are used, or else "custom"."""
    if used.keys() == {"masked_lm"}:
        return "custom"
    presets = [*PRESETS.items(), ("paper", {**PRESETS["paper"], "pos_tagger": AUTO_TAGGER})]
    for name, preset in presets:
        if all(used.get(asset, value) == value for asset, value in preset.items()):
            return name
    return "custom"


def of_dataset(dataset: Dataset) -> str:
    """Hash a data set's texts and labels, in their order."""
    examples = (dataset[index] for index in range(len(dataset)))
    return hash_of([*columns.values(), label] for columns, label in examples)


def of_word_lists(attack: Attack) -> str:
    """Hash the contents of an attack's synonym tables and stop words."""
    parts = parts_of(attack)
    tables = [part._table for part in parts if getattr(part, "_asset", "") == "synonyms"]
    stop_words = [sorted(part._stopwords) for part in parts if hasattr(part, "_stopwords")]
    return hash_of([*tables, *stop_words])


def of_models(attack: Attack) -> list[str]:
    """Hash the weights of each model that an attack's parts hold: its encoder, tagger and masked LM."""
    _search, *parts = parts_of(attack)
    held = (value for part in parts for value in vars(part).values())
    return [digest for digest in map(weights_hash, held) if digest]


def described(attack: Attack, *, search: bool = True) -> str:
    """Describe an attack's parts and their settings on one line, with or without its search method.

    It leaves out what differs from one process to the next: addresses, the synonyms' path and the order of sets.
    """
    parts = parts_of(attack) if search else parts_of(attack)[1:]
    text = "\n".join([printed_name_of(attack.goal_function), *map(str, parts)])
    text = re.sub(r" at 0x[0-9a-f]+|\(synonyms\):.*", "", text)
    text = re.sub(r"\{(.*)\}", lambda listed: str(sorted(listed[1].split(", "))), text)
    return " ".join(text.split())
