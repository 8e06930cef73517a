"""Attack an inference model. Only the hypothesis is edited, and labels are matched to the model's by name."""

from pathlib import Path
from typing import Any

import textattack
import transformers

import textattack_a2t as a2t

MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def main(model: str = MODEL, **assets: Any) -> list[Any]:
    """Attack twelve pairs, print each result, and return them."""
    wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(
        transformers.AutoModelForSequenceClassification.from_pretrained(model),
        transformers.AutoTokenizer.from_pretrained(model),
    )
    pairs = a2t.load_dataset(Path(__file__).parent / "data" / "pairs.csv", wrapper)
    attack = a2t.A2T.build(wrapper, attack_columns=["hypothesis"], **assets)
    return textattack.Attacker(attack, pairs, textattack.AttackArgs(num_examples=12)).attack_dataset()


if __name__ == "__main__":
    main(assets="portable")
