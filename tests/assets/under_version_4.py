"""The half of `test_models_move_both_ways` that runs under transformers 4.

It loads what 5 has saved, saves each model again, trains and hardens another, and writes the logits of them all.
"""

import json
import sys
from pathlib import Path

import textattack_a2t  # noqa: F401 (it must be imported before TextAttack)

# isort: split
from textattack.commands.textattack_cli import main

from tests.assets.helpers import FAMILIES, logits_of
from textattack_a2t.models.classifiers import load_wrapper

if __name__ == "__main__":
    root, victim, data, *flags = sys.argv[1:]
    for family in FAMILIES:
        wrapper = load_wrapper(Path(root, "by 5", family), "")
        wrapper.model.save_pretrained(Path(root, "by 4", family))
        wrapper.tokenizer.save_pretrained(Path(root, "by 4", family))
    common = ["--dataset-from-file", data, "--num-epochs", "1", *flags, "--output-dir"]
    sys.argv[1:] = ["train", "--model-name-or-path", victim, *common, f"{root}/trained"]
    main()
    sys.argv[1:] = ["harden", "--model-from-huggingface", victim, "--attacks", "a2t", "-n", "2"]
    sys.argv += [*common, f"{root}/hardened"]
    main()

    logits = {}
    for folder in [*Path(root).glob("by ?/*"), *Path(root).glob("*/best_model")]:
        wrapper = load_wrapper(folder, "")
        logits[str(folder.relative_to(root))] = logits_of(wrapper.model, wrapper.tokenizer)
    Path(root, "logits.json").write_text(json.dumps(logits))
